"""The channel of `ravi chat`. A message to one of its chats waits in the database until the command shows it."""

import re

from ravi_cli.errors import usage_error
from ravi_cli.runtime.channels.base import Chat, Contact
from ravi_cli.runtime.machine import db

NAME = "local"


def _id_from_name(name: str) -> str:
    """Return the id for a person's or group's name: lower case, with hyphens for spaces."""
    found = "-".join(name.lower().split())
    if not (re.fullmatch(r"[^:*?\[\]]{1,40}", found) and found.isprintable()):
        raise usage_error(
            f"{name!r} cannot be a name in a chat.", "Use up to 40 characters, without : * ? or [ ]."
        )
    return found


def person(name: str, email: str = "") -> Contact:
    """Return the contact for a name that was given to `ravi chat --as`."""
    if email and not re.fullmatch(r"[^@\s]{1,64}@[^@\s]{1,55}", email.strip()):
        raise usage_error(f"{email!r} is not an email address.")
    return Contact(
        f"{NAME}:{_id_from_name(name)}", NAME, _id_from_name(name), " ".join(name.split()), email.strip()
    )


def chat_of(author: Contact, group: str | None) -> Chat:
    """Return the chat of the named group, or the author's private chat if `group` is None."""
    return (
        Chat(NAME, NAME, author.user_id, author) if group is None else Chat(NAME, NAME, _id_from_name(group))
    )


def collect(chat: Chat) -> list[str]:
    """Return the messages that are waiting for a chat, oldest first, and delete them."""
    with db.transaction():
        rows = db.run("SELECT text FROM local_messages WHERE address = ? ORDER BY id", chat.address)
        db.run("DELETE FROM local_messages WHERE address = ?", chat.address)
    return [row["text"] for row in rows]


class Local:
    """The `Channel` of `ravi chat`."""

    trouble: str | None = None

    def close(self) -> None:
        pass

    def send(self, chat: Chat, text: str) -> None:
        db.run("INSERT INTO local_messages (address, text) VALUES (?, ?)", chat.address, text)
