"""Sessions and their transcripts. Each belongs to the login under which it began.

An entry is written for a circle: one person, or everyone in a shared session. A turn is shown its own circle's
entries only, so sharing a session later reveals nothing that was said while it was private.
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
    id: int
    agent: str
    name: str
    last_chat: Chat | None
    at: float

    @property
    def key(self) -> str:
        return f"agent:{self.agent}:{self.name}"


class Entry(NamedTuple):
    author: str
    text: str
    at: float


def _where(condition: str, *values: object) -> list[Session]:
    rows = db.run(f"SELECT * FROM sessions WHERE {condition} ORDER BY at DESC", *values)
    return [Session(r["id"], r["agent"], r["name"], chats.from_json(r["last_chat"]), r["at"]) for r in rows]


def every(login: str, agent_id: str | None = None) -> list[Session]:
    return _where("login = ? AND agent = coalesce(?, agent)", login, agent_id)


def begun_on(machine_id: str) -> list[Session]:
    """Those that have had a turn, under any login to the Console's record of this machine."""
    has_entries = "EXISTS (SELECT 1 FROM entries WHERE session = sessions.id)"
    return _where(f"instr(login, ?) > 0 AND {has_entries}", f" {machine_id} ")


def named_like(prefix: str) -> list[Session]:
    return _where("instr(name, ?) = 1", prefix)


def find(login: str, agent_id: str, name: str) -> Session | None:
    return next(iter(_where("login = ? AND agent = ? AND name = ?", login, agent_id, name)), None)


def get(login: str, agent_id: str, name: str) -> Session:
    if session := find(login, agent_id, name):
        return session
    message = f"{agent_id} has no session {name!r} under this login."
    raise CliError("SESSION_NOT_FOUND", message, "`ravi sessions list` shows those it has.")


def find_or_new(login: str, agent_id: str, name: str) -> Session | None:
    """None for a name that the operator may begin. One with a colon is a chat's, so it must be there already."""
    return (get if ":" in name else find)(login, agent_id, name)


def enter(login: str, agent_id: str, name: str, chat: Chat | None) -> int:
    """The session's id. `chat` is given when someone there is speaking."""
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
    """Nothing happens if the session was reset during the turn."""
    db.run(
        "INSERT INTO entries (session, circle, author, text, at) SELECT id, ?, ?, ?, ? FROM sessions WHERE id = ?",
        circle,
        author,
        text,
        time.time(),
        session_id,
    )


def transcript(session_id: int, *, last: int, circles: Sequence[str] = ()) -> list[Entry]:
    only = f"AND circle IN ({db.marks(circles)})" if circles else ""
    rows = db.run(
        f"SELECT author, text, at FROM entries WHERE session = ? {only} ORDER BY id DESC LIMIT ?",
        session_id,
        *circles,
        last,
    )
    return [Entry(*row) for row in reversed(rows)]


def erase(session_id: int) -> None:
    """The next session of this name gets a new id, by which the Console knows that it has read nothing."""
    db.run("DELETE FROM sessions WHERE id = ?", session_id)
    db.erase_traces()
    folders.remove(folders.of_session(session_id))


def discard(login: str, agent_id: str, name: str) -> None:
    """Erases a throwaway session, if its turn got as far as making it."""
    if session := find(login, agent_id, name):
        erase(session.id)
