"""Sessions and their transcripts. Each session belongs to the login under which it began.

Each entry of a transcript is written for a *circle*, its audience: one person, or everyone in a shared
session. A turn is shown only its own circles' entries, so sharing a session later reveals nothing that was
said while it was private.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

from ravi_cli.errors import CliError
from ravi_cli.runtime.channels.base import Chat
from ravi_cli.runtime.machine import chats, db, folders

EVERYONE = "everyone"


class Session(NamedTuple):
    """One conversation of an agent. `last_chat` is where someone last wrote in it, and `at` is its last use."""

    id: int
    agent: str
    name: str
    last_chat: Chat | None
    at: float

    @property
    def key(self) -> str:
        return f"agent:{self.agent}:{self.name}"


class Entry(NamedTuple):
    """One message or answer in a transcript."""

    author: str
    text: str
    at: float


def _where(condition: str, *values: object) -> list[Session]:
    """Return the sessions that meet an SQL condition, the most recently used first."""
    rows = db.run(f"SELECT * FROM sessions WHERE {condition} ORDER BY at DESC", *values)
    return [Session(r["id"], r["agent"], r["name"], chats.from_json(r["last_chat"]), r["at"]) for r in rows]


def every(login: str, agent_id: str | None = None) -> list[Session]:
    """Return a login's sessions, or only one agent's, the most recently used first."""
    return _where("login = ? AND agent = coalesce(?, agent)", login, agent_id)


def begun_on(machine_id: str) -> list[Session]:
    """Return the sessions that have a transcript, under any login with this machine id."""
    has_entries = "EXISTS (SELECT 1 FROM entries WHERE session = sessions.id)"
    return _where(f"instr(login, ?) > 0 AND {has_entries}", f" {machine_id} ")


def named_like(prefix: str) -> list[Session]:
    """Return the sessions whose names start with `prefix`, under any login."""
    return _where("instr(name, ?) = 1", prefix)


def find(login: str, agent_id: str, name: str) -> Session | None:
    return next(iter(_where("login = ? AND agent = ? AND name = ?", login, agent_id, name)), None)


def get(login: str, agent_id: str, name: str) -> Session:
    if session := find(login, agent_id, name):
        return session
    message = f"{agent_id} has no session {name!r} under this login."
    raise CliError("SESSION_NOT_FOUND", message, "`ravi sessions list` shows those it has.")


def find_or_new(login: str, agent_id: str, name: str) -> Session | None:
    """Return the named session, or None if the operator may start a new one by that name.

    A name with a colon belongs to a chat, so this raises SESSION_NOT_FOUND if there is no such session.
    """
    return (get if ":" in name else find)(login, agent_id, name)


def enter(login: str, agent_id: str, name: str, chat: Chat | None) -> int:
    """Create the session or mark it as just used, and return its id.

    Pass `chat` when a person there is speaking, to make it the session's last chat.
    """
    return int(
        db.value(
            """INSERT INTO sessions (login, agent, name, last_chat, at) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (login, agent, name)
            DO UPDATE SET at = excluded.at, last_chat = coalesce(excluded.last_chat, last_chat) RETURNING id""",
            login,
            agent_id,
            name,
            chat and json.dumps(asdict(chat)),
            time.time(),
        )
    )


def note(session_id: int, circle: str, author: str, text: str) -> None:
    """Add an entry to a session's transcript. Nothing happens if the session was reset during the turn."""
    db.run(
        "INSERT INTO entries (session, circle, author, text, at) SELECT id, ?, ?, ?, ? FROM sessions WHERE id = ?",
        circle,
        author,
        text,
        time.time(),
        session_id,
    )


def transcript(session_id: int, *, last: int, circles: Sequence[str] = ()) -> list[Entry]:
    """Return a session's `last` entries, oldest first: those of `circles`, or all if none are given."""
    only = f"AND circle IN ({db.marks(circles)})" if circles else ""
    rows = db.run(
        f"SELECT author, text, at FROM entries WHERE session = ? {only} ORDER BY id DESC LIMIT ?",
        session_id,
        *circles,
        last,
    )
    return [Entry(*row) for row in reversed(rows)]


def erase(session_id: int) -> None:
    """Delete a session with its transcript and files.

    The next session of this name gets a new id, which tells the Console that it has read nothing yet.
    """
    db.run("DELETE FROM sessions WHERE id = ?", session_id)
    db.erase_traces()
    folders.remove(folders.of_session(session_id))


def discard(login: str, agent_id: str, name: str) -> None:
    """Erase a throwaway session, if its turn got as far as creating it."""
    if session := find(login, agent_id, name):
        erase(session.id)
