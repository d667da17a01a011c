"""Reads Gmail's message resources (format=full or metadata). A broken message never makes reading fail."""

import html
import re
from collections.abc import Mapping
from typing import Any

from connectors.mail.addresses import Address, header_addresses
from connectors.mail.charsets import decode_words
from connectors.mail.limits import MAX_HEADER_CHARS, MAX_MESSAGE_ID_CHARS, MAX_REFERENCES
from connectors.mail.mime import Attachment, Body, mapping, raw_headers, read_body
from connectors.mail.text import clean_line

__all__ = [
    "Attachment",
    "Body",
    "headers_of",
    "read_body",
    "reply_references",
    "reply_targets",
    "snippet_of",
]

_MESSAGE_ID = re.compile(r"<[!-;=?A-~]++@[!-;=?-~]++>")
_MAX_SNIPPET_CHARS = 2_000


def headers_of(message: Mapping[str, Any]) -> dict[str, str]:
    """The first value of each header, by lower-case name, fit to show."""
    return {
        clean_line(name): clean_line(decode_words(value[:MAX_HEADER_CHARS]))
        for name, value in _headers(message).items()
    }


def snippet_of(message: Mapping[str, Any]) -> str:
    """Gmail's preview. Gmail makes it, so it can hold text that the body hides."""
    snippet = message.get("snippet")
    if not isinstance(snippet, str):
        return ""
    return " ".join(clean_line(html.unescape(snippet[:_MAX_SNIPPET_CHARS])).split())


def reply_targets(message: Mapping[str, Any]) -> list[Address]:
    """Everyone in Reply-To, else the sender. An unusable Reply-To never falls back to From."""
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
    """In-Reply-To and References for a reply to this message (RFC 5322, section 3.6.4)."""
    headers = _headers(message)
    own = headers.get("message-id", "").strip()
    parent = _message_ids(own if "<" in own else f"<{own}>")[:1]
    earlier = _message_ids(headers.get("references", "")) or _message_ids(headers.get("in-reply-to", ""))[:1]
    references = [*(found for found in dict.fromkeys(earlier) if found not in parent), *parent]
    if len(references) > MAX_REFERENCES:  # Mail programs thread by the first and the latest.
        references = [references[0], *references[1 - MAX_REFERENCES :]]
    return (parent[0] if parent else None), tuple(references)


def _headers(message: Mapping[str, Any]) -> dict[str, str]:
    return raw_headers(mapping(message.get("payload")))


def _message_ids(value: str) -> list[str]:
    return [found for found in _MESSAGE_ID.findall(value) if len(found) <= MAX_MESSAGE_ID_CHARS]
