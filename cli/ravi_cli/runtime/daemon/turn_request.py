"""`Request`, which describes a turn to run, and `Result`, which says how it ended."""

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
    """The facts of one turn, fixed by the daemon before the agent starts, so that the agent cannot change them.

    Requests are stored as JSON for later wake-ups, so the fields' names are a stored format.
    """

    agent_id: str
    session: str
    text: str
    # The kind of asker. "other" is another machine's request, or a job that is not the operator's.
    speaker: Literal["operator", "contact", "cron", "heartbeat", "other"] = "operator"
    # On whose behalf it runs (`operator`, `contact:<id>` or `user:<id>`), and their name in the transcript.
    principal: str = OPERATOR
    author: str = "Operator"
    # The person who wrote the message, if it came from a chat.
    contact: Contact | None = None
    # The chat that the turn is part of, and whether the answer is posted there.
    chat: Chat | None = None
    post: bool = True
    # Several people may see this session, so the turn gets only the transcript that is for everyone.
    shared: bool = False
    # The id of the cron job or heartbeat that this turn is a run of.
    routine_id: str | None = None
    # For a run of a member's job: the user to whom its owner's chat must still be linked.
    owner_user_id: str | None = None
    # The machine's id, if a script sent the message. What the machine has read then counts as read by this
    # turn.
    started_by: str | None = None
    # For a wake-up: the key of the earlier turn that it continues.
    resumes: str | None = None
    # False if the agent may only answer in text.
    tools: bool = True
    # The text holds another machine's words. The Console treats that like having read mail, so writes need
    # approval.
    untrusted: bool = False
    # A shell job runs this in place of the agent's program.
    command: str = ""
    env_file: str = ""
    # A time limit and a model that override the agent's own.
    seconds: int | None = None
    model: str = ""
    # Extra fields for turn.json.
    details: Json = field(default_factory=dict)

    def circles(self, member: str | None) -> list[str]:
        """Return the circles whose transcript entries this turn may see. It writes to the last one.

        A circle is the audience of an entry: see `machine.sessions`. `member` is the membership that the chat
        is linked to. It is part of the circle's name, so that what was said while the chat was linked is not
        shown once it is unlinked.
        """
        if self.shared:
            return [EVERYONE]
        if not (self.chat and self.chat.contact):
            return [self.principal]
        person = f"contact:{self.chat.contact.id}"
        return [person, f"{person} as {member}"] if member else [person]

    @property
    def conversation(self) -> str:
        """Where the turn takes place: "dm", "group", or "none" if it has no chat."""
        return "none" if not self.chat else "dm" if self.chat.contact else "group"

    @classmethod
    def of(cls, data: Json) -> Self:
        """Rebuild a request from its stored JSON."""
        chat, contact = data["chat"], data["contact"]
        return replace(cls(**data), chat=chat and Chat.of(chat), contact=contact and Contact(**contact))


def from_chat(agent: Agent, message: Incoming) -> Request:
    """Return the request for a message that someone wrote to an agent in a chat."""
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
    """How a turn ended: its answer or its error."""

    answer: str = ""
    error: CliError | None = None
    # What the operator should know, such as a link to approve, or that there was no sandbox.
    notes: list[str] = field(default_factory=list)
    exit_code: int | None = None
    stderr: str = ""
    # Why Gmail or Calendar was refused or unavailable. The turn itself may still have succeeded.
    refusal: str | None = None
    # False if the turn never started, as when the daemon stopped while it was queued. The Console then offers
    # its work again.
    began: bool = True

    def as_outcome(self) -> Json:
        """Return the outcome to report to the Console. It holds nothing that the agent printed."""
        error = self.error.message if self.error else ""
        return {"ok": not error, "error": error, "exitCode": self.exit_code, "again": not self.began}

    def as_json(self) -> Json:
        """Return the answer and notes for a command, or raise the turn's error with the notes attached."""
        if self.error:
            self.error.details["notes"] = self.notes
            raise self.error
        return {"answer": self.answer, "notes": self.notes}


# The type of `Daemon.submit`, which queues a turn.
Submit = Callable[[Login, Request], Future[Result]]
