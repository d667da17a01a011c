"""The ids of the messages that have come in, so that one delivered again runs no second turn."""

import json
import time
from dataclasses import asdict

from ravi_cli.runtime.channels.base import Chat, Incoming
from ravi_cli.runtime.machine import db

# WhatsApp keeps trying for seven days.
_KEPT_FOR = 8 * 86_400


def is_new(message: Incoming) -> bool:
    """It then counts as unanswered until it is settled."""
    now, chat = time.time(), message.chat
    db.run("DELETE FROM received WHERE at < ?", now - _KEPT_FOR)
    insert = """INSERT INTO received SELECT name, ?, ?, ? FROM instances WHERE name = ?
        ON CONFLICT DO NOTHING RETURNING 1"""
    return bool(db.run(insert, message.id, json.dumps(asdict(chat)), now, chat.instance))


def settle(message: Incoming) -> None:
    db.run(
        "UPDATE received SET unanswered = NULL WHERE instance = ? AND id = ?",
        message.chat.instance,
        message.id,
    )


def take_unanswered() -> set[Chat]:
    """Where a daemon that was killed still owed an answer."""
    rows = db.run("SELECT unanswered FROM received WHERE unanswered IS NOT NULL")
    db.run("UPDATE received SET unanswered = NULL WHERE unanswered IS NOT NULL")
    return {Chat.of(json.loads(row["unanswered"])) for row in rows}
