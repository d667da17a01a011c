"""Turns Gmail's message resources into the JSON that an agent is given, masking all text from the mail."""

import math
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import chain

import structlog

from connectors.google.gmail.store import GmailStore
from connectors.google.requester import Resource
from connectors.mail.incoming import Body, every_text, headers_of, read_body, snippet_of
from connectors.policy.secrets import OPENING_CHARS, Text
from ravi_console.core.errors import ConsoleError
from ravi_console.core.text import iso

log = structlog.get_logger()

# mask(text, context) returns `text` with its sign-in secrets replaced. `context` is other text of the same mail.
Mask = Callable[[str, str], str]

ROW_HEADERS = ("From", "Subject")
_SHOWN_HEADERS = {
    "from": "from",
    "to": "to",
    "cc": "cc",
    "subject": "subject",
    "date": "date",
    "messageId": "message-id",
}
READ_HEADERS = ("From", "To", "Cc", "Subject", "Date", "Message-ID")
_SNIPPET_CHARS = 200
# How much of each part a search checks for secrets.
_SEARCHED_CHARS = 200_000
# How far past a page to read, so that masking sees a whole link, or the words that identify a code.
_MARGIN = 5000


class Message:
    """A Gmail message resource, with its headers and snippet decoded once. Nothing in it is masked yet."""

    def __init__(self, resource: Resource) -> None:
        self.resource = resource
        self.id: str = resource["id"]
        self.headers, self.snippet = headers_of(resource), snippet_of(resource)
        self.sender, self.subject = self.headers.get("from", ""), self.headers.get("subject", "")


def row_texts(message: Message) -> list[Text]:
    """Return the unmasked sender, subject and snippet, each with the context for masking it."""
    return [(message.sender, ""), (message.subject, message.snippet), (message.snippet, message.subject)]


def searched_texts(store: GmailStore, message: Message) -> tuple[list[Text], Iterator[Text]]:
    """Return the texts that Gmail's search could have matched: those that a read shows, and those it does not."""
    body = _body(store, message, _SEARCHED_CHARS)
    subject, text = message.subject, body.text[:_SEARCHED_CHARS]
    names = [
        *(message.headers.get(name, "") for name in ("from", "to", "cc")),
        *(one.name for one in body.attachments),
    ]
    shown = [(subject, text[:OPENING_CHARS]), (text, subject), *((name, "") for name in names)]
    parts = chain([message.snippet], every_text(message.resource, enough=_SEARCHED_CHARS))
    return shown, ((part[:_SEARCHED_CHARS], subject) for part in parts if part != body.text)


def row(message: Message, mask: Mask) -> Resource:
    """Return a search result: the message's ids, date and unread flag, and its masked sender, subject and snippet."""
    sender, subject, snippet = (mask(*text) for text in row_texts(message))
    return {
        "id": message.id,
        "threadId": message.resource["threadId"],
        "from": sender,
        "subject": subject,
        # When Gmail received it. The Date header is whatever the sender wrote.
        "date": iso(datetime.fromtimestamp(int(message.resource.get("internalDate", 0)) // 1000, UTC)),
        "snippet": snippet,
        "unread": "UNREAD" in message.resource.get("labelIds", ()),
    }


def _body(store: GmailStore, message: Message, enough: float) -> Body:
    """Return the unmasked body. Only the first `enough` characters are sure to be right."""
    try:
        return read_body(message.resource, partial(store.part, message.id), enough=enough)
    except ConsoleError:
        raise
    except Exception:
        # Anyone can mail the account, and one message must not fail the conversation that it is in.
        log.exception("message_unreadable")
        return Body("[This message could not be read.]", ())


def _without_text(message: Message, mask: Mask, opening: str) -> Resource:
    """Return a read's JSON with only its ids and headers filled in. `opening` is the context for the subject."""
    return {
        "id": message.id,
        "threadId": message.resource["threadId"],
        "snippet": "",
        "internalDate": message.resource.get("internalDate", "0"),
        "headers": {
            key: mask(message.headers.get(name, ""), opening if name == "subject" else "")
            for key, name in _SHOWN_HEADERS.items()
        },
        "body": {},
        "attachments": [],
        "untrusted": True,
    }


def summary(message: Message, mask: Mask) -> Resource:
    """Return the JSON of a read that has the headers and Gmail's snippet, and no body."""
    return _without_text(message, mask, message.snippet) | {"snippet": mask(message.snippet, message.subject)}


def whole(store: GmailStore, message: Message, mask: Mask, *, offset: int, limit: int) -> Resource:
    """Return the JSON of a full read, with `limit` characters of the text from `offset` on."""
    # Mask the text before cutting out the page, so that no offset can start inside a secret. The first pass reads
    # only a little past the page. If masking shortens that text too much, the second pass reads the whole body.
    needed = offset + limit + _MARGIN
    for enough in (needed + _MARGIN, math.inf):
        body = _body(store, message, enough)
        text = mask(body.text[:enough] if isinstance(enough, int) else body.text, message.subject)
        if len(text) > needed or len(body.text) <= enough:
            break
    rest = {"nextOffset": offset + limit} if len(text) > offset + limit else {}
    return _without_text(message, mask, body.text[:OPENING_CHARS]) | {
        # Google's snippet can hold text that the sender hid.
        "snippet": " ".join(text[: _SNIPPET_CHARS * 2].split())[:_SNIPPET_CHARS],
        "body": {"text": text[offset : offset + limit], **rest},
        "attachments": [
            {"name": mask(one.name, ""), "mimeType": one.mime_type, "size": one.size}
            for one in body.attachments
        ],
    }
