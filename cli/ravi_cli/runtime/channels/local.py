"""The channel of `ravi chat`. What is sent to a chat waits in the machine's database until it is shown."""

import re

from ravi_cli.errors import usage_error
from ravi_cli.runtime.channels.base import Chat, Contact
from ravi_cli.runtime.machine import db

NAME = "local"


def _id(name: str) -> str:
    found = "-".join(name.lower().split())
    if not (re.fullmatch(r"[^:*?\[\]]{1,40}", found) and found.isprintable()):
        raise usage_error(
            f"{name!r} cannot be a name in a chat.", "Use up to 40 characters, without : * ? or [ ]."
        )
    return found


def person(name: str, email: str = "") -> Contact:
    if email and not re.fullmatch(r"[^@\s]{1,64}@[^@\s]{1,55}", email.strip()):
        raise usage_error(f"{email!r} is not an email address.")
    return Contact(f"{NAME}:{_id(name)}", NAME, _id(name), " ".join(name.split()), email.strip())


def chat_of(author: Contact, group: str | None) -> Chat:
    return Chat(NAME, NAME, author.user_id, author) if group is None else Chat(NAME, NAME, _id(group))


def collect(chat: Chat) -> list[str]:
    with db.transaction():
        rows = db.run("SELECT text FROM local_messages WHERE address = ? ORDER BY id", chat.address)
        db.run("DELETE FROM local_messages WHERE address = ?", chat.address)
    return [row["text"] for row in rows]


class Local:
    trouble: str | None = None

    def close(self) -> None:
        pass

    def send(self, chat: Chat, text: str) -> None:
        db.run("INSERT INTO local_messages (address, text) VALUES (?, ?)", chat.address, text)
