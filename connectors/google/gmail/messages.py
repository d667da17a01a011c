"""Gmail's message resources, turned into what an agent is given."""

import math
from datetime import UTC, datetime

import structlog

from connectors.errors import MailNotFound
from connectors.google.gmail.mailbox import Mailbox
from connectors.google.gmail.own_mail import mask_account_links
from connectors.google.services import api
from connectors.google.session import Resource
from connectors.mail.reading import Body, headers_of, read_body, snippet_of
from ravi_console.core.clock import iso
from ravi_console.core.crypto import b64decode
from ravi_console.core.errors import ConsoleError

log = structlog.get_logger()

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
_MARGIN = 5000  # More than a link.


def row(message: Resource) -> Resource:
    headers = headers_of(message)
    return {
        "id": message["id"],
        "threadId": message["threadId"],
        "from": headers.get("from", ""),
        "subject": mask_account_links(headers.get("subject", "")),
        # When Gmail received it. The Date header is whatever the sender wrote.
        "date": iso(datetime.fromtimestamp(int(message.get("internalDate", 0)) // 1000, UTC)),
        "snippet": mask_account_links(snippet_of(message)),
        "unread": "UNREAD" in message.get("labelIds", ()),
    }


def _body(mailbox: Mailbox, message: Resource, enough: float) -> Body:
    def fetch_part(attachment_id: str) -> bytes:
        part = mailbox.session.read(
            api().attachments.get(userId="me", messageId=message["id"], id=attachment_id)
        )
        if part is None:
            raise MailNotFound
        return b64decode(part.get("data", ""))

    try:
        return read_body(message, fetch_part, enough=enough)
    except ConsoleError:
        raise
    except Exception:
        # Anyone can mail the account, and one message must not fail the conversation that it is in.
        log.exception("message_unreadable")
        return Body("[This message could not be read.]", ())


def summary(message: Resource) -> Resource:
    headers = headers_of(message)
    return {
        "id": message["id"],
        "threadId": message["threadId"],
        "snippet": mask_account_links(snippet_of(message)),
        "internalDate": message.get("internalDate", "0"),
        "headers": {key: mask_account_links(headers.get(name, "")) for key, name in _SHOWN_HEADERS.items()},
        "body": {},
        "attachments": [],
        "untrusted": True,
    }


def whole(mailbox: Mailbox, message: Resource, *, offset: int, limit: int) -> Resource:
    # Masked before it is cut, so that no offset can start inside a link. Masking shortens the text,
    # so in the rare mail where that uses up the margin, all of it is read.
    needed = offset + limit + _MARGIN
    for enough in (needed + _MARGIN, math.inf):
        body = _body(mailbox, message, enough)
        text = mask_account_links(body.text[:enough] if isinstance(enough, int) else body.text)
        if len(text) > needed or len(body.text) <= enough:
            break
    rest = {"nextOffset": offset + limit} if len(text) > offset + limit else {}
    return summary(message) | {
        # Google's snippet can hold text that the sender hid.
        "snippet": " ".join(text[: _SNIPPET_CHARS * 2].split())[:_SNIPPET_CHARS],
        "body": {"text": text[offset : offset + limit], **rest},
        "attachments": [{"name": a.name, "mimeType": a.mime_type, "size": a.size} for a in body.attachments],
    }
