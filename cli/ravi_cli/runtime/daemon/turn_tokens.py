"""A turn's time at the Console: opened with its facts, watched for links to deliver, and closed."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from ravi_cli.errors import CliError, Json, without_none
from ravi_cli.runtime.channels.base import Chat, Contact
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.daemon.turn_request import Request
from ravi_cli.runtime.machine import db
from ravi_cli.runtime.machine.agents import Agent

log = logging.getLogger(__name__)

_LOOK_EVERY = 2
_GRACE = 30


@dataclass
class OpenTurn:
    id: str | None = None
    key: str | None = None
    token: str = ""
    operators_own: bool = False
    # The membership that the chat's person has linked.
    member: str | None = None
    # Why there is no token.
    trouble: str = ""
    # A tool call that did not go through.
    refusal: str | None = None
    # Those that were not handed over while the turn ran.
    last_messages: list[Json] = field(default_factory=list)


def described(contact: Contact, chat: Chat) -> Json:
    identities = {"channel": contact.channel, "accountId": chat.instance, "platformUserId": contact.user_id}
    known = {"name": contact.name, "email": contact.email, "phone": contact.phone}
    return {"id": contact.id, **known, "identities": identities}


def _facts(agent: Agent, request: Request, session_id: int, seconds: int) -> Json:
    contact = request.contact or (request.chat and request.chat.contact)
    return without_none(
        agentId=agent.id,
        agentDisplayName=agent.name,
        speaker=request.speaker,
        conversation=request.conversation,
        contact=described(contact, request.chat) if contact and request.chat else None,
        session=request.session,
        sessionId=str(session_id),
        chat=request.chat.address if request.chat and request.post else None,
        sessionShared=request.shared,
        routineId=request.routine_id,
        startedBy=request.started_by,
        resumes=request.resumes,
        untrusted=request.untrusted,
        seconds=seconds + _GRACE,
    )


def _open(login: Login, request: Request, facts: Json) -> OpenTurn:
    try:
        login.report_deletions()
        login.report_sessions()
        reply = login.call("POST", "/api/turns", facts, timeout=5)
    except CliError as error:
        # Only the Console can say that a chat is the operator's.
        own = request.speaker in ("operator", "cron", "heartbeat") and not request.chat
        return OpenTurn(
            operators_own=own, trouble=error.message if login.key else "The machine is not logged in."
        )
    db.run("INSERT INTO open_turns VALUES (?, ?, ?)", reply["id"], login.key, login.run_id)
    return OpenTurn(reply["id"], reply["key"], reply["token"], reply["operatorsOwn"], reply["membershipId"])


def _close(login: Login, turn_id: str) -> Json:
    db.run("UPDATE open_turns SET run = '' WHERE id = ?", turn_id)
    reply = login.call("DELETE", f"/api/turns/{turn_id}")
    db.run("DELETE FROM open_turns WHERE id = ?", turn_id)
    return reply


def close_leftovers(login: Login) -> None:
    """Those of a daemon that was killed, or that ended while the Console was away."""
    for row in db.run("SELECT id FROM open_turns WHERE login = ? AND run != ?", login.key, login.run_id):
        _close(login, row["id"])


@contextmanager
def opened(
    login: Login,
    agent: Agent,
    request: Request,
    session_id: int,
    seconds: int,
    deliver: Callable[[Json], None],
) -> Iterator[OpenTurn]:
    turn = _open(login, request, _facts(agent, request, session_id, seconds))
    if not turn.id:
        yield turn
        return
    path, closed = f"/api/turns/{turn.id}", threading.Event()
    seen: set[str] = set()

    def new_in(reply: Json) -> list[Json]:
        messages = [message for message in reply["privateMessages"] if message["id"] not in seen]
        seen.update(message["id"] for message in messages)
        return messages

    def watch() -> None:
        """An agent may be waiting for the very approval that the link is for."""
        while not closed.wait(_LOOK_EVERY):
            with suppress(CliError):
                for message in new_in(login.call("GET", path)):
                    deliver(message)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield turn
    finally:
        closed.set()
        watcher.join()
        try:
            state = _close(login, turn.id)
            turn.last_messages, turn.refusal = new_in(state), state["refusal"]
        except CliError as error:
            turn.refusal = f"It is not known whether Gmail worked. {error.message}"
            log.warning("Turn %s is not closed yet: %s", turn.id, error.message)
