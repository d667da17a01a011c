"""`ravi sessions`: sending a message to an agent, and showing, resetting and attaching its sessions."""

import sys
import textwrap

import click

from ravi_cli import times
from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import at_real_terminal
from ravi_cli.errors import CliError, Json, usage_error
from ravi_cli.runtime.daemon import control
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.daemon.turn_request import LONGEST_MESSAGE
from ravi_cli.runtime.machine import agents, routes
from ravi_cli.runtime.machine import sessions as stored
from ravi_cli.terminal.command import Group, with_options
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.lists import mention_rest, page_of, paging_options
from ravi_cli.terminal.output import one_line, show, show_result

_agent = click.argument("agent_id", metavar="AGENT")
_session = with_options(_agent, click.argument("name", metavar="[SESSION]", default=routes.MAIN))
_message = with_options(
    _agent,
    click.argument("text"),
    click.option("--session", help="A session other than your own main one, such as a chat's."),
)


@click.group(cls=Group, default="list", example="ravi sessions send desk 'What is new?'\nravi sessions list")
def sessions() -> None:
    """Talk to your agents, and look at their conversations."""


def _run_turn(agent_id: str, text: str, session: str | None, *, post: bool) -> None:
    """Have the daemon run one turn as the operator, and print the answer.

    With `post`, a chat's session posts it too.
    """
    if text == "-":
        try:
            text = sys.stdin.buffer.read(4 * LONGEST_MESSAGE + 4).decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeError:
            raise usage_error(
                f"The message is not UTF-8 text of at most {LONGEST_MESSAGE:,} characters."
            ) from None
    message = {"agent_id": agents.get(agent_id).id, "text": text, "session": session, "post": post}
    reply = control.ask("relay", patience=3, scripted=not at_real_terminal(), **message)
    show_result(reply, lambda _: show(reply["answer"]) if reply["answer"] else None)


@sessions.command(example="ravi sessions send desk 'What is new in my inbox?'")
@_message
def send(agent_id: str, text: str, session: str | None) -> None:
    """Run one turn as yourself, and print the answer. TEXT may be - for stdin.

    If --session is a chat's, the answer is posted there too.
    """
    _run_turn(agent_id, text, session, post=True)


@sessions.command(example="ravi sessions ask desk 'What did they want?' --session local:group:sales")
@_message
def ask(agent_id: str, text: str, session: str | None) -> None:
    """Like send, but the answer is posted in no chat. Nobody in the chat can draw it out later, either."""
    _run_turn(agent_id, text, session, post=False)


def _as_json(session: stored.Session) -> Json:
    chat = session.last_chat
    return {
        "key": session.key,
        "agent": session.agent,
        "name": session.name,
        "chat": chat and chat.address,
        "attached": routes.attached_to(session.agent, session.name),
        "shared": bool(chat and routes.is_shared(session.agent, session.name, chat)),
        "updatedAt": times.from_epoch(session.at),
    }


@sessions.command("list", example="ravi sessions list --agent desk")
@click.option("--agent", "agent_id", help="Only this agent's.")
@paging_options
def list_sessions(agent_id: str | None, limit: int, offset: int) -> None:
    """Show the active login's sessions, the latest first."""
    found, pagination = page_of(
        stored.every(Login.active().key, agent_id and agents.get(agent_id).id), limit, offset
    )
    page = [_as_json(session) for session in found]

    def for_people(_: Json) -> None:
        if rows := [
            (s["agent"], s["name"], s["chat"], "yes" if s["shared"] else "no", times.local(s["updatedAt"]))
            for s in page
        ]:
            show_table(["AGENT", "SESSION", "LAST CHAT", "SHARED", "LAST TURN"], rows)
        mention_rest(
            pagination, when_empty="No sessions yet. Start one with `ravi sessions send AGENT TEXT`."
        )

    show_result({"sessions": page, "pagination": pagination}, for_people)


def _get_session(agent_id: str, name: str) -> stored.Session:
    agent = agents.get(agent_id)
    return stored.get(Login.active().key, agent.id, routes.clean_session(name, agent))


@sessions.command("show", example="ravi sessions show desk\nravi sessions show desk dm:local:ana --last 4")
@_session
@click.option(
    "--last", type=click.IntRange(1, 100_000), default=20, show_default=True, help="Entries to show."
)
def show_session(agent_id: str, name: str, last: int) -> None:
    """Show the end of a session's transcript."""
    session = _get_session(agent_id, name)
    entries = [
        {"author": entry.author, "text": entry.text, "at": times.from_epoch(entry.at)}
        for entry in stored.transcript(session.id, last=last)
    ]

    def for_people(_: Json) -> None:
        for entry in entries:
            show(
                f"{times.local(entry['at'])} {one_line(entry['author'])}\n{textwrap.indent(entry['text'], '  ')}\n"
            )

    show_result({"session": _as_json(session), "transcript": entries}, for_people)


@sessions.command(example="ravi sessions reset desk dm:local:ana --execute")
@_session
@execute_option
def reset(agent_id: str, name: str, execute: bool) -> None:
    """Erase a session's transcript and files.

    After a read, a session's writes need approval until it is reset.
    """
    session = _get_session(agent_id, name)
    if not execute:
        plan = f"Would erase the transcript and files of {session.key}."
        stop_at_plan({"session": session.key}, preview=lambda: show(plan), needs_login=False)
    stored.erase(session.id)
    show_result({"reset": True, "session": session.key}, lambda _: show(f"Erased {session.key}."))


@sessions.command(example="ravi sessions attach desk dm:local:ana local:dm:ben")
@_agent
@click.argument("name", metavar="SESSION")
@click.argument("chat")
def attach(agent_id: str, name: str, chat: str) -> None:
    """Send a chat's messages to this session.

    Attaching anyone else's chat makes the session shared, and personal accounts are refused in it.
    """
    agent, address = agents.get(agent_id), routes.clean_address(chat)
    stored.find_or_new(Login.active().key, agent.id, name := routes.clean_session(name, agent))
    routes.attach(address, agent, name)
    attached = {"agent": agent.id, "session": name, "attached": routes.attached_to(agent.id, name)}
    show_result(attached, lambda _: show(f"{address} now goes to the session {name}."))


@sessions.command(example="ravi sessions detach desk local:dm:ben")
@_agent
@click.argument("chat")
def detach(agent_id: str, chat: str) -> None:
    """Give an attached chat its own session again."""
    agent, address = agents.get(agent_id), routes.clean_address(chat)
    if not routes.detach(address, agent):
        raise CliError("NOT_FOUND", f"{address} is not attached to a session of {agent.id}.")
    show_result({"agent": agent.id, "detached": address}, lambda _: show(f"Detached {address}."))
