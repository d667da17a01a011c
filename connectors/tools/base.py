"""What a tool declares. REST, OpenAPI, the Tools page and organization limits all derive from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, model_validator

from connectors import dates
from connectors.google.gmail.visible import VisibleMailbox
from connectors.google.session import Resource
from connectors.mail.addresses import Address
from connectors.mail.compose import Outgoing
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


class MailParameters(Parameters):
    """The parameters of a write, which come to one mail."""

    @property
    def named_recipients(self) -> tuple[Address, ...]:
        """Those known without asking Google."""
        raise NotImplementedError

    @property
    def parent(self) -> dict[str, str] | None:
        """How to look up the message that this answers: by `message_id` or by `header`."""
        raise NotImplementedError

    def compose(self, parent: Resource | None) -> Outgoing:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Tool:
    id: str
    title: str
    family: Family
    description: str
    scope: str
    parameters: type[Parameters]
    result: type[Schema]
    # What it starts as on a shared account, if that differs from its family.
    shared_default: str = ""

    writes: ClassVar[bool]
    template: ClassVar[str]

    def __post_init__(self) -> None:
        if self.writes != self.family.writes:
            raise TypeError(f"{self.id} and its family must both read or both write.")


@dataclass(frozen=True, kw_only=True)
class ReadTool(Tool):
    run: Callable[[VisibleMailbox, Any], Resource]

    writes = False
    template = "connectors/previews/read.html"


@dataclass(frozen=True, kw_only=True)
class WriteTool(Tool):
    parameters: type[MailParameters]
    # How the approval begins: "Send a reply" to 2 people.
    act: str
    # A draft goes to nobody until its owner sends it, so recipient rules do not apply.
    draft: bool
    # The tool that must not be blocked or stricter when this one is used to answer a message.
    as_reply: str = ""

    writes = True
    template = "connectors/previews/mail.html"
