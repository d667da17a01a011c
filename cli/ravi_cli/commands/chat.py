"""`ravi chat`: talk to an agent as any named person, through the daemon's local channel."""

import sys
import threading

import click

from ravi_cli.caller import at_real_terminal
from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.channels import local
from ravi_cli.runtime.daemon import control
from ravi_cli.runtime.machine import agents
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.output import invocation, one_line, say, show, show_error, show_json


class _Screen:
    """Prints the messages that arrive in the chat, and those that are sent to this person in private."""

    def __init__(self, name: str, group: str | None) -> None:
        person = local.person(name)
        self._chat, self._private = local.chat_of(person, group), local.chat_of(person, None)
        self._lock = threading.Lock()
        self.messages: list[Json] = []

    def refresh(self) -> None:
        """Collect and print the messages that have arrived since the last call."""
        with self._lock:
            for chat in dict.fromkeys([self._private, self._chat]):
                for text in local.collect(chat):
                    self.messages.append({"chat": chat.address, "text": text})
                    if not invocation.wants_json:
                        show(text if chat == self._chat else f"(In private) {text}")

    def refresh_until(self, done: threading.Event) -> None:
        while not done.wait(0.2):
            self.refresh()


@click.command(
    cls=Command,
    example="ravi chat desk --as ana 'What is new in my inbox?'\nravi chat desk --as ben --group sales",
)
@click.argument("agent_id", metavar="AGENT")
@click.argument("text", required=False)
@click.option("--as", "name", default="me", show_default=True, help="Who you are in the chat.")
@click.option("--email", default="", help="Their address. Only the member who has it can then link the chat.")
@click.option("--group", help="Write in this group, not in private.")
def chat(agent_id: str, text: str | None, name: str, email: str, group: str | None) -> None:
    """Chat with an agent as any named person, to see what they would get.

    Without TEXT, each line of stdin is a message. What arrives while you are away is shown next time.
    """
    who = {"agent_id": agents.get(agent_id).id, "name": name, "email": email, "group": group}
    screen, done, notes = _Screen(name, group), threading.Event(), []

    def write(message: str) -> None:
        try:
            reply = control.ask(
                "local_chat", patience=3, text=message, scripted=not at_real_terminal(), **who
            )
        finally:
            screen.refresh()
        notes.extend(reply["notes"])

    watcher = threading.Thread(target=screen.refresh_until, args=[done])
    watcher.start()
    try:
        screen.refresh()
        if text is not None:
            write(text)
        elif not sys.stdin.isatty():
            for line in filter(str.strip, sys.stdin):
                write(line.strip())
        else:
            say(f"You are {one_line(name)}. Type a message, or Ctrl-D to leave.")
            for line in filter(str.strip, sys.stdin):
                try:
                    write(line.strip())
                except CliError as error:
                    show_error(error)
    finally:
        done.set()
        watcher.join()
    if invocation.wants_json:
        show_json({"messages": screen.messages, "notes": notes})
