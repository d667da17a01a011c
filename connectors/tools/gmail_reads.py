from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from connectors import cursors, dates
from connectors.errors import MailNotFound
from connectors.google import scopes
from connectors.google.gmail import messages, query, search, search_plan
from connectors.google.gmail.mailbox import Mailbox
from connectors.google.services import api
from connectors.google.session import Resource
from connectors.policy.labels import is_system
from connectors.tools import families
from connectors.tools.base import Cursor, GoogleId, Parameters, ReadTool, ZoneName
from ravi_console.core.api import Shape

MESSAGE_CHARS = 50_000
THREAD_CHARS = 200_000
THREAD_MESSAGES = 100
MaxChars = Annotated[int, Field(ge=100, le=1_000_000, description="Cut the text here")]


class Label(Shape):
    id: str
    name: str
    type: str


class LabelList(Shape):
    labels: list[Label]


def _list_labels(mailbox: Mailbox, _: Parameters) -> Resource:
    mailbox.fresh_labels()
    rows = sorted(
        mailbox.sight.visible_labels().items(), key=lambda row: (not is_system(row[0]), row[1].casefold())
    )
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
    def _can_be_parsed(self) -> Self:
        _ = self.parsed
        return self


class Row(Shape):
    id: str
    thread_id: str
    sender: str = Field(alias="from")
    subject: str
    date: str
    snippet: str
    unread: bool


class SearchPage(Shape):
    messages: list[Row]
    next_page_token: str | None = None
    untrusted: bool


def _search(mailbox: Mailbox, given: Search) -> Resource:
    request = ("search", mailbox.session.connection_id, given.q, given.label_ids)
    start = (
        search.Position(*cursors.unseal(given.page_token, *request))
        if given.page_token
        else search.Position()
    )
    rows, rest = search.search(
        mailbox,
        given.parsed,
        given.label_ids,
        start=start,
        size=given.max_results,
        headers=messages.ROW_HEADERS,
    )
    more = {"nextPageToken": cursors.seal([rest.token, rest.carried], *request)} if rest else {}
    return {"messages": [messages.row(message) for message in rows], **more, "untrusted": True}


class Read(Parameters):
    id: GoogleId
    format: Literal["full", "metadata"] = "full"
    offset: Annotated[int, Field(ge=0, description="body.nextOffset, to read on")] = 0
    max_chars: MaxChars = MESSAGE_CHARS

    @field_validator("format", mode="before")
    @classmethod
    def _never_raw(cls, value: object) -> object:
        if value == "raw":
            raise ValueError("raw is refused, because it would expose attachments. Use full or metadata.")
        return value


class Text(Shape):
    text: str | None = None
    next_offset: int | None = None


class Attachment(Shape):
    name: str
    mime_type: str
    size: int


class Message(Shape):
    id: str
    thread_id: str
    snippet: str
    internal_date: str
    headers: dict[str, str]
    body: Text
    attachments: list[Attachment]
    untrusted: bool


def _read(mailbox: Mailbox, given: Read) -> Resource:
    full = given.format == "full"
    request = api().messages.get(userId="me", id=given.id, format="full") if full else None
    [message] = mailbox.fetch([request or search.metadata(given.id, messages.READ_HEADERS)])
    if not message or not mailbox.shows(message):
        raise MailNotFound
    return (
        messages.whole(mailbox, message, offset=given.offset, limit=given.max_chars)
        if full
        else messages.summary(message)
    )


class ReadThread(Parameters):
    id: GoogleId
    page_token: Cursor = ""
    max_chars: MaxChars = THREAD_CHARS


class Thread(Shape):
    id: str
    messages: list[Message]
    next_page_token: str | None = None
    untrusted: bool


def _read_thread(mailbox: Mailbox, given: ReadThread) -> Resource:
    request = ("thread", mailbox.session.connection_id, given.id)
    first = cursors.unseal(given.page_token, *request) if given.page_token else 0
    [thread] = mailbox.fetch([api().threads.get(userId="me", id=given.id, format="full")])
    visible = [message for message in (thread or {}).get("messages", []) if mailbox.shows(message)]
    if not visible:
        raise MailNotFound
    page: list[Resource] = []
    room = given.max_chars
    for message in visible[first : first + THREAD_MESSAGES]:
        read = messages.whole(mailbox, message, offset=0, limit=min(MESSAGE_CHARS, given.max_chars))
        room -= len(read["body"]["text"])
        if room < 0:
            break
        page.append(read)
    following = first + len(page)
    more = {"nextPageToken": cursors.seal(following, *request)} if following < len(visible) else {}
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
    description="Search mail, newest first. A row's snippet is Gmail's preview, which may be text that the sender hid.",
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
