"""Opens a turn at the Console to get its token, and closes it when the agent has ended.

The daemon states who is asking when it opens the turn, and the agent gets only the token. So the agent cannot
claim to speak for anyone else, and has no access once its turn is over.
"""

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

_POLL_SECONDS = 2
# How much longer than the turn's time limit its token lasts.
_GRACE_SECONDS = 30


@dataclass
class OpenTurn:
    """What the Console said about a turn. If it could not be opened, `id` is None and `trouble` says why."""

    id: str | None = None
    # Names the turn in later work, such as a decided approval.
    key: str | None = None
    token: str = ""
    # The operator or their job is asking, and nobody else can see the answer.
    operators_own: bool = False
    # The id of the membership that the chat is linked to.
    member: str | None = None
    # Why there is no token.
    trouble: str = ""
    # Why one of the turn's tool calls was refused. Set when the turn is closed.
    refusal: str | None = None
    # Private messages that came too late to be delivered while the turn ran. Set when it is closed.
    last_messages: list[Json] = field(default_factory=list)


def describe_contact(contact: Contact, chat: Chat) -> Json:
    """Return a contact in the form that the Console's API takes."""
    identities = {"channel": contact.channel, "accountId": chat.instance, "platformUserId": contact.user_id}
    known = {"name": contact.name, "email": contact.email, "phone": contact.phone}
    return {"id": contact.id, **known, "identities": identities}


def _facts(agent: Agent, request: Request, session_id: int, seconds: int) -> Json:
    """Return the body of the request that opens a turn: who asks, through which agent, and who sees the answer."""
    contact = request.contact or (request.chat and request.chat.contact)
    return without_none(
        agentId=agent.id,
        agentDisplayName=agent.name,
        speaker=request.speaker,
        conversation=request.conversation,
        contact=describe_contact(contact, request.chat) if contact and request.chat else None,
        session=request.session,
        sessionId=str(session_id),
        chat=request.chat.address if request.chat and request.post else None,
        sessionShared=request.shared,
        routineId=request.routine_id,
        startedBy=request.started_by,
        resumes=request.resumes,
        untrusted=request.untrusted,
        seconds=seconds + _GRACE_SECONDS,
    )


def _open(login: Login, request: Request, facts: Json) -> OpenTurn:
    """Open a turn at the Console.

    If that fails, return a turn with no token, so that the agent can still answer.
    """
    try:
        login.report_deletions()
        login.report_sessions()
        reply = login.call("POST", "/api/turns", facts, timeout=5)
    except CliError as error:
        # Without the Console, a turn in a chat never counts as the operator's: only the Console knows whose
        # chat it is.
        own = request.speaker in ("operator", "cron", "heartbeat") and not request.chat
        return OpenTurn(
            operators_own=own, trouble=error.message if login.key else "The machine is not logged in."
        )
    db.run("INSERT INTO open_turns VALUES (?, ?, ?)", reply["id"], login.key, login.run_id)
    return OpenTurn(reply["id"], reply["key"], reply["token"], reply["operatorsOwn"], reply["membershipId"])


def _close(login: Login, turn_id: str) -> Json:
    """Close a turn at the Console, which ends its token, and return the turn's final state."""
    # Mark it as a leftover first, so that `close_leftovers` tries again if the call fails.
    db.run("UPDATE open_turns SET run = '' WHERE id = ?", turn_id)
    reply = login.call("DELETE", f"/api/turns/{turn_id}")
    db.run("DELETE FROM open_turns WHERE id = ?", turn_id)
    return reply


def close_leftovers(login: Login) -> None:
    """Close the turns that are still open because a daemon was killed or the Console was unreachable."""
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
    """Keep a turn open at the Console for the length of the block.

    Meanwhile the Console may have private messages for people, such as a link to approve a mail. Each is
    passed to `deliver`, or left in `last_messages` if it comes at the very end.
    """
    turn = _open(login, request, _facts(agent, request, session_id, seconds))
    if not turn.id:
        yield turn
        return
    path, closed = f"/api/turns/{turn.id}", threading.Event()
    seen: set[str] = set()

    def unseen_messages(reply: Json) -> list[Json]:
        messages = [message for message in reply["privateMessages"] if message["id"] not in seen]
        seen.update(message["id"] for message in messages)
        return messages

    def watch() -> None:
        """Deliver private messages while the turn runs, since the agent may be waiting for that approval."""
        while not closed.wait(_POLL_SECONDS):
            with suppress(CliError):
                for message in unseen_messages(login.call("GET", path)):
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
            turn.last_messages, turn.refusal = unseen_messages(state), state["refusal"]
        except CliError as error:
            turn.refusal = f"It is not known whether Gmail worked. {error.message}"
            log.warning("Turn %s is not closed yet: %s", turn.id, error.message)
