"""The chats that have written to this machine."""

import json
import time
from dataclasses import asdict, replace

from cli.channels.base import Chat
from cli.machine import db


def remember(chat: Chat) -> None:
    data = json.dumps(asdict(replace(chat, thread="")))
    contact_id = chat.contact.id if chat.contact else ""
    db.run("REPLACE INTO chats VALUES (?, ?, ?, ?)", chat.address, contact_id, data, time.time())


def from_json(data: str | None) -> Chat | None:
    return Chat.of(json.loads(data)) if data else None


def at(address: str) -> Chat | None:
    return from_json(db.value("SELECT data FROM chats WHERE address = ? COLLATE NOCASE", address))


def private_with(contact_id: str) -> Chat | None:
    return from_json(
        db.value("SELECT data FROM chats WHERE contact = ? ORDER BY at DESC LIMIT 1", contact_id)
    )
