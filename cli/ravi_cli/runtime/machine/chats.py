"""The chats that have written to this machine, and the ids of their messages, by which repeats are dropped."""

import json
import time
from dataclasses import asdict, replace

from ravi_cli.runtime.channels.base import Chat, Contact, Incoming
from ravi_cli.runtime.machine import db

# WhatsApp keeps trying for seven days.
_KEEP_MESSAGE_IDS_SECONDS = 8 * 86_400


def remember(message: Incoming) -> Incoming:
    """Store a message's chat and its author's private chat, which is where links for them alone are sent.

    Returns the message, with the author's last known phone number added if it has none, so that hiding a
    number does not get anyone past a block.
    """
    if not message.author.phone and (known := private_with(message.author.id)) and known.contact:
        author, chat = replace(message.author, phone=known.contact.phone), message.chat
        message = replace(
            message, author=author, chat=replace(chat, contact=author) if chat.contact else chat
        )
    here, now = replace(message.chat, thread=""), time.time()
    for chat in dict.fromkeys([here, here.with_only(message.author)]):
        db.run(
            """INSERT INTO chats VALUES (?, ?, ?, ?, ?) ON CONFLICT (address) DO UPDATE SET contact = excluded.contact,
            data = excluded.data, at = excluded.at, heard_here_at = coalesce(excluded.heard_here_at, heard_here_at)""",
            chat.address,
            chat.contact.id if chat.contact else "",
            json.dumps(asdict(chat)),
            now,
            now if chat == here else None,
        )
    return message


def from_json(data: str | None) -> Chat | None:
    return Chat.of(json.loads(data)) if data else None


def at(address: str) -> Chat | None:
    """Return the stored chat with this address, or None."""
    return from_json(db.value("SELECT data FROM chats WHERE address = ?", address))


def private_with(contact_id: str) -> Chat | None:
    """Return a contact's most recently used private chat, or None if they have never written."""
    return from_json(
        db.value("SELECT data FROM chats WHERE contact = ? ORDER BY at DESC LIMIT 1", contact_id)
    )


def last_heard(address: str) -> float | None:
    """Return when someone last wrote in this very chat, in seconds since the epoch, or None."""
    heard: float | None = db.value("SELECT heard_here_at FROM chats WHERE address = ?", address)
    return heard


def note_invitation(address: str, every: float) -> bool:
    """Record an invitation to write again, and return True, unless the chat had one in the last `every` seconds."""
    now = time.time()
    db.run("DELETE FROM invitations WHERE at <= ?", now - every)
    return bool(
        db.run("INSERT INTO invitations VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING 1", address, now)
    )


def contacts() -> list[tuple[Contact, float]]:
    """Return everyone who has written, each with the time of their last message, the latest first."""
    rows = db.run(
        "SELECT data, max(at) AS last FROM chats WHERE contact != '' GROUP BY contact ORDER BY last DESC"
    )
    return [(Contact(**json.loads(row["data"])["contact"]), row["last"]) for row in rows]


def record_if_new(message: Incoming) -> bool:
    """Record a message as received and unanswered, and return False if it had been received before."""
    now, chat = time.time(), message.chat
    db.run("DELETE FROM received WHERE at < ?", now - _KEEP_MESSAGE_IDS_SECONDS)
    insert = """INSERT INTO received SELECT name, ?, ?, ? FROM instances WHERE name = ?
        ON CONFLICT DO NOTHING RETURNING 1"""
    return bool(db.run(insert, message.id, json.dumps(asdict(chat)), now, chat.instance))


def mark_answered(message: Incoming) -> None:
    """Record that a message needs no more answer, so that a restart does not apologize for it."""
    db.run(
        "UPDATE received SET unanswered = NULL WHERE instance = ? AND id = ?",
        message.chat.instance,
        message.id,
    )


def take_unanswered() -> set[Chat]:
    """Return the chats to which a killed daemon still owed an answer, and clear that record."""
    rows = db.run("SELECT unanswered FROM received WHERE unanswered IS NOT NULL")
    db.run("UPDATE received SET unanswered = NULL WHERE unanswered IS NOT NULL")
    return {Chat.of(json.loads(row["unanswered"])) for row in rows}
