"""What a chat channel gives the daemon, and what it must do."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, Self

from ravi_cli.errors import Json


@dataclass(frozen=True)
class Contact:
    """A person, as the channel knows them. Nothing here comes from a message's text."""

    # The same wherever they write on this channel, and unlike anyone's on another: `slack:T1:U7`.
    id: str
    channel: str
    # What the channel calls them, and the id of their private chat.
    user_id: str
    name: str = ""
    email: str = ""
    phone: str = ""


@dataclass(frozen=True)
class Chat:
    # The name of the account that it reaches the daemon through.
    instance: str
    channel: str
    id: str
    # Whose private chat it is. None for a group.
    contact: Contact | None = None
    thread: str = ""

    @property
    def address(self) -> str:
        return f"{self.instance}:{'dm' if self.contact else 'group'}:{self.id}"

    def with_only(self, contact: Contact) -> "Chat":
        """This person's private chat, through the same account."""
        return Chat(self.instance, self.channel, contact.user_id, contact)

    @classmethod
    def of(cls, data: Json) -> Self:
        return replace(cls(**data), contact=data["contact"] and Contact(**data["contact"]))


@dataclass(frozen=True)
class Incoming:
    chat: Chat
    author: Contact
    text: str
    # The same each time that the service delivers this message.
    id: str = ""


class NotDelivered(Exception):
    """Its message says why, and holds neither the text nor a secret."""


class WindowClosed(NotDelivered):
    """The service takes nothing for this chat until someone writes in it. The daemon keeps the text until then."""


class Inbox(Protocol):
    """The daemon, as one instance sees it. Any thread may call it."""

    def receive(self, message: Incoming) -> None:
        """Quick, and drops a message that it has had before. Acknowledge to the service only after it returns."""

    def undelivered(self, chat: Chat, text: str, reason: NotDelivered) -> None:
        """For a failure that the service reports after `send` has returned."""

    def last_heard(self, chat_id: str) -> float | None:
        """When this private chat last wrote, as `time.time()`."""

    def note_invitation(self, chat: Chat, every: float) -> bool:
        """Whether this chat may be asked to write again: once in `every` seconds, across restarts."""


class Channel(Protocol):
    # Why it cannot receive right now, in a sentence. None when it can.
    trouble: str | None

    def send(self, chat: Chat, text: str) -> None:
        """Returns once the service has all of it, or raises NotDelivered. Several threads may call it."""

    def close(self) -> None: ...


def split(text: str, limit: int, size: Callable[[str], int] = len) -> Iterator[str]:
    """At a paragraph, line or word where there is one. `size` is what a character counts towards the limit."""
    text, start = text.strip(), 0
    while start < len(text):
        end, room = start, limit
        while end < len(text) and (room := room - size(text[end])) >= 0:
            end += 1
        if end < len(text):
            breaks = (text.rfind(gap, (start + end) // 2, end) for gap in ("\n\n", "\n", " "))
            end = next((position + 1 for position in breaks if position >= 0), end)
        if part := text[start:end].strip("\n").rstrip():
            yield part
        start = end


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2
