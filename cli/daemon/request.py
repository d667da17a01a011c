"""A turn to run, and how it ended."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from cli.channels.base import Chat, Contact
from cli.errors import CliError, Json
from cli.machine.sessions import EVERYONE

OPERATOR = "operator"
LONGEST_MESSAGE = 100_000


@dataclass(frozen=True)
class Request:
    """Nothing that the agent does changes any of this."""

    agent_id: str
    session: str
    text: str
    speaker: Literal["operator", "contact", "cron", "heartbeat", "other"] = "operator"
    # Who is behind it, as `operator` or `contact:<id>`, and what the transcript calls them.
    principal: str = OPERATOR
    author: str = "Operator"
    # Who wrote it, when a contact speaks.
    contact: Contact | None = None
    # Whose conversation it is part of, and whether the answer is posted there.
    chat: Chat | None = None
    post: bool = True
    shared: bool = False
    routine_id: str | None = None
    started_by: str | None = None
    resumes: str | None = None
    # More for a scripted agent's turn.json.
    details: Json = field(default_factory=dict)

    @property
    def circle(self) -> str:
        if self.shared:
            return EVERYONE
        return f"contact:{self.chat.contact.id}" if self.chat and self.chat.contact else self.principal

    @property
    def conversation(self) -> str:
        return "none" if not self.chat else "dm" if self.chat.contact else "group"

    @classmethod
    def of(cls, data: Json) -> Self:
        chat, contact = data["chat"], data["contact"]
        return replace(cls(**data), chat=chat and Chat.of(chat), contact=contact and Contact(**contact))


@dataclass
class Result:
    answer: str = ""
    error: CliError | None = None
    # What the operator should know, such as a link to approve, or that there was no sandbox.
    notes: list[str] = field(default_factory=list)
    turn_id: str | None = None
    exit_code: int | None = None

    def as_json(self) -> Json:
        """Raises if the turn failed."""
        if self.error:
            self.error.details["notes"] = self.notes
            raise self.error
        return {"answer": self.answer, "notes": self.notes}
