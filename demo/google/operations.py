"""The table of API operations, and the checks that each passes: token, scope, quota."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from demo.google import calendar_api, gmail, oauth, sending
from demo.google.account import Account
from demo.google.fields import masked_reply
from demo.google.protocol import ApiError, Json, Reply, Request
from demo.google.state import SCOPE_PREFIX, Call, State


def _scopes(*names: str) -> frozenset[str]:
    return frozenset(SCOPE_PREFIX + name for name in names)


READ = gmail.FULL_READ_SCOPES
METADATA = READ | _scopes("gmail.metadata")
COMPOSE = _scopes("gmail.compose", "gmail.modify") | {"https://mail.google.com/"}
SEND = COMPOSE | _scopes("gmail.send")
SETTINGS = READ | _scopes("gmail.settings.basic")
CALENDAR = _scopes("calendar", "calendar.readonly")
EVENTS = CALENDAR | _scopes("calendar.events", "calendar.events.readonly")
FREEBUSY = CALENDAR | _scopes("calendar.freebusy", "calendar.events.freebusy")
CALENDAR_LIST = CALENDAR | _scopes("calendar.calendarlist", "calendar.calendarlist.readonly")


@dataclass(frozen=True)
class Operation:
    name: str
    route: str
    handler: Callable[[Call], Json | Reply]
    scopes: frozenset[str]  # Any one is enough.
    units: int = 0
    full_units: int = 0  # The price for the formats full and raw, where it differs.


GET, POST = "GET /gmail/v1/users/{user}", "POST /gmail/v1/users/{user}"
OPERATIONS = (
    Operation("messages.get", GET + "/messages/{id}", gmail.get_message, METADATA, 20, 60),
    Operation("messages.list", GET + "/messages", gmail.list_messages, METADATA, 5),
    Operation("messages.send", POST + "/messages/send", sending.send, SEND, 100),
    Operation("labels.list", GET + "/labels", gmail.list_labels, METADATA | _scopes("gmail.labels"), 1),
    Operation("threads.get", GET + "/threads/{id}", gmail.get_thread, METADATA, 40, 120),
    Operation(
        "attachments.get", GET + "/messages/{id}/attachments/{attachment}", gmail.get_attachment, READ, 20
    ),
    Operation("drafts.create", POST + "/drafts", sending.create_draft, COMPOSE, 10),
    Operation("drafts.list", GET + "/drafts", gmail.list_drafts, READ | COMPOSE, 5),
    Operation("getProfile", GET + "/profile", gmail.profile, METADATA | COMPOSE, 1),
    Operation("history.list", GET + "/history", gmail.list_history, METADATA, 2),
    Operation("sendAs.list", GET + "/settings/sendAs", gmail.list_send_as, SETTINGS, 1),
    Operation("events.list", "GET /calendar/v3/calendars/{id}/events", calendar_api.list_events, EVENTS),
    Operation("freebusy.query", "POST /calendar/v3/freeBusy", calendar_api.query_freebusy, FREEBUSY),
    Operation(
        "calendarList.list",
        "GET /calendar/v3/users/me/calendarList",
        calendar_api.list_calendars,
        CALENDAR_LIST,
    ),
    Operation(
        "userinfo", "GET /oauth2/v2/userinfo", lambda call: oauth.userinfo(call.token), oauth.SIGN_IN_SCOPES
    ),
)
ROUTES = [(re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", each.route)), each) for each in OPERATIONS]


def find(request: Request) -> tuple[Operation, dict[str, str]] | None:
    """Return the operation that the request's route matches, with the path's arguments, or None."""
    line = f"{request.method} {request.path}"
    for pattern, operation in ROUTES:
        if found := pattern.fullmatch(line):
            return operation, {name: unquote(value) for name, value in found.groupdict().items()}
    return None


def perform(
    google: State, operation: Operation, args: dict[str, str], request: Request, empty_page: bool
) -> Reply:
    """Check the token, its scopes and the quota, and then run the operation."""
    token = google.access_tokens.get(request.bearer)
    if token is None or not token.live:
        reply = ApiError(401, "authError", "Request had invalid authentication credentials.").reply()
        reply.headers["WWW-Authenticate"] = (
            'Bearer realm="https://accounts.google.com/", error="invalid_token"'
        )
        return reply
    if operation.scopes.isdisjoint(token.scopes):
        raise ApiError(403, "insufficientPermissions", "Request had insufficient authentication scopes.")
    if args.get("user", "me") not in ("me", token.account.email):
        raise ApiError(403, "forbidden", f"Delegation denied for {token.account.email}")
    _charge(google, token.account, operation, request)
    result = operation.handler(Call(google, token, request, args, empty_page))
    return result if isinstance(result, Reply) else masked_reply(result, request.get("fields"))


def _charge(google: State, account: Account, operation: Operation, request: Request) -> None:
    if request.path.startswith("/calendar/"):
        if not account.calendar_meter.charge(1, google.calendar_requests_per_minute):
            raise ApiError(403, "rateLimitExceeded", "Rate Limit Exceeded")
    elif operation.units:
        dearer = operation.full_units and request.get("format", "full").lower() in ("full", "raw")
        if not account.gmail_meter.charge(
            operation.full_units if dearer else operation.units, google.quota_per_minute
        ):
            raise ApiError(
                google.quota_status,
                "rateLimitExceeded",
                "Quota exceeded for quota metric 'Total Query Cost' and limit 'Units per minute per user'.",
            )
