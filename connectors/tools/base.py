"""What a tool declares. REST, MCP, OpenAPI, the Tools page and organization limits all derive from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, model_validator

from connectors import dates
from connectors.google.gmail.mailbox import VisibleMailbox
from connectors.google.requester import Resource
from connectors.mail.addresses import Address
from connectors.tools.families import Family
from ravi_console.core.api import Schema
from ravi_console.core.urls import ID_PATTERN

GoogleId = Annotated[str, StringConstraints(strip_whitespace=True, pattern=f"^{ID_PATTERN}$")]
Cursor = Annotated[str, Field(max_length=16_000, description="nextPageToken of the same request")]
ZoneName = Annotated[str, Field(max_length=64), AfterValidator(lambda name: dates.zone(name).key)]


class Parameters(Schema):
    # A misspelled `bcc` or an `attachments` that is silently dropped would be worse than an error.
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


@dataclass(frozen=True, kw_only=True)
class Tool:
    id: str
    title: str
    family: Family
    # What a model is told of the tool.
    description: str
    # The Google OAuth scope that it needs.
    scope: str
    parameters: type[Parameters]
    result: type[Schema]
    # The setting that it starts with on a shared account, if that differs from its family's.
    shared_default: str = ""
    # How the approval page shows the action's preview.
    template: str

    writes: ClassVar[bool]

    def __post_init__(self) -> None:
        if self.writes != self.family.writes:
            raise TypeError(f"{self.id} and its family must both read or both write.")

    def counts_as(self, given: Any) -> tuple["Tool", ...]:
        """The tools whose settings apply to a call with these parameters, this one first. The strictest wins."""
        return (self,)


_PARAMETER_TITLES = {
    "q": "Search",
    "labelIds": "Labels",
    "id": "Id",
    "maxResults": "At most",
    "timeMin": "From",
    "timeMax": "Until",
    "timeZone": "Time zone",
    "calendarIds": "Calendars",
    "format": "Format",
    "offset": "From character",
    "maxChars": "Characters",
    "pageToken": "Page",
}


@dataclass(frozen=True, kw_only=True)
class ReadTool(Tool):
    # Runs in a task. The mailbox has already hidden and masked what it returns.
    run: Callable[[VisibleMailbox, Any], Resource]
    template: str = "connectors/previews/read.html"

    writes = False

    def preview_rows(self, given: Parameters) -> list[list[str]]:
        """The parameters as an approval page lists them: a title and a value for each one that was given."""
        values = given.model_dump(exclude_defaults=True)
        if "pageToken" in values:
            values["pageToken"] = "The next one"
        return [
            [_PARAMETER_TITLES.get(name, name), ", ".join(value) if isinstance(value, list) else str(value)]
            for name, value in values.items()
        ]


@dataclass(frozen=True, kw_only=True)
class WriteKind:
    """What a write makes or changes, such as a mail or a draft. Each ledger row stores its kind's id."""

    id: str
    # These complete "a different mail", "It was sent" and "Check Sent before trying again".
    noun: str = "change"
    participle: str
    where_to_check: str
    # Whether the recipients get anything. Only then do recipient rules apply.
    reaches_recipients: bool = False
    # Drafts can be approved several at a time, and their results say that nothing was sent.
    is_draft: bool = False


@dataclass(frozen=True)
class WriteContext:
    """What a tool is given to prepare a write."""

    # The ledger row's id. Leave it on what the write creates, so that `find` can recognize it.
    write_id: str
    account: Address
    # Runs the tool's own `look_up` in a task, with these keyword arguments, and returns its result.
    look_up: Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class PreparedWrite:
    """A write that is ready to be shown, approved and performed."""

    # The approval's heading, such as "Send an email to 3 people". It is logged, so it holds no content.
    title: str
    # The data for the tool's template. The default template lists `rows`, each a title and a value.
    preview: dict[str, Any]
    # An approval covers the parameters, the preview and the recipients. Add here whatever else decides what
    # the write does, such as an id that was looked up.
    also_bound_to: Sequence[Any] = ()
    # Everyone who is addressed, by field, such as "To".
    recipients: Mapping[str, Sequence[Address]] = field(default_factory=dict)
    # The JSON that `perform` is given.
    payload: dict[str, Any]
    # JSON that the ledger keeps for `find` and `undo`, such as which labels a message had. Never put content here.
    kept: dict[str, Any] = field(default_factory=dict)
    # JSON values that identical writes share. With them, a repeat within ten minutes always needs approval.
    duplicate_key: Sequence[Any] | None = None
    # What the agent wrote, which the page's hints check for links and invisible characters.
    written_texts: Sequence[str] = ()
    written_html: str = ""
    # The message that this write answers, which the page offers to show.
    answered_message_id: str = ""

    @property
    def everyone(self) -> list[Address]:
        return [address for addresses in self.recipients.values() for address in addresses]

    def preview_with_recipients(self) -> dict[str, Any]:
        """The preview as it is digested and shown, with the same recipients that the rules have checked."""
        fields = [
            [title, [[address.name, address.email] for address in addresses]]
            for title, addresses in self.recipients.items()
            if addresses
        ]
        return self.preview | {"recipients": fields}


@dataclass(frozen=True)
class WriteRecord:
    """What the ledger knows of an earlier write."""

    write_id: str
    made_at: datetime
    kept: dict[str, Any]
    # None if Google never confirmed it.
    result: Resource | None


@dataclass(frozen=True, kw_only=True)
class WriteTool(Tool, ABC):
    """A tool that changes something. A subclass prepares, performs and finds the change, and may undo it.

    The executor does the rest for every write: settings, recipient rules, approval, idempotency, the ledger
    and the audit log. `prepare` runs in the web process, and each method with a mailbox runs in a task.
    A mailbox's methods are the only way to change anything: see "Adding a tool" in docs/architecture.md.
    """

    kind: WriteKind
    # Whether every call looks something up, so that an explanation can say when blocked reading stops it.
    always_looks_up: bool = False
    template: str = "connectors/previews/change.html"

    writes = True
    # The read tool that must not be blocked if this one is to look anything up.
    looks_up_as: ClassVar[str] = "gmail.message.read"
    # What a refusal calls the recipients that `look_up` found, since it must not reveal their addresses.
    phrase_for_found_recipients: ClassVar[str] = "one of the people whom this would reach"

    def named_recipients(self, given: Any) -> Sequence[Address]:
        """The recipients that the parameters name. They are checked before anything is looked up."""
        return ()

    def bound_parameters(self, given: Any) -> list[Any]:
        """The parameters in the form that an approval is bound to."""
        return [given.model_dump(mode="json")]

    def look_up(self, mailbox: VisibleMailbox, **arguments: Any) -> Any:
        """Fetch what `prepare` needs from the mailbox, as JSON. Only a tool that calls it has to define it."""
        raise NotImplementedError

    @abstractmethod
    def prepare(self, given: Any, context: WriteContext) -> PreparedWrite:
        """Work out exactly what would happen, and change nothing. It runs again when an approval is used."""

    @abstractmethod
    def perform(self, mailbox: VisibleMailbox, payload: dict[str, Any]) -> Resource:
        """Make the change and return the tool's result. The ledger keeps the result, so it holds only ids."""

    @abstractmethod
    def find(self, mailbox: VisibleMailbox, write: WriteRecord) -> Resource | None:
        """After Google's reply was lost, return the result if the change can be seen there, or else None."""

    def undo(self, mailbox: VisibleMailbox, write: WriteRecord) -> None:
        """Reverse the change, in a way that is safe to repeat. Only a tool whose change can be reversed defines it."""
        raise NotImplementedError

    @property
    def can_undo(self) -> bool:
        return type(self).undo is not WriteTool.undo

    def repeat_title(self, title: str) -> str:
        """The approval's heading when an identical write has just been tried."""
        return f"Again: {title}"
