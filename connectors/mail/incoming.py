"""Reads received mail from Gmail's message resources: its headers, text and attachments, and whom a reply goes to.

A broken message never makes reading fail.
"""

import base64
import html
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from email.message import Message
from email.utils import unquote
from itertools import islice
from typing import Any

from connectors.mail import limits
from connectors.mail.addresses import Address, header_addresses
from connectors.mail.html.document import Budget
from connectors.mail.html.to_text import html_to_text, not_read
from connectors.mail.text import clean_line, clean_text, decode_inline, decode_original, decode_words

Part = Mapping[str, Any]

_MAX_PARAMETER_CHARS = 4_000  # The standard library's parameter parser is quadratic.
_MAX_NAME_CHARS = 500
_CHARSET_ONLY = re.compile(r'[\w/.+-]*+(?:;\s*+charset="?([\w.:-]++)"?)?;?', re.IGNORECASE)
_META_CHARSET = re.compile(rb"""<meta[^>]{0,200}?charset=["']?([\w.:-]+)""", re.IGNORECASE)
_REPORTS = ("message/delivery-status", "message/disposition-notification")
_BODY_TYPES = ("text/plain", "text/html", *_REPORTS)


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    mime_type: str
    size: int


@dataclass(frozen=True, slots=True)
class Body:
    text: str
    attachments: tuple[Attachment, ...]


def read_body(message: Mapping[str, Any], fetch: Callable[[str], bytes], *, enough: float = math.inf) -> Body:
    """Return the text that the recipient sees, and the attachments.

    `fetch` downloads a body that Gmail did not inline. Only the first `enough` characters are sure to be right,
    because HTML beyond them is not worked through.
    """
    reader = _Reader(fetch, enough)
    texts = [reader.text(part) for part in reader.body_parts(_as_dict(message.get("payload")), 0)]
    text = "\n\n".join(filter(None, [*texts, *map(not_read, reader.skipped)]))
    return Body(text, tuple(reader.attachments))


def every_text(message: Mapping[str, Any], *, enough: float) -> Iterator[str]:
    """Yield the text of each part that came with the message, whether or not its recipient is shown it.

    That includes the plain twin of an HTML body, and the subject and body of an attached message.
    """
    reader = _Reader(lambda attachment_id: b"", enough)
    parts = [_as_dict(message.get("payload"))]
    for part in islice(parts, limits.MAX_MIME_PARTS):
        children = part.get("parts")
        parts += map(_as_dict, children if isinstance(children, list) else ())
        subject = decode_words(_raw_headers(part).get("subject", "")[: limits.MAX_HEADER_CHARS])
        is_text = _mime_type(part).startswith("text/") and _has_content(part)
        yield from filter(None, [subject, reader.text(part) if is_text else ""])


def _raw_headers(part: Part) -> dict[str, str]:
    """Return the first value of each of a part's headers, undecoded, by lower-case name."""
    headers: dict[str, str] = {}
    listed = part.get("headers")
    for header in listed if isinstance(listed, list) else ():
        if isinstance(header, dict):
            name, value = header.get("name"), header.get("value")
            if isinstance(name, str) and isinstance(value, str):
                headers.setdefault(name.lower(), value)
    return headers


def _as_dict(value: object) -> Part:
    """Return the value if it is a dict, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


class _Reader:
    """Walks one message's MIME parts within the limits, and collects its attachments and what was skipped."""

    def __init__(self, fetch: Callable[[str], bytes], enough: float) -> None:
        self._enough = enough
        self.attachments: list[Attachment] = []
        self.skipped: dict[str, None] = {}  # The reasons, each once and in order.
        self._fetch = fetch
        self._budget: Budget | None = None
        self._parts = self._fetches = self._bytes = 0

    def body_parts(self, part: Part, depth: int) -> list[Part]:
        """Return the parts that make up the text, in order, and note the attachments on the way."""
        self._parts += 1
        kind = _mime_type(part)
        if not kind.startswith("multipart/"):
            return self._leaf(part, kind, depth)
        if depth >= limits.MAX_MIME_DEPTH:
            self.skipped[f"its parts nest more than {limits.MAX_MIME_DEPTH} levels deep"] = None
            return []
        listed = part.get("parts")
        children = [_as_dict(child) for child in listed] if isinstance(listed, list) else []
        if not children and _has_content(part):
            # The boundary is broken. What is left is raw MIME, hidden HTML and attachments included.
            self.skipped["its structure is broken"] = None
        root = _related_root(part, children) if kind == "multipart/related" else None
        found: list[list[Part]] = []
        for child in children:
            if self._parts >= limits.MAX_MIME_PARTS:
                self.skipped[f"it has more than {limits.MAX_MIME_PARTS:,} parts"] = None
                return [] if kind == "multipart/alternative" else [p for parts in found for p in parts]
            parts = self.body_parts(child, depth + 1)
            if parts and (root is None or child is root):
                found.append(parts)
        if kind == "multipart/alternative" and found:
            # Mail programs show the HTML, and the plain twin may say something else altogether.
            rich = [parts for parts in found if any(_mime_type(p) == "text/html" for p in parts)]
            return (rich or found)[-1]
        return [p for parts in found for p in parts]

    def text(self, part: Part) -> str:
        """Decode one part into plain text. HTML loses whatever a person would not see."""
        if (content := self._content(part)) is None:
            return ""
        data, is_original = content
        parameters = _parameters(_raw_headers(part).get("content-type", ""))
        charset = parameters.get("charset", "")
        is_html = _mime_type(part) == "text/html"
        if is_html and not charset and (found := _META_CHARSET.search(data, 0, 2048)):
            charset = found[1].decode()
        text = decode_original(data, charset) if is_original else decode_inline(data, charset)
        if is_html:
            self._budget = self._budget or Budget()
            return html_to_text(text.removeprefix("\ufeff"), self._budget, enough=self._enough)
        text = clean_text(text)
        if parameters.get("format", "").lower() == "flowed":
            text = _unflow(text, parameters.get("delsp", "").lower() == "yes")
        return text.lstrip("\n").rstrip()

    def _leaf(self, part: Part, kind: str, depth: int) -> list[Part]:
        """Return a childless part in a list if it is body text. If it is an attachment, note it instead."""
        headers = _raw_headers(part)
        disposition = headers.get("content-disposition", "").partition(";")[0].strip().lower()
        name = _file_name(part, headers)
        is_whole_message = depth == 0 and disposition == "inline"
        if kind in _BODY_TYPES and disposition != "attachment" and (not name or is_whole_message):
            return [part] if _has_content(part) else []
        # An invitation's unnamed calendar twin, and the like, are neither body nor attachment.
        if name or disposition == "attachment" or depth == 0 or not kind.startswith("text/"):
            size = _as_dict(part.get("body")).get("size")
            name = name or ("message.eml" if kind == "message/rfc822" else "unnamed")
            self.attachments.append(Attachment(name, kind, size if isinstance(size, int) else 0))
        return []

    def _content(self, part: Part) -> tuple[bytes, bool] | None:
        """Return a part's bytes and whether they are still in the sender's charset, or None if it is skipped."""
        body = _as_dict(part.get("body"))
        encoded, size = body.get("data"), body.get("size")
        inline = isinstance(encoded, str) and bool(encoded)
        expected = len(str(encoded)) * 3 // 4 if inline else size if isinstance(size, int) else 0
        if self._bytes + expected > limits.MAX_INCOMING_BYTES:
            self.skipped[f"its text is larger than {limits.MAX_INCOMING_BYTES:,} bytes"] = None
            return None
        if inline:
            try:
                data = base64.urlsafe_b64decode(f"{encoded}==")
            except ValueError:
                self.skipped["its encoding is broken"] = None
                return None
        elif self._fetches >= limits.MAX_BODY_FETCHES:
            self.skipped[f"it has more than {limits.MAX_BODY_FETCHES} large text parts"] = None
            return None
        else:
            self._fetches += 1
            data = self._fetch(body["attachmentId"])
        self._bytes += len(data)
        return data, not inline


def _mime_type(part: Part) -> str:
    kind = part.get("mimeType")
    kind = clean_line(kind[:200]).partition(";")[0].strip().lower() if isinstance(kind, str) else ""
    return kind if "/" in kind else "multipart/mixed" if part.get("parts") else "text/plain"


def _has_content(part: Part) -> bool:
    body = _as_dict(part.get("body"))
    return any(isinstance(value, str) and value for value in (body.get("data"), body.get("attachmentId")))


def _related_root(part: Part, children: list[Part]) -> Part | None:
    """Return the one child of a multipart/related part that is shown. The others are only resources for it."""
    start = _parameters(_raw_headers(part).get("content-type", "")).get("start", "").strip("<> ")
    shown = [c for c in children if _mime_type(c).startswith(("text/plain", "text/html", "multipart/"))]
    named = [c for c in shown if start and _raw_headers(c).get("content-id", "").strip("<> ") == start]
    return next(iter(named or shown), None)


def _parameters(header: str) -> dict[str, str]:
    """Parse the parameters of a Content-Type or Content-Disposition header, such as charset and filename."""
    if found := _CHARSET_ONLY.fullmatch(header):
        return {"charset": found[1] or ""}
    message = Message()
    message["Content-Type"] = clean_line(header[:_MAX_PARAMETER_CHARS])
    try:
        pairs: list[tuple[str, Any]] = message.get_params([])
    except (TypeError, ValueError):  # RFC 2231 sections that cannot be put in order.
        return {}
    parameters: dict[str, str] = {}
    for name, value in pairs[1:]:
        if isinstance(value, tuple):
            data = unquote(value[2]).encode("latin-1", "replace")
            parameters[name.lower()] = decode_original(data, value[0] or "")
        else:
            parameters.setdefault(name.lower(), value)
    return parameters


def _file_name(part: Part, headers: dict[str, str]) -> str:
    name = part.get("filename")
    if not (isinstance(name, str) and name):
        name = _parameters(headers.get("content-disposition", "")).get("filename")
        name = name or _parameters(headers.get("content-type", "")).get("name", "")
    return clean_line(decode_words(name[:_MAX_PARAMETER_CHARS]))[:_MAX_NAME_CHARS]


def _unflow(text: str, delete_space: bool) -> str:
    """Join the soft line breaks of format=flowed (RFC 3676)."""
    pieces: list[str] = []
    flowing_at: int | None = None  # The quote depth of a paragraph that is still open.
    for line in text.split("\n"):
        content = line.lstrip(">")
        depth = len(line) - len(content)
        content = content.removeprefix(" ")
        is_signature = content == "-- "
        if flowing_at != depth or is_signature:
            pieces.append("\n" + ">" * depth + (" " if depth and content else ""))
        flowing_at = depth if content.endswith(" ") and not is_signature else None
        pieces.append(content[:-1] if delete_space and flowing_at is not None else content)
    return "".join(pieces)


_MESSAGE_ID = re.compile(r"<[!-;=?A-~]++@[!-;=?-~]++>")
_MAX_SNIPPET_CHARS = 2_000


def headers_of(message: Mapping[str, Any]) -> dict[str, str]:
    """Return the first value of each header, decoded and cleaned, by lower-case name."""
    return {
        clean_line(name): clean_line(decode_words(value[: limits.MAX_HEADER_CHARS]))
        for name, value in _headers(message).items()
    }


def snippet_of(message: Mapping[str, Any]) -> str:
    """Return Gmail's preview of the message, cleaned. Gmail makes it, so it can hold text that the body hides."""
    snippet = message.get("snippet")
    if not isinstance(snippet, str):
        return ""
    return " ".join(clean_line(html.unescape(snippet[:_MAX_SNIPPET_CHARS])).split())


def reply_targets(message: Mapping[str, Any]) -> list[Address]:
    """Return whom a reply goes to: everyone in Reply-To, or else the sender.

    An unusable Reply-To raises ValueError, and never falls back to From.
    """
    headers = _headers(message)
    name = "Reply-To" if headers.get("reply-to", "").strip() else "From"
    try:
        addresses = header_addresses(headers.get(name.lower(), ""))
    except ValueError as error:
        raise ValueError(f"The message's {name} header cannot be used for a reply. {error}") from None
    if not addresses:
        raise ValueError(f"The message has no address to reply to in its {name} header.")
    if name == "From" and len(addresses) > 1:
        # Once decoded, the name "boss@example.com, Boss" cannot be told from a second sender.
        raise ValueError("The message's From header has several addresses, so its sender is unclear.")
    unique: dict[str, Address] = {}
    for address in addresses:
        unique.setdefault(address.key, address)
    return list(unique.values())


def reply_references(message: Mapping[str, Any]) -> tuple[str | None, tuple[str, ...]]:
    """Return In-Reply-To and References for a reply to this message (RFC 5322, section 3.6.4)."""
    headers = _headers(message)
    own = headers.get("message-id", "").strip()
    parent = _message_ids(own if "<" in own else f"<{own}>")[:1]
    earlier = _message_ids(headers.get("references", "")) or _message_ids(headers.get("in-reply-to", ""))[:1]
    references = [*(found for found in dict.fromkeys(earlier) if found not in parent), *parent]
    if len(references) > limits.MAX_REFERENCES:  # Mail programs thread by the first and the latest.
        references = [references[0], *references[1 - limits.MAX_REFERENCES :]]
    return (parent[0] if parent else None), tuple(references)


def _headers(message: Mapping[str, Any]) -> dict[str, str]:
    return _raw_headers(_as_dict(message.get("payload")))


def _message_ids(value: str) -> list[str]:
    return [found for found in _MESSAGE_ID.findall(value) if len(found) <= limits.MAX_MESSAGE_ID_CHARS]
