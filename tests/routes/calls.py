"""Calls a route of the table as one kind of caller, and rolls back what the call changed."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.urls import URLResolver
from django.utils import timezone

from tests.assistants import Assistant
from tests.chats import ChatTurn, link
from tests.routes.rules import ASKS, OK, SIGN_IN
from tests.routes.table import ROUTES
from tests.routes.targets import address_of, filled

CSRF_TOKEN = "c" * 32
_TURN_CONTACTS = {"mia's turn": "ct_mia", "stranger's turn": "ct_x", "closed turn": "ct_mia"}


def patterns(resolver, prefix=""):
    """Yield every URL pattern under a resolver, with the prefixes of its includes."""
    for entry in resolver.url_patterns:
        route = prefix + str(entry.pattern)
        yield from patterns(entry, route) if isinstance(entry, URLResolver) else [route]


@dataclass
class Caller:
    """The credentials that a request carries.

    Its CSRF token is valid by default, so that a refusal is about who is calling.
    """

    session: str = ""
    token: str = ""
    csrf: str = CSRF_TOKEN

    @property
    def headers(self):
        cookies = f"{settings.CSRF_COOKIE_NAME}={CSRF_TOKEN}; {settings.SESSION_COOKIE_NAME}={self.session}"
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return {"Cookie": cookies, "X-CSRFToken": self.csrf, **bearer}


def make_callers(mia, console):
    """Create each kind of caller in `rules.CALLERS`, and return them by name."""
    people = {
        "mia": mia,
        "outside owner": console.member("olga@other.example", org="other", role="owner"),
        "member": console.member("ben@acme.example"),
        "admin": console.member("ada@acme.example", role="admin"),
    }
    leaver = console.member("leo@acme.example")
    callers = {"stranger": Caller(), "ended token": Caller(token=leaver.machine.login["accessToken"])}
    leaver.membership.ended_at = timezone.now()
    leaver.membership.save()
    for name, person in people.items():
        callers[name] = Caller(session=person.browser.cookies[settings.SESSION_COOKIE_NAME])
        callers[f"{name}'s token"] = Caller(token=person.machine.login["accessToken"])
    callers["mia without csrf"] = Caller(session=callers["mia"].session, csrf="")
    callers["mia's refresh token"] = Caller(token=mia.machine.login["refreshToken"])
    callers["mcp token"] = Caller(token=Assistant(mia, "caller").allowed().tokens["access_token"])
    link(mia, "ct_mia", mia)
    turns = {name: ChatTurn(mia, contact=contact) for name, contact in _TURN_CONTACTS.items()}
    turns["closed turn"].close()
    return callers | {name: Caller(token=turn.opened["token"]) for name, turn in turns.items()}


@contextmanager
def rolled_back(google):
    """Roll back the database, the cache and the practice Google's tokens when the block ends.

    Whatever one request disconnects, spends or ends is then there again for the next.
    """
    codes = dict(google.codes)
    scopes = [(code.token.account, set(code.token.account.granted_scopes)) for code in codes.values()]
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    cache.clear()
    google.codes = codes
    for account, granted in scopes:
        account.granted_scopes = granted
    for token in (*google.access_tokens.values(), *google.refresh_tokens.values()):
        token.revoked = False


def call_route(client, method, pattern, caller, targets, route=None):
    """Send the table's request for this pattern as `caller`, with Django's test client, and return the response."""
    route, targets = route or ROUTES[pattern], targets | {"own_token": caller.token or "none"}
    body, kind = urlencode(filled(route.form, targets)), "application/x-www-form-urlencoded"
    if route.json is not None:
        body, kind = json.dumps(filled(route.json, targets)), "application/json"
    url = address_of(pattern, targets, route)
    return client.generic(method, url, body if method == "POST" else "", kind, headers=caller.headers)


def verdict(reply):
    """Return a response as the table writes it: OK, SIGN_IN, ASKS or an error's status code."""
    if reply.get("Location", "").startswith("/accounts/login/?next="):
        return SIGN_IN
    if reply.status_code == 409 and b"CONNECTOR_APPROVAL_REQUIRED" in reply.content:
        return ASKS
    return OK if reply.status_code < 400 else reply.status_code
