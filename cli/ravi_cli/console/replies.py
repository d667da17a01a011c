"""Turns an HTTP reply into data or a `CliError`.

The Console describes its own errors, so no codes are listed here.
"""

import json
import math
from typing import Any

from ravi_cli.errors import CliError, Json, ReplyLost

_CHAT_FIELDS = ("chatLine", "chatLinePt", "replyTo")
_CONSOLE_STATUSES = {
    401: "AUTH_REQUIRED",
    403: "ORG_ACCESS_DENIED",
    **dict.fromkeys((408, 409, 425), "AUTH_PENDING"),
    429: "RATE_LIMITED",
}
_LINK_STATUSES = {401: "AUTH_EXPIRED", 403: "PROJECT_ACCESS_DENIED", 429: "RATE_LIMITED"}
CHECK_ADDRESS = "Check that the Console is running and that this is its address."


def read_reply(*, origin: str, is_link: bool, status: int, body: bytes, retry_after: str | None) -> Json:
    """Return a successful reply's JSON object, or raise the error that the reply describes.

    `is_link` is true for the /cli/* routes, where a bare 401 or 403 has another meaning.
    """
    try:
        data = json.loads(body) if body or status != 204 else {}
    except (ValueError, RecursionError):
        data = None
    if 200 <= status < 300 and isinstance(data, dict):
        return data
    error = _described_error(data, status) or _error_for_status(origin, is_link, status)
    error.retry_after = _seconds(retry_after) or error.retry_after
    raise error


def required(data: Json, key: str, kind: type = str) -> Any:
    """Return a field of the Console's reply, or raise if it is missing, empty or not of type `kind`."""
    value = data.get(key)
    if not isinstance(value, kind) or value == "":
        raise CliError("SERVER_UNAVAILABLE", f"The Console's reply has no valid `{key}`.", CHECK_ADDRESS)
    return value


def _described_error(data: object, status: int) -> CliError | None:
    """Return the error that the Console described in the reply's body, or None if the body is not one of its
    errors.
    """
    if not isinstance(data, dict):
        return None
    # Console routes nest the description; /cli/* routes keep it beside a lower-case name.
    fields = data["error"] if isinstance(data.get("error"), dict) else data
    code, message = _field_of_type(fields, "code", str), _field_of_type(fields, "message", str)
    if "error" not in data or not code or not message:
        return None
    exit_code = _field_of_type(fields, "exitCode", int)
    chat = {key: fields[key] for key in _CHAT_FIELDS if fields.get(key)}
    details = _field_of_type(fields, "details", dict) or {}
    conflict = {"conflict": details["reason"]} if code == "CONFLICT" and "reason" in details else {}
    return CliError(
        "AUTH_EXPIRED" if data["error"] == "connector_unauthorized" else code.upper(),
        message,
        _field_of_type(fields, "suggestedAction", str),
        exit_code=exit_code if exit_code in range(1, 126) else None,
        retryable=_field_of_type(fields, "retryable", bool),
        status=status,
        details=chat | details | conflict,
        retry_after=_seconds(fields.get("retry_after")),
        described=True,
    )


def _error_for_status(origin: str, is_link: bool, status: int) -> CliError:
    """Guess an error from the HTTP status alone, for a reply that probably came from a proxy or another server."""
    message = f"{origin} answered with HTTP {status}, but not as a Ravi Console does."
    if status < 300 or status >= 500:  # A gateway may have passed the request on before it gave up.
        return ReplyLost("SERVER_UNAVAILABLE", message, CHECK_ADDRESS, status=status)
    if status < 400:
        message = f"{origin} answered with a redirect (HTTP {status}), which ravi never follows."
    code = (_LINK_STATUSES if is_link else _CONSOLE_STATUSES).get(status, "PAYLOAD_INVALID")
    return CliError(code, message, CHECK_ADDRESS, status=status)


def _field_of_type(fields: Json, key: str, kind: type) -> Any:
    return fields[key] if type(fields.get(key)) is kind else None


def _seconds(value: object) -> float:
    """Return a Retry-After value as seconds, or 0 if it is not a positive number."""
    try:
        seconds = float(str(value))
    except ValueError:
        return 0
    return seconds if 0 < seconds < math.inf else 0
