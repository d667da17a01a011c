"""Times each command on Mia's machine, against the running Console."""

import os
from pathlib import Path

from benchmarks.console import Console
from benchmarks.everything.command_rows import NOT_TIMED, console_round, ravi_round
from benchmarks.everything.organization import Organization
from benchmarks.everything.terminal import Terminal, command_names
from benchmarks.everything.timing import Timing, is_chosen, median_of
from benchmarks.processes import installed, run
from benchmarks.web import expect
from ravi_cli.console.store import LoginStore, login_from_grant
from ravi_cli.runtime.channels.base import Chat, Contact, Incoming
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agents, chats, contacts, routes, sessions

ROUNDS = 3
# At the usual size.
AGENTS, CONTACTS = 15, 100


def _fill_machine(acme: Organization) -> None:
    store = LoginStore()
    login = login_from_grant(acme.mia.machine.refresh().json(), {"consoleUrl": acme.mia.console.url})
    store.save(login)
    store.activate(login["user"]["id"])
    names = [f"agent-{n}" for n in range(AGENTS * acme.times)]
    for name in names:
        agents.add(agents.Agent(name, command="echo done", listed=True), "Answer briefly.")
        routes.put(routes.Route(f"work:group:{name}", name))
    key = Login(login).key
    for n in range(CONTACTS * acme.times):
        contact = Contact(f"slack:t1:u{n}", "slack", f"u{n}", f"Person {n}")
        chat = Chat("work", "slack", contact.user_id, contact)
        chats.remember(Incoming(chat, contact, "Hello"))
        session = sessions.enter(key, names[n % len(names)], f"dm:{contact.id}", chat)
        for _ in range(20):
            sessions.note(session, "", contact.name, "Is invoice 12 paid?")
        if n % 10 == 0:
            contacts.put(contact.id, allowed=True)


def time_commands(console: Console, acme: Organization, filters: list[str]) -> dict[str, Timing]:
    if not (chosen := [name for name in command_names() if is_chosen(name, filters)]):
        return {}
    (home := Path(console.folder, "home")).mkdir()
    os.environ["RAVI_STATE_DIR"] = str(home / ".ravi")
    own = {"HOME": str(home), **{name: os.environ[name] for name in ("PATH", "RAVI_STATE_DIR")}}
    terminal = Terminal(home, {"ravi": own, "ravi-console": console.environment})
    if any(name.startswith("ravi ") for name in chosen):
        _fill_machine(acme)
        try:
            for n in range(ROUNDS):
                ravi_round(terminal, acme, n)
        finally:
            run([installed("ravi"), "daemon", "stop"], own)
    if any(name.startswith("ravi-console ") for name in chosen):
        console_round(terminal)
    missing = set(chosen) - {*terminal.runs, *NOT_TIMED}
    expect(not missing, "a row or a reason in command_rows.py for each command", sorted(missing))
    return {name: median_of(runs) for name, runs in terminal.runs.items() if name in chosen}
