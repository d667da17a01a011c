"""The multipart/mixed framing of batches. Split by hand: the email parser would cost more than the calls."""

import re
import secrets
from collections.abc import Iterable
from http.client import responses

from demo.google.protocol import Reply, Request, invalid

MOST_PARTS = 100
BOUNDARY = re.compile(r'multipart/mixed.*?boundary=(?:"([^"]+)"|([^\s;]+))', re.I | re.S)
BLANK_LINE = re.compile(r"\n\r?\n")
HEADER = re.compile(r"^([\w-]+):[ \t]*(.*(?:\n[ \t].*)*)", re.M)


def split(request: Request) -> list[tuple[str, Request]]:
    """Returns each part's Content-ID and request."""
    boundary = BOUNDARY.match(request.headers.get("content-type", ""))
    if not boundary:
        raise invalid("A batch must be multipart/mixed, with a boundary.")
    parts = request.body.decode("latin-1").split(f"--{boundary[1] or boundary[2]}")[1:-1]
    if not parts:
        raise invalid("A batch must contain at least one request.")
    if len(parts) > MOST_PARTS:
        raise invalid(f"Too many requests in batch. The most is {MOST_PARTS}.")
    return [_read_part(part, request.headers.get("authorization", "")) for part in parts]


def _read_part(part: str, authorization: str) -> tuple[str, Request]:
    try:
        outer, inner, *body = BLANK_LINE.split(part, maxsplit=2)
        line, _, head = inner.partition("\n")
        method, target, *_ = line.split()
    except ValueError:
        raise invalid("A part of the batch is not an HTTP request.") from None
    if not target.startswith("/"):
        target = "/" + target.split("/", 3)[-1]
    path, _, query = target.partition("?")
    # A part without its own token uses the outer request's.
    headers = {"authorization": authorization, **_headers(head)}
    request = Request(method, path, query, headers, "".join(body).rstrip("\r\n").encode("latin-1"))
    return _headers(outer).get("content-id", "").strip("<>"), request


def _headers(text: str) -> dict[str, str]:
    return {name.lower(): " ".join(value.split()) for name, value in HEADER.findall(text)}


def join(replies: Iterable[tuple[str, Reply]]) -> Reply:
    boundary = f"batch_{secrets.token_hex(12)}"
    chunks = []
    for content_id, reply in replies:
        id_line = f"Content-ID: <response-{content_id}>\r\n" if content_id else ""
        extra = "".join(f"{name}: {value}\r\n" for name, value in reply.headers.items())
        head = (
            f"--{boundary}\r\nContent-Type: application/http\r\n{id_line}\r\n"
            f"HTTP/1.1 {reply.status} {responses.get(reply.status, 'Error')}\r\n"
            f"Content-Type: {reply.content_type}\r\n{extra}Content-Length: {len(reply.body)}\r\n\r\n"
        )
        chunks += [head.encode("latin-1"), reply.body, b"\r\n"]
    chunks.append(f"--{boundary}--\r\n".encode())
    return Reply(200, b"".join(chunks), f"multipart/mixed; boundary={boundary}")
