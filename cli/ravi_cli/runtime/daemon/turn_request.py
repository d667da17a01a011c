"""A turn to run, and how it ended."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.channels.base import Chat, Contact, Incoming
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import routes
from ravi_cli.runtime.machine.agents import Agent
from ravi_cli.runtime.machine.sessions import EVERYONE
from ravi_cli.terminal.output import one_line

OPERATOR = "operator"
LONGEST_MESSAGE = 100_000
CUT_MARK = "\n\n[The answer was cut here.]"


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
    # For a run of a member's job: the user to whom its owner's chat must still be linked.
    owner_user_id: str | None = None
    started_by: str | None = None
    resumes: str | None = None
    tools: bool = True
    # The text holds what another machine wrote, which counts as a read.
    untrusted: bool = False
    # A shell job runs this in place of the agent's program.
    command: str = ""
    env_file: str = ""
    # In place of the agent's own.
    seconds: int | None = None
    model: str = ""
    # More for a scripted agent's turn.json.
    details: Json = field(default_factory=dict)

    def circles(self, member: str | None) -> list[str]:
        """The parts of the transcript that it is shown. The last is its own.

        What is said while a chat is linked to a member is not shown once it is unlinked.
        """
        if self.shared:
            return [EVERYONE]
        if not (self.chat and self.chat.contact):
            return [self.principal]
        person = f"contact:{self.chat.contact.id}"
        return [person, f"{person} as {member}"] if member else [person]

    @property
    def conversation(self) -> str:
        return "none" if not self.chat else "dm" if self.chat.contact else "group"

    @classmethod
    def of(cls, data: Json) -> Self:
        chat, contact = data["chat"], data["contact"]
        return replace(cls(**data), chat=chat and Chat.of(chat), contact=contact and Contact(**contact))


def from_chat(agent: Agent, message: Incoming) -> Request:
    author = message.author
    return Request(
        agent.id,
        routes.session_for(agent, message.chat),
        message.text,
        speaker="contact",
        principal=f"contact:{author.id}",
        author=f"{one_line(author.name)[:80]} ({author.id})".strip(),
        contact=author,
        chat=message.chat,
    )


@dataclass
class Result:
    answer: str = ""
    error: CliError | None = None
    # What the operator should know, such as a link to approve, or that there was no sandbox.
    notes: list[str] = field(default_factory=list)
    exit_code: int | None = None
    stderr: str = ""
    # Why Gmail or Calendar was not there for it, though the turn itself may have ended well.
    refusal: str | None = None
    # False if the daemon stopped, or the login changed, while it waited.
    began: bool = True

    def as_outcome(self) -> Json:
        """For the Console, which is told nothing that the agent printed."""
        error = self.error.message if self.error else ""
        return {"ok": not error, "error": error, "exitCode": self.exit_code, "again": not self.began}

    def as_json(self) -> Json:
        """Raises if the turn failed."""
        if self.error:
            self.error.details["notes"] = self.notes
            raise self.error
        return {"answer": self.answer, "notes": self.notes}


# Queues a turn.
Submit = Callable[[Login, Request], Future[Result]]
