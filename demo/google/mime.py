"""A raw message taken apart once, into what Gmail's formats and search need."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.errors import MessageError
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32

from demo.google.headers import decode_header, decode_text, unfold
from demo.google.protocol import Json, to_base64url

SNIPPET_LENGTH = 200
# Text hidden with CSS is left in: Gmail's snippets show it too.
MARKUP = re.compile(r"<!--.*?(?:-->|\Z)|<(style|script|title)\b.*?(?:</\1\s*>|\Z)|<[^<>]*>", re.S | re.I)
# Chinese and Japanese have no spaces, so each character counts as a word.
SEARCH_WORD = re.compile(r"[^\W\u3040-\u9fff]+|[\u3040-\u9fff]")


class _Verbatim(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        return unfold(value)


PARSER = BytesParser(policy=_Verbatim(linesep="\r\n", max_line_length=None))


def words_of(text: str) -> str:
    """Return the text's words with a space around each, so that `in` matches whole words and phrases."""
    return f" {' '.join(SEARCH_WORD.findall(text.casefold()))} "


@dataclass(slots=True)
class Part:
    id: str
    mime_type: str
    filename: str
    headers: list[tuple[str, str]]
    original: bytes = b""  # Transfer-decoded, still in the sender's charset.
    text: str | None = None
    parts: list["Part"] = field(default_factory=list)

    @property
    def attachment_id(self) -> str:
        return "ANGjdJ" + to_base64url(f"part:{self.id}".encode()).rstrip("=")

    def walk(self) -> Iterator["Part"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def payload(self, large_body_bytes: int) -> Json:
        body: Json = {"size": len(self.original)}
        if self.text is not None and 0 < len(self.original) <= large_body_bytes:
            converted = self.text.encode(errors="replace")
            body = {"size": len(converted), "data": to_base64url(converted)}
        elif self.original or self.filename:
            body["attachmentId"] = self.attachment_id
        payload = {
            "partId": self.id,
            "mimeType": self.mime_type,
            "filename": self.filename,
            "headers": [{"name": name, "value": value} for name, value in self.headers],
            "body": body,
        }
        if self.parts:
            return {**payload, "parts": [part.payload(large_body_bytes) for part in self.parts]}
        return payload


class Content:
    def __init__(self, raw: bytes) -> None:
        try:
            self.root = _part_of(PARSER.parsebytes(raw), "")
        except RecursionError:  # Absurd nesting: serve the headers and no parts.
            self.root = _part_of(PARSER.parsebytes(raw, headersonly=True), "")
        parts = list(self.root.walk())
        self.filenames = [part.filename for part in parts if part.filename]
        texts = [(part.mime_type, _readable(part)) for part in parts if part.text]
        self.text = texts[0][1] if texts else ""
        # The preview comes from the HTML when there is some, as that is what Gmail displays.
        preview = next((text for kind, text in texts if kind == "text/html"), self.text)
        preview = " ".join(preview.split(maxsplit=SNIPPET_LENGTH)[:SNIPPET_LENGTH])[:SNIPPET_LENGTH]
        self.snippet = html.escape(preview).replace("&#x27;", "&#39;")
        self.words = {name: words_of(self.header(name)) for name in ("from", "to", "cc", "bcc", "subject")}
        bodies = [words_of(text) for text in (*self.filenames, *(text for _, text in texts))]
        self.all_words = "".join((*self.words.values(), *bodies))

    def header(self, name: str) -> str:
        name = name.lower()
        return ", ".join([value for key, value in self.root.headers if key.lower() == name])


def _readable(part: Part) -> str:
    text = part.text or ""
    return html.unescape(MARKUP.sub(" ", text)) if part.mime_type == "text/html" else text


def _part_of(source: Message, part_id: str) -> Part:
    headers = [(name, decode_header(name, value)) for name, value in source.raw_items()]
    part = Part(part_id, source.get_content_type(), _filename_of(source), headers)
    if source.is_multipart():
        children = [child for child in source.get_payload() if isinstance(child, Message)]
        prefix = f"{part_id}." if part_id else ""
        part.parts = [_part_of(child, f"{prefix}{index}") for index, child in enumerate(children)]
        if part.filename and part.mime_type == "message/rfc822" and children:
            try:
                part.original = children[0].as_bytes()
            except (MessageError, ValueError):  # Too broken to write out; its parts are still served.
                part.original = b""
        return part
    data = source.get_payload(decode=True)
    part.original = data if isinstance(data, bytes) else b""
    if part.mime_type.startswith("text/") and not part.filename:
        part.text = decode_text(part.original, source.get_content_charset())
    return part


def _filename_of(source: Message) -> str:
    try:
        return decode_header("filename", source.get_filename(""))
    except (TypeError, ValueError):  # The standard library trips over some malformed RFC 2231 names.
        return "noname"
