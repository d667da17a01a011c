"""What a chat channel gives the daemon, and what it must do."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

from cli.errors import Json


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


class NotDelivered(Exception):
    """Its message says why, and holds neither the text nor a secret."""


class Channel(Protocol):
    def send(self, chat: Chat, text: str) -> None:
        """Returns once it is delivered, or raises NotDelivered."""
