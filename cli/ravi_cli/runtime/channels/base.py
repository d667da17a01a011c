"""The interface between the daemon and a chat channel, and splitting an answer to fit a channel's limit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, Self

from ravi_cli.errors import Json


@dataclass(frozen=True)
class Contact:
    """A person, as the chat service identifies them. Nothing here is taken from a message's text."""

    # Unique across channels, and the same in every chat on this one: `slack:T1:U7`.
    id: str
    channel: str
    # The service's own id for them, which is also the id of their private chat.
    user_id: str
    name: str = ""
    email: str = ""
    phone: str = ""


@dataclass(frozen=True)
class Chat:
    """A private chat or a group, and optionally one thread in it."""

    # The name of the instance (the account at the service) through which it reaches the daemon.
    instance: str
    channel: str
    id: str
    # Whose private chat it is. None for a group.
    contact: Contact | None = None
    thread: str = ""

    @property
    def address(self) -> str:
        """The chat's name in routes and commands, such as `work:dm:U7` or `work:group:C1`."""
        return f"{self.instance}:{'dm' if self.contact else 'group'}:{self.id}"

    def with_only(self, contact: Contact) -> "Chat":
        """Return the private chat with `contact`, through the same instance as this chat."""
        return Chat(self.instance, self.channel, contact.user_id, contact)

    @classmethod
    def of(cls, data: Json) -> Self:
        """Rebuild a chat from its stored JSON."""
        return replace(cls(**data), contact=data["contact"] and Contact(**data["contact"]))


@dataclass(frozen=True)
class Incoming:
    """A message that someone wrote to an agent."""

    chat: Chat
    author: Contact
    text: str
    # The same each time that the service delivers this message.
    id: str = ""


class NotDelivered(Exception):
    """A message did not arrive. The exception's text says why, and never holds the message or a secret."""


class WindowClosed(NotDelivered):
    """The service takes no message for this chat until the person writes again. The daemon holds it until then."""


class Inbox(Protocol):
    """What a channel may call on the daemon, from any thread. Each instance has its own."""

    def receive(self, message: Incoming) -> None:
        """Hand a message to the daemon, which drops repeats and returns quickly.

        Acknowledge the message to the service only after this returns, so that a crash cannot lose it.
        """

    def undelivered(self, chat: Chat, text: str, reason: NotDelivered) -> None:
        """Report a delivery failure that the service announced after `send` had returned."""

    def last_heard(self, chat_id: str) -> float | None:
        """Return when this private chat last wrote, in seconds since the epoch, or None if it never has."""

    def note_invitation(self, chat: Chat, every: float) -> bool:
        """Record that this chat is about to be invited to write again, and return True.

        Returns False if it was already invited in the last `every` seconds, even before a restart.
        """


class Channel(Protocol):
    """One connected instance, as the daemon uses it."""

    # Why it cannot receive right now, in a sentence. None when it can.
    trouble: str | None

    def send(self, chat: Chat, text: str) -> None:
        """Send a message and return once the service has all of it, or raise NotDelivered. Thread-safe."""

    def close(self) -> None: ...


def split(text: str, limit: int, size: Callable[[str], int] = len) -> Iterator[str]:
    """Split text into parts that fit `limit`, breaking at a paragraph, line or word where possible.

    `size` says how much one character counts towards the limit.
    """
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
    """Return the length of `text` in UTF-16 code units, as JavaScript counts it."""
    return len(text.encode("utf-16-le", "replace")) // 2
