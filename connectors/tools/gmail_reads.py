"""The tools that list labels, search mail, and read a message or a conversation."""

from dataclasses import astuple
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from connectors import dates
from connectors.google import scopes
from connectors.google.gmail import paging, query, search_plan
from connectors.google.gmail.mailbox import VisibleMailbox
from connectors.google.requester import Resource
from connectors.policy.labels import is_system
from connectors.policy.secrets import WITHHELD
from connectors.tools import cursors, families
from connectors.tools.base import Cursor, GoogleId, Parameters, ReadTool, ZoneName
from ravi_console.core.api import Schema

MESSAGE_CHARS = 50_000
THREAD_CHARS = 200_000
THREAD_MESSAGES = 100
MaxChars = Annotated[int, Field(ge=100, le=1_000_000, description="Cut the text here")]


class Label(Schema):
    id: str
    name: str
    type: str


class LabelList(Schema):
    labels: list[Label]


def _list_labels(mailbox: VisibleMailbox, _: Parameters) -> Resource:
    rows = sorted(mailbox.labels().items(), key=lambda row: (not is_system(row[0]), row[1].casefold()))
    return {
        "labels": [{"id": i, "name": name, "type": "system" if is_system(i) else "user"} for i, name in rows]
    }


class Search(Parameters):
    q: Annotated[str, Field(max_length=query.MAX_LENGTH, description="Gmail search syntax")] = ""
    label_ids: Annotated[
        list[Annotated[str, Field(min_length=1, max_length=300)]],
        Field(max_length=50, description="Label ids or names; all must match"),
    ] = []
    max_results: Annotated[int, Field(ge=1, le=100)] = 25
    page_token: Cursor = ""
    time_zone: Annotated[ZoneName, Field(description="For dates in q")] = "UTC"

    @property
    def parsed(self) -> query.Query:
        return search_plan.with_epochs(query.parse(self.q), dates.zone(self.time_zone))

    @model_validator(mode="after")
    def _validate_query(self) -> Self:
        _ = self.parsed
        return self


class Row(Schema):
    id: str
    thread_id: str
    sender: str = Field(alias="from")
    subject: str
    date: str
    snippet: str
    unread: bool


class SearchPage(Schema):
    messages: list[Row]
    next_page_token: str | None = None
    # Given with an empty result, whether or not anything was withheld from it.
    notice: str | None = None
    untrusted: bool


def _search(mailbox: VisibleMailbox, given: Search) -> Resource:
    request = ("search page", mailbox.connection_id, given.q, given.label_ids)
    start = (
        paging.Position(*cursors.unseal(given.page_token, *request))
        if given.page_token
        else paging.Position()
    )
    rows, rest = mailbox.search(given.parsed, given.label_ids, start=start, size=given.max_results)
    more = {"nextPageToken": cursors.seal(astuple(rest), *request)} if rest else {}
    notice = {"notice": WITHHELD} if mailbox.withholds_sign_in_mail and not rows else {}
    return {"messages": rows, **more, **notice, "untrusted": True}


class Read(Parameters):
    id: GoogleId
    format: Literal["full", "metadata"] = "full"
    offset: Annotated[int, Field(ge=0, description="body.nextOffset, to read on")] = 0
    max_chars: MaxChars = MESSAGE_CHARS

    @field_validator("format", mode="before")
    @classmethod
    def _refuse_raw_format(cls, value: object) -> object:
        if value == "raw":
            raise ValueError("raw is refused, because it would expose attachments. Use full or metadata.")
        return value


class Text(Schema):
    text: str | None = None
    next_offset: int | None = None


class Attachment(Schema):
    name: str
    mime_type: str
    size: int


class Message(Schema):
    id: str
    thread_id: str
    snippet: str
    internal_date: str
    headers: dict[str, str]
    body: Text
    attachments: list[Attachment]
    untrusted: bool


def _read(mailbox: VisibleMailbox, given: Read) -> Resource:
    if given.format == "metadata":
        return mailbox.summary(given.id)
    return mailbox.message(given.id, offset=given.offset, max_chars=given.max_chars)


class ReadThread(Parameters):
    id: GoogleId
    page_token: Cursor = ""
    max_chars: MaxChars = THREAD_CHARS


class Thread(Schema):
    id: str
    messages: list[Message]
    next_page_token: str | None = None
    untrusted: bool


def _read_thread(mailbox: VisibleMailbox, given: ReadThread) -> Resource:
    request = ("thread", mailbox.connection_id, given.id)
    first = cursors.unseal(given.page_token, *request) if given.page_token else 0
    page, has_more = mailbox.thread(
        given.id,
        skip=first,
        max_messages=THREAD_MESSAGES,
        max_chars=given.max_chars,
        max_chars_each=MESSAGE_CHARS,
    )
    more = {"nextPageToken": cursors.seal(first + len(page), *request)} if has_more else {}
    return {"id": given.id, "messages": page, **more, "untrusted": True}


LIST_LABELS = ReadTool(
    id="gmail.label.list",
    title="List labels",
    family=families.READ_MAIL,
    description="List the labels that you may read.",
    scope=scopes.READ_MAIL,
    parameters=Parameters,
    result=LabelList,
    run=_list_labels,
)
SEARCH = ReadTool(
    id="gmail.message.list",
    title="Search mail",
    family=families.READ_MAIL,
    description="Search mail, newest first. A row's snippet is Gmail's preview, which may be text that the sender hid. "
    + WITHHELD,
    scope=scopes.READ_MAIL,
    parameters=Search,
    result=SearchPage,
    run=_search,
)
READ = ReadTool(
    id="gmail.message.read",
    title="Read a message",
    family=families.READ_MAIL,
    description="Read one message as plain text, with the names of its attachments.",
    scope=scopes.READ_MAIL,
    parameters=Read,
    result=Message,
    run=_read,
)
READ_THREAD = ReadTool(
    id="gmail.thread.read",
    title="Read a conversation",
    family=families.READ_MAIL,
    description="Read a conversation by its threadId, oldest message first.",
    scope=scopes.READ_MAIL,
    parameters=ReadThread,
    result=Thread,
    run=_read_thread,
)
