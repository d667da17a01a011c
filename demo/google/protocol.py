"""Requests, replies, errors and page tokens, in the shapes that Google uses."""

import base64
import hashlib
import json
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

Json = dict[str, Any]

STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    502: "UNAVAILABLE",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


@dataclass(slots=True)
class Reply:
    status: int = 200
    body: bytes = b""
    content_type: str = "application/json; charset=UTF-8"
    headers: dict[str, str] = field(default_factory=dict)


def json_reply(data: Json, status: int = 200) -> Reply:
    return Reply(status, json.dumps(data, ensure_ascii=False).encode(errors="replace"))


class ApiError(Exception):
    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status, self.reason, self.message = status, reason, message

    def reply(self) -> Reply:
        domain = "usageLimits" if self.reason.endswith("LimitExceeded") else "global"
        error = {
            "code": self.status,
            "message": self.message,
            "errors": [{"message": self.message, "domain": domain, "reason": self.reason}],
            "status": STATUS_NAMES.get(self.status, "UNKNOWN"),
        }
        return json_reply({"error": error}, self.status)


def invalid(message: str) -> ApiError:
    return ApiError(400, "invalidArgument", message)


def not_found() -> ApiError:
    return ApiError(404, "notFound", "Requested entity was not found.")


@lru_cache(maxsize=256)
def parse_query(text: str) -> Mapping[str, list[str]]:
    """Parse a query string.

    The result is cached, as the parts of a batch share one query, so do not change it.
    """
    return parse_qs(text, keep_blank_values=True)


@dataclass(slots=True)
class Request:
    method: str
    path: str
    query_string: str
    headers: dict[str, str]
    body: bytes = b""

    def __post_init__(self) -> None:
        # Google's client moves the query of a long GET into the body of a POST.
        override = self.headers.get("x-http-method-override")
        if override and self.method == "POST":
            self.method = override.upper()
            if self.method == "GET":
                moved = self.body.decode(errors="replace")
                self.query_string = "&".join(filter(None, (self.query_string, moved)))
                self.body = b""

    @property
    def query(self) -> Mapping[str, list[str]]:
        return parse_query(self.query_string)

    @property
    def form(self) -> dict[str, list[str]]:
        return parse_qs(self.body.decode(errors="replace"))

    @property
    def bearer(self) -> str:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return token if scheme.lower() == "bearer" else self.get("access_token")

    def get(self, name: str, default: str = "") -> str:
        values = self.query.get(name)
        return values[-1] if values else default

    def flag(self, name: str) -> bool:
        return self.get(name).lower() == "true"

    def page_size(self, default: int, most: int) -> int:
        text = self.get("maxResults", str(default))
        if not text.isdecimal() or len(text) > 10 or int(text) == 0:
            raise invalid("Invalid maxResults")
        return min(int(text), most)

    def json(self) -> Json:
        try:
            data = json.loads(self.body)
        except ValueError:
            data = None
        if not isinstance(data, dict):
            raise ApiError(400, "parseError", "Invalid JSON payload received.")
        return data


def to_base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode()


def from_base64url(text: str) -> bytes:
    """Decode base64url, or raise ValueError. Padding is optional, as at Google."""
    text = "".join(text.split()).rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)


Position = tuple[int, int]  # A time, and a serial number that breaks ties.
LAYOUT = struct.Struct(">qI")


def page_token(position: Position) -> str:
    """Return a token for a position, which stays valid when the page size or the list changes."""
    packed = LAYOUT.pack(*position)
    return to_base64url(hashlib.sha256(packed).digest()[:3] + packed)


def position_of(token: str) -> Position:
    """Return the position in a page token, or raise Google's error for a token that we did not make."""
    try:
        position: Position = LAYOUT.unpack(from_base64url(token)[3:])
    except (ValueError, struct.error):
        raise invalid("Invalid pageToken") from None
    if page_token(position) != token:
        raise invalid("Invalid pageToken")
    return position
