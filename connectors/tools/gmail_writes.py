"""The tools that send a mail or save a draft, new or as a reply."""

import base64
from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, Self

from django.utils.functional import cached_property
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from connectors.errors import ReplyRefused
from connectors.google import scopes
from connectors.google.gmail.mailbox import VisibleMailbox
from connectors.google.requester import Resource
from connectors.mail import limits
from connectors.mail.addresses import Address, parse_address, parse_addresses
from connectors.mail.compose import (
    Outgoing,
    build_raw,
    check_body,
    check_subject,
    parse_message_id,
    reply_subject,
)
from connectors.mail.html.outgoing import clean_html
from connectors.mail.html.to_text import html_to_text
from connectors.tools import families
from connectors.tools.base import (
    GoogleId,
    Parameters,
    PreparedWrite,
    Tool,
    WriteContext,
    WriteKind,
    WriteRecord,
    WriteTool,
)
from ravi_console.core.api import Schema


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


AddressList = Annotated[list[str], Field(max_length=limits.MAX_RECIPIENTS), BeforeValidator(_as_list)]
BodyText = Annotated[str, Field(max_length=limits.MAX_BODY_CHARS), AfterValidator(check_body)]


class _MailParameters(Parameters):
    model_config = ConfigDict(ignored_types=(cached_property,))

    body: Annotated[BodyText, Field(description="Plain text")] = ""
    body_html: BodyText = ""

    @cached_property
    def _text_and_html(self) -> tuple[str, str | None]:
        """The plain text, and the cleaned HTML as it will be shown and sent."""
        if not self.body_html.strip():
            return self.body, None
        html = clean_html(self.body_html)
        # Given only HTML, the upstream client repeats it as the text.
        return (html_to_text(html) if self.body in {"", self.body_html} else self.body), html

    @model_validator(mode="after")
    def _validate_body(self) -> Self:
        """Raise ValueError if neither `body` nor `body_html` was given, or if the HTML cannot be cleaned."""
        if not self.model_fields_set & {"body", "body_html"}:
            raise ValueError("body is required.")
        _ = self._text_and_html
        return self

    @property
    def named_recipients(self) -> tuple[Address, ...]:
        return ()

    @property
    @abstractmethod
    def parent(self) -> dict[str, str] | None:
        """How to look up the message that this answers, by `message_id` or by `header`. None if there is none."""

    @abstractmethod
    def compose(self, parent: Resource | None) -> Outgoing:
        """The mail that these parameters describe, given the message that it answers."""


class NewMail(_MailParameters):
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
    def _to_cc_bcc(self) -> list[tuple[Address, ...]]:
        """The parsed To, Cc and Bcc. Someone who is named twice gets the mail once, in the first field."""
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
    def _validate_recipients(self) -> Self:
        """Raise ValueError if an address is malformed, if there are too many, or if To is empty."""
        if not self._to_cc_bcc[0]:
            raise ValueError("to: Give at least one address.")
        return self

    @property
    def named_recipients(self) -> tuple[Address, ...]:
        return tuple(address for field in self._to_cc_bcc for address in field)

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
        to, cc, bcc = self._to_cc_bcc
        return Outgoing(to, cc, bcc, self.subject, *self._text_and_html, self.in_reply_to or None, references)


class Reply(_MailParameters):
    id: Annotated[GoogleId, Field(description="The message to answer")]

    @property
    def parent(self) -> dict[str, str]:
        return {"message_id": self.id}

    def compose(self, parent: Resource | None) -> Outgoing:
        assert parent, "a lookup by id finds the message or raises"
        to = tuple(map(parse_address, parent["targets"]))
        subject = reply_subject(parent["subject"])
        return Outgoing(
            to, (), (), subject, *self._text_and_html, parent["inReplyTo"], tuple(parent["references"])
        )


class Sent(Schema):
    message_id: str
    thread_id: str


class Saved(Sent):
    # Absent when the draft was only found afterwards, by its marker.
    draft_id: str | None = None


MAIL = WriteKind(id="mail", noun="mail", participle="sent", where_to_check="Sent", reaches_recipients=True)
SAVED_DRAFT = WriteKind(id="draft", noun="mail", participle="saved", where_to_check="Drafts", is_draft=True)


@dataclass(frozen=True, kw_only=True)
class MailTool(WriteTool):
    """A write whose parameters compose one mail, which it sends or saves as a draft."""

    # How the approval's heading begins: "Send a reply" to 2 people.
    act: str
    # The tool whose settings also apply when this one is used to answer a message.
    as_reply: Tool | None = None
    template: str = "connectors/previews/mail.html"

    phrase_for_found_recipients = "the address that this reply would go to"

    def counts_as(self, given: _MailParameters) -> tuple[Tool, ...]:
        return (self, self.as_reply) if self.as_reply and given.parent else (self,)

    def named_recipients(self, given: _MailParameters) -> tuple[Address, ...]:
        return given.named_recipients

    def bound_parameters(self, given: _MailParameters) -> list[Any]:
        """Bind the approval to no parameters: the preview is the whole mail, however they were spelled."""
        return []

    def look_up(self, mailbox: VisibleMailbox, **parent: str) -> Resource | None:
        """Fetch the message that this mail answers, by its Gmail id or by its Message-ID header."""
        if "message_id" in parent:
            return mailbox.parent_by_id(parent["message_id"], parent["account"])
        return mailbox.parent_by_header(parent["header"], parent["account"])

    def prepare(self, given: _MailParameters, context: WriteContext) -> PreparedWrite:
        sender = context.account
        parent = context.look_up(**given.parent, account=sender.email) if given.parent else None
        mail, thread_id = given.compose(parent), parent["threadId"] if parent else None
        addresses = sorted(address.key for address in (*mail.to, *mail.cc, *mail.bcc))
        html_text = mail.html and html_to_text(mail.html)
        raw = base64.urlsafe_b64encode(build_raw(mail, sender=sender, marker=context.write_id)).decode()
        return PreparedWrite(
            title=f"{self.act} to {len(addresses)} {'person' if len(addresses) == 1 else 'people'}",
            preview={
                "draft": self.kind.is_draft,
                "sender": {"name": sender.name, "email": sender.email},
                "subject": mail.subject,
                "in_reply_to": mail.in_reply_to,
                "body": mail.body,
                "html": mail.html,
                "html_text": html_text,
            },
            also_bound_to=[mail.references, thread_id],
            recipients={"To": mail.to, "Cc": mail.cc, "Bcc": mail.bcc},
            payload={"raw": raw} | ({"threadId": thread_id} if thread_id else {}),
            duplicate_key=None
            if self.kind.is_draft
            else [addresses, mail.subject.strip(), mail.body.strip()],
            written_texts=[
                mail.subject,
                mail.body,
                html_text if html_text and html_text != mail.body else "",
            ],
            written_html=mail.html or "",
            answered_message_id=parent["id"] if parent else "",
        )

    def perform(self, mailbox: VisibleMailbox, payload: dict[str, Any]) -> Resource:
        return mailbox.save_draft(payload) if self.kind.is_draft else mailbox.send(payload)

    def find(self, mailbox: VisibleMailbox, write: WriteRecord) -> Resource | None:
        """Look in Gmail for the mail or draft that a write may have made, by the marker that it carries."""
        return mailbox.find_marked(write.write_id, is_draft=self.kind.is_draft, around=write.made_at)

    def repeat_title(self, title: str) -> str:
        return f"Send again: {title.removeprefix('Send ')}"


REPLY = MailTool(
    id="gmail.message.reply",
    title="Reply to email",
    family=families.SEND,
    description="Reply to a message. It goes only to its Reply-To addresses, or else its sender.",
    act="Send a reply",
    scope=scopes.SEND_MAIL,
    parameters=Reply,
    always_looks_up=True,
    result=Sent,
    kind=MAIL,
)
SEND = MailTool(
    id="gmail.message.send",
    title="Send email",
    family=families.SEND,
    description="Send a new email. The account's holder may have to approve it first.",
    act="Send an email",
    scope=scopes.SEND_MAIL,
    parameters=NewMail,
    result=Sent,
    kind=MAIL,
    as_reply=REPLY,
)
DRAFT_REPLY = MailTool(
    id="gmail.draft.reply",
    title="Save a reply draft",
    family=families.DRAFTS,
    description="Save a reply to a message as a draft, for the person to send.",
    act="Save a reply draft",
    scope=scopes.DRAFT_MAIL,
    parameters=Reply,
    always_looks_up=True,
    result=Saved,
    kind=SAVED_DRAFT,
)
DRAFT = MailTool(
    id="gmail.draft.create",
    title="Save a draft",
    family=families.DRAFTS,
    description="Save a new draft in Gmail, for the person to send.",
    act="Save a draft",
    scope=scopes.DRAFT_MAIL,
    parameters=NewMail,
    result=Saved,
    kind=SAVED_DRAFT,
    as_reply=DRAFT_REPLY,
)
