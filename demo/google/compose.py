"""Writes raw messages for tests and samples.

By hand, because `EmailMessage` takes over a millisecond a message and repairs the odd headers
that tests plant on purpose.
"""

import base64
import secrets
from collections.abc import Mapping, Sequence
from email.header import Header
from email.utils import encode_rfc2231, getaddresses

from demo.google.headers import ADDRESS_HEADERS

Attachment = tuple[str, str, bytes]  # File name, MIME type, content.


def compose(
    headers: Mapping[str, str], body: str, html: str | None, attachments: Sequence[Attachment]
) -> bytes:
    if html is None:
        content = _text_part("plain", body)
    elif body:
        content = _multipart("alternative", [_text_part("plain", body), _text_part("html", html)])
    else:
        content = _text_part("html", html)
    if attachments:
        content = _multipart("mixed", [content, *(_file_part(*each) for each in attachments)])
    lines = "".join(f"{name}: {encode_header(name, value)}\r\n" for name, value in headers.items())
    return f"{lines}MIME-Version: 1.0\r\n{content}".encode()


def encode_header(name: str, value: str) -> str:
    if value.isascii() and value.isprintable():
        return value
    if name.lower() not in ADDRESS_HEADERS:
        return _encoded_words(value)
    return ", ".join(
        f"{_encoded_words(display)} <{address}>" if display else address
        for display, address in getaddresses([value])
    )


def _encoded_words(text: str) -> str:
    if text.isprintable():
        return Header(text, "utf-8").encode(linesep="\r\n")
    # `Header` would turn line breaks and some control characters into spaces.
    chunks = (text[start : start + 11].encode() for start in range(0, len(text), 11))
    return "\r\n ".join(f"=?utf-8?b?{base64.b64encode(chunk).decode()}?=" for chunk in chunks)


def _base64_body(data: bytes) -> str:
    lines = base64.encodebytes(data).decode().replace("\n", "\r\n")
    return f"Content-Transfer-Encoding: base64\r\n\r\n{lines}"


def _text_part(subtype: str, text: str) -> str:
    return f'Content-Type: text/{subtype}; charset="UTF-8"\r\n{_base64_body(text.encode())}'


def _file_part(name: str, mime_type: str, data: bytes) -> str:
    disposition = f"attachment; filename*={encode_rfc2231(name, 'utf-8')}"
    return f"Content-Type: {mime_type}\r\nContent-Disposition: {disposition}\r\n{_base64_body(data)}"


def _multipart(subtype: str, parts: Sequence[str]) -> str:
    boundary = secrets.token_hex(12)
    inner = "".join(f"--{boundary}\r\n{part}\r\n" for part in parts)
    return f'Content-Type: multipart/{subtype}; boundary="{boundary}"\r\n\r\n{inner}--{boundary}--\r\n'
