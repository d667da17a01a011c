"""Builds the bytes of an outgoing mail.

The headers are written here because `EmailMessage` decodes whatever looks like an encoded word, so it would
send something other than what was approved, and because it costs many times more.
"""

import base64
import re
import secrets
from dataclasses import dataclass
from email.utils import formatdate

from connectors.mail.addresses import Address, check_name, quote_name
from connectors.mail.limits import (
    MAX_BODY_CHARS,
    MAX_MESSAGE_ID_CHARS,
    MAX_RECIPIENTS,
    MAX_SUBJECT_CHARS,
)
from connectors.mail.text import clean_line, quoted

MARKER_HEADER = "X-Ravi-Send"

_MAX_LINE = 900  # RFC 5322 allows 998, including the header's name.
_WORD_BYTES = 39  # Keeps a subject's lines within the 76 columns of RFC 2047.
_NAME_WORD_BYTES = 420  # Some readers put a space between the words of a name, so it stays whole if it can.
_BREAK_OR_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")
_MESSAGE_ID = re.compile(r"<[!-;=?-~]+>")
_EMAIL = re.compile(r"[A-Za-z0-9#$&'*+/=?^_`{|}~.-]+@[A-Za-z0-9.-]+")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9]+(?: [A-Za-z0-9]+)*")
_MARKER = re.compile(r"[!-~]{1,200}")


@dataclass(frozen=True, slots=True)
class Outgoing:
    """The recipients, content and threading headers of a mail to send or save as a draft."""

    to: tuple[Address, ...]
    cc: tuple[Address, ...]
    bcc: tuple[Address, ...]
    subject: str
    body: str
    html: str | None = None
    in_reply_to: str | None = None
    references: tuple[str, ...] = ()


def check_subject(text: str) -> str:
    """Return a subject unchanged, or raise ValueError if it is too long or has a control character."""
    if len(text) > MAX_SUBJECT_CHARS:
        raise ValueError(f"The subject has {len(text):,} characters, and the limit is {MAX_SUBJECT_CHARS:,}.")
    if _BREAK_OR_CONTROL.search(text):
        raise ValueError(f"The subject cannot have a line break or a control character: {quoted(text)}.")
    return text


def check_body(text: str) -> str:
    """Return a body with line feeds for line breaks, or raise ValueError if it is too long or is not text."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MAX_BODY_CHARS:
        raise ValueError(f"The body has {len(text):,} characters, and the limit is {MAX_BODY_CHARS:,}.")
    if found := _NOT_TEXT.search(text):
        raise ValueError(f"The body is not valid text: character {found.end():,} is {quoted(found[0])}.")
    return text


def parse_message_id(text: str) -> str:
    """Validate one Message-ID, and return it in angle brackets."""
    bare = text.strip(" ")
    message_id = bare if bare.startswith("<") else f"<{bare}>"
    if len(message_id) > MAX_MESSAGE_ID_CHARS:
        raise ValueError(f"The Message-ID {quoted(text)} is longer than {MAX_MESSAGE_ID_CHARS} characters.")
    if not _MESSAGE_ID.fullmatch(message_id) or "@" not in message_id:
        raise ValueError(
            f"{quoted(text)} is not a Message-ID. Give the Message-ID header of the mail, such as "
            "<abc@mail.example.com>, not Gmail's id for it."
        )
    return message_id


def reply_subject(subject: str) -> str:
    """Return the subject for a reply to a received mail. It always passes `check_subject`."""
    subject = clean_line(subject)
    if subject[:3].lower() != "re:":
        subject = f"Re: {subject}"
    return subject[:MAX_SUBJECT_CHARS].rstrip()


def build_raw(mail: Outgoing, *, sender: Address, marker: str) -> bytes:
    """Return the bytes of the whole mail, with `marker` in the header by which it can be found again.

    Each field is checked again, so that none can add a header or a recipient.
    """
    count = len(mail.to) + len(mail.cc) + len(mail.bcc)
    if count > MAX_RECIPIENTS:
        raise ValueError(f"The mail has {count:,} recipients, and the limit is {MAX_RECIPIENTS}.")
    if not _MARKER.fullmatch(marker):
        raise ValueError(f"The marker {quoted(marker)} must be printable ASCII with no spaces.")
    headers = [f"From: {_mailbox(sender)}"]
    for name, addresses in (("To", mail.to), ("Cc", mail.cc), ("Bcc", mail.bcc)):
        if addresses:
            headers.append(f"{name}: " + ",\r\n ".join(map(_mailbox, addresses)))
    headers += [f"Subject: {_subject(mail.subject)}", f"Date: {formatdate(usegmt=True)}"]
    references = [parse_message_id(reference) for reference in mail.references]
    if mail.in_reply_to:
        parent = parse_message_id(mail.in_reply_to)
        headers.append(f"In-Reply-To: {parent}")
        references = references or [parent]
    if references:
        headers.append("References: " + "\r\n ".join(references))
    headers += [f"{MARKER_HEADER}: {marker}", "MIME-Version: 1.0", _content(mail)]
    return "\r\n".join(headers).encode("ascii")


def _mailbox(address: Address) -> str:
    """Write a name and address as a header needs them."""
    if not _EMAIL.fullmatch(address.email) or "=?" in address.email:
        raise ValueError(f"{quoted(address.email)} is not a valid email address.")
    name = check_name(address.name)
    if not name:
        return address.email
    if not name.isascii() or "=?" in name:
        name = _encoded_words(name, _NAME_WORD_BYTES)
    elif not _PLAIN_NAME.fullmatch(name):
        name = quote_name(name)
    return f"{name} <{address.email}>"


def _subject(text: str) -> str:
    """Write a subject as a header needs it, encoded unless it is plain ASCII."""
    check_subject(text)
    if text.isascii() and "=?" not in text and text == text.strip() and len(text) <= _MAX_LINE:
        return text
    return _encoded_words(text, _WORD_BYTES)


def _encoded_words(text: str, size: int) -> str:
    """Write text as RFC 2047 encoded words of at most `size` bytes each."""
    data = text.encode()
    words = []
    start = 0
    while start < len(data):
        end = start + size
        while end < len(data) and data[end] & 0xC0 == 0x80:  # A word holds whole characters only.
            end -= 1
        words.append(f"=?utf-8?b?{base64.b64encode(data[start:end]).decode()}?=")
        start = end
    return "\r\n ".join(words)


def _content(mail: Outgoing) -> str:
    """Write the content headers and the body: plain text alone, or with its HTML alternative."""
    plain = _text_part("plain", mail.body)
    if mail.html is None:
        return plain
    boundary = f"=_{secrets.token_hex(16)}"
    return (
        f'Content-Type: multipart/alternative;\r\n boundary="{boundary}"\r\n\r\n'
        f"--{boundary}\r\n{plain}\r\n--{boundary}\r\n{_text_part('html', mail.html)}\r\n--{boundary}--\r\n"
    )


def _text_part(subtype: str, text: str) -> str:
    """Write one text part with its headers, in base64 unless it is short lines of ASCII."""
    lines = check_body(text).split("\n")
    content = "\r\n".join(lines)
    encoding = "7bit"
    if not (text.isascii() and all(len(line) <= _MAX_LINE and line.isprintable() for line in lines)):
        encoding = "base64"
        content = base64.encodebytes(content.encode()).decode().replace("\n", "\r\n")
    return (
        f"Content-Type: text/{subtype}; charset=utf-8\r\n"
        f"Content-Transfer-Encoding: {encoding}\r\n\r\n{content}"
    )
