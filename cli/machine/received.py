"""The ids of the messages that have come in, so that one delivered again runs no second turn."""

import json
import time
from dataclasses import asdict

from cli.channels.base import Chat, Incoming
from cli.machine import db

# WhatsApp keeps trying for seven days.
_KEPT_FOR = 8 * 86_400


def is_new(message: Incoming) -> bool:
    now, chat = time.time(), message.chat
    db.run("DELETE FROM received WHERE at < ?", now - _KEPT_FOR)
    insert = """INSERT INTO received SELECT name, ?, NULL, ? FROM instances WHERE name = ?
        ON CONFLICT DO NOTHING RETURNING 1"""
    return bool(db.run(insert, message.id, now, chat.instance))


def set_unanswered(message: Incoming, unanswered: bool) -> None:
    chat = json.dumps(asdict(message.chat)) if unanswered else None
    db.run(
        "UPDATE received SET unanswered = ? WHERE instance = ? AND id = ?",
        chat,
        message.chat.instance,
        message.id,
    )


def take_unanswered() -> set[Chat]:
    """Where a daemon that was killed still owed an answer."""
    rows = db.run("SELECT unanswered FROM received WHERE unanswered IS NOT NULL")
    db.run("UPDATE received SET unanswered = NULL WHERE unanswered IS NOT NULL")
    return {Chat.of(json.loads(row["unanswered"])) for row in rows}
