from typing import Annotated, Any, Self

from django.utils.functional import cached_property
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from connectors.errors import ReplyRefused
from connectors.google import scopes
from connectors.google.session import Resource
from connectors.mail import limits
from connectors.mail.addresses import Address, parse_address, parse_addresses
from connectors.mail.compose import Outgoing, check_body, check_subject, parse_message_id, reply_subject
from connectors.mail.html.outgoing import clean_html
from connectors.mail.html.to_text import html_to_text
from connectors.tools import families
from connectors.tools.base import GoogleId, MailParameters, WriteTool
from ravi_console.core.api import Schema


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


AddressList = Annotated[list[str], Field(max_length=limits.MAX_RECIPIENTS), BeforeValidator(_as_list)]
BodyText = Annotated[str, Field(max_length=limits.MAX_BODY_CHARS), AfterValidator(check_body)]


class _WithBody(MailParameters):
    model_config = ConfigDict(ignored_types=(cached_property,))

    body: Annotated[BodyText, Field(description="Plain text")] = ""
    body_html: BodyText = ""

    @cached_property
    def _content(self) -> tuple[str, str | None]:
        """The text, and the HTML as it will be shown and sent."""
        if not self.body_html.strip():
            return self.body, None
        html = clean_html(self.body_html)
        # Given only HTML, the upstream client repeats it as the text.
        return (html_to_text(html) if self.body in {"", self.body_html} else self.body), html

    @model_validator(mode="after")
    def _has_a_body(self) -> Self:
        if not self.model_fields_set & {"body", "body_html"}:
            raise ValueError("body is required.")
        _ = self._content
        return self


class NewMail(_WithBody):
    to: AddressList
    cc: AddressList = []
    bcc: AddressList = []
    subject: Annotated[str, AfterValidator(check_subject)]
    in_reply_to: Annotated[
        str,
        Field(description="A Message-ID header"),
        AfterValidator(lambda text: parse_message_id(text) if text else ""),
    ] = ""

    @cached_property
    def _fields(self) -> list[tuple[Address, ...]]:
        """To, Cc and Bcc. Someone named twice gets the mail once, in the first field."""
        seen: dict[str, tuple[str, Address]] = {}
        for name in ("to", "cc", "bcc"):
            for text in getattr(self, name):
                try:
                    for address in parse_addresses(text):
                        seen.setdefault(address.key, (name, address))
                except ValueError as error:
                    raise ValueError(f"{name}: {error}") from None
                if len(seen) > limits.MAX_RECIPIENTS:
                    raise ValueError(f"A mail has at most {limits.MAX_RECIPIENTS} recipients.")
        return [
            tuple(address for field, address in seen.values() if field == name)
            for name in ("to", "cc", "bcc")
        ]

    @model_validator(mode="after")
    def _has_a_recipient(self) -> Self:
        if not self._fields[0]:
            raise ValueError("to: Give at least one address.")
        return self

    @property
    def named_recipients(self) -> tuple[Address, ...]:
        return tuple(address for field in self._fields for address in field)

    @property
    def parent(self) -> dict[str, str] | None:
        return {"header": self.in_reply_to} if self.in_reply_to else None

    def compose(self, parent: Resource | None) -> Outgoing:
        references = (self.in_reply_to,) if self.in_reply_to else ()
        if parent:
            targets = {parse_address(target).key for target in parent["targets"]}
            if any(address.key not in targets for address in self.named_recipients):
                raise ReplyRefused(
                    "A reply goes only to the message's Reply-To addresses, or else its sender."
                )
            references = tuple(parent["references"])
        to, cc, bcc = self._fields
        return Outgoing(to, cc, bcc, self.subject, *self._content, self.in_reply_to or None, references)


class Reply(_WithBody):
    id: Annotated[GoogleId, Field(description="The message to answer")]

    @property
    def named_recipients(self) -> tuple[Address, ...]:
        return ()

    @property
    def parent(self) -> dict[str, str]:
        return {"message_id": self.id}

    def compose(self, parent: Resource | None) -> Outgoing:
        assert parent, "a lookup by id finds the message or raises"
        to = tuple(map(parse_address, parent["targets"]))
        subject = reply_subject(parent["subject"])
        return Outgoing(to, (), (), subject, *self._content, parent["inReplyTo"], tuple(parent["references"]))


class Sent(Schema):
    message_id: str
    thread_id: str


class Saved(Sent):
    # Absent when the draft was only found afterwards, by its marker.
    draft_id: str | None = None


REPLY = WriteTool(
    id="gmail.message.reply",
    title="Reply to email",
    family=families.SEND,
    description="Reply to a message. It goes only to its Reply-To addresses, or else its sender.",
    act="Send a reply",
    scope=scopes.SEND_MAIL,
    parameters=Reply,
    result=Sent,
    draft=False,
)
SEND = WriteTool(
    id="gmail.message.send",
    title="Send email",
    family=families.SEND,
    description="Send a new email. The account's holder may have to approve it first.",
    act="Send an email",
    scope=scopes.SEND_MAIL,
    parameters=NewMail,
    result=Sent,
    draft=False,
    as_reply=REPLY.id,
)
DRAFT_REPLY = WriteTool(
    id="gmail.draft.reply",
    title="Save a reply draft",
    family=families.DRAFTS,
    description="Save a reply to a message as a draft, for the person to send.",
    act="Save a reply draft",
    scope=scopes.DRAFT_MAIL,
    parameters=Reply,
    result=Saved,
    draft=True,
)
DRAFT = WriteTool(
    id="gmail.draft.create",
    title="Save a draft",
    family=families.DRAFTS,
    description="Save a new draft in Gmail, for the person to send.",
    act="Save a draft",
    scope=scopes.DRAFT_MAIL,
    parameters=NewMail,
    result=Saved,
    draft=True,
    as_reply=DRAFT_REPLY.id,
)
