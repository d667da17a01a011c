"""messages.send and drafts.create, with the changes Gmail makes to what it is given."""

import re
import secrets
from datetime import UTC, datetime
from email.utils import format_datetime, formataddr, parseaddr
from typing import Any

from demo.google.account import Account
from demo.google.gmail import summary
from demo.google.headers import unfold
from demo.google.mailbox import Message, same_subject
from demo.google.mime import PARSER, Content
from demo.google.protocol import ApiError, Json, from_base64url, invalid, not_found
from demo.google.state import Call

MOST_BYTES = 35 * 1024 * 1024
MOST_RECIPIENTS = 500
QUOTED = r'"(?:[^"\\]|\\.)*"'
ADDRESS = rf'(?:[^\s<>(),;:@"\\]+|{QUOTED})@[\w-]+(?:\.[\w-]+)*'
# One recipient and the comma after it. A name with a bare comma does not fit.
RECIPIENT = re.compile(
    rf'\s*(?:(?:{QUOTED}|[^<>,;:@"])*<({ADDRESS})>|({ADDRESS})(?:\s*\([^()]*\))?)\s*(?:,|$)'
)


def send(call: Call) -> Json:
    account, resource = call.account, call.request.json()
    raw = _raw_of(resource)
    recipients = _recipients_of(raw)
    if not recipients:
        raise invalid("Recipient address required")
    to_self = not recipients.isdisjoint(_addresses_of(account))
    message = _store(account, raw, resource, ["UNREAD", "SENT", "INBOX"] if to_self else ["SENT"])
    account.sent.append(message)
    for other in call.google.accounts:
        if other is not account and not recipients.isdisjoint(_addresses_of(other)):
            # Their copy is threaded by its headers alone: `threadId` means nothing to a recipient.
            copy = _with_header(message.raw, "Bcc", None)
            other.add_message(raw=copy, labels=["UNREAD", "INBOX"], date=message.date)
    return summary(message)


def create_draft(call: Call) -> Json:
    resource = call.request.json().get("message")
    raw = _raw_of(resource)
    _recipients_of(raw)  # A draft may have no recipients, but not malformed ones.
    message = _store(call.account, raw, resource or {}, ["DRAFT"])
    message.draft_id = f"r{secrets.randbits(62)}"
    call.account.drafts.append(message)
    return {"id": message.draft_id, "message": summary(message)}


def _raw_of(resource: Any) -> bytes:
    encoded = resource.get("raw") if isinstance(resource, dict) else None
    if not encoded or not isinstance(encoded, str):
        raise invalid("'raw' RFC822 payload message string or uploading message via /upload/* URL required")
    try:
        raw = from_base64url(encoded)
    except ValueError:
        raise invalid("Invalid value at 'message.raw' (TYPE_BYTES), Base64 decoding failed") from None
    if len(raw) > MOST_BYTES:
        raise ApiError(413, "uploadTooLarge", "Request payload size exceeds the limit.")
    return raw


def _recipients_of(raw: bytes) -> set[str]:
    recipients = set()
    for name, folded in PARSER.parsebytes(raw, headersonly=True).raw_items():
        if name.lower() not in ("to", "cc", "bcc"):
            continue
        value, position = unfold(folded), 0
        if re.fullmatch(r"[^:]*:\s*;", value):  # An empty group, as in "undisclosed-recipients:;".
            continue
        while position < len(value):
            found = RECIPIENT.match(value, position)
            if not found or "=?" in (found[1] or found[2]):
                raise invalid(f"Invalid {name.title()} header")
            recipients.add((found[1] or found[2]).lower())
            position = found.end()
    if len(recipients) > MOST_RECIPIENTS:
        raise invalid("Too many recipients")
    return recipients


def _addresses_of(account: Account) -> set[str]:
    return {address.lower() for address in (account.email, *account.aliases)}


def _store(account: Account, raw: bytes, resource: Json, labels: list[str]) -> Message:
    now, content, message_id = datetime.now(UTC), Content(raw), secrets.token_hex(8)
    thread_id = message_id
    if resource.get("threadId"):
        thread = account.threads.get(str(resource["threadId"]))
        if not thread:
            raise not_found()
        if any(same_subject(each.content, content) for each in thread):
            thread_id = thread[0].thread_id
    raw = _with_header(raw, "Message-ID", f"<CA{secrets.token_urlsafe(36)}@mail.gmail.com>")
    if parseaddr(content.header("from"))[1].lower() not in _addresses_of(account):
        raw = _with_header(raw, "From", formataddr((account.name, account.email)))
    if not content.header("date"):
        raw = _with_header(raw, "Date", format_datetime(now))
    return account.add_message(raw=raw, labels=labels, thread_id=thread_id, date=now, id=message_id)


def _with_header(raw: bytes, name: str, value: str | None) -> bytes:
    """Replaces or removes one header and leaves every other byte alone."""
    gap = re.search(rb"\n\r?\n", raw)
    end = gap.start() + 1 if gap else len(raw)
    head = re.sub(rb"(?im)^%b:.*\n?(?:[ \t].*\n?)*" % name.encode(), b"", raw[:end])
    newline = "\r\n" if raw[:end].endswith(b"\r\n") else "\n"
    return (b"" if value is None else f"{name}: {value}{newline}".encode()) + head + raw[end:]
