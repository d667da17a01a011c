"""Every route, by each method, as every kind of caller. The expectations are in url_table.py."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from tests.assistants import Assistant
from tests.chats import ChatTurn, link
from tests.machines import url_rows as machines
from tests.url_rules import ASKS, CALLERS, DIRECTORIES, MIA_BROWSER, MIA_TOKENS, OK, SIGN_IN
from tests.url_table import ROUTES
from tests.url_targets import PRIVATE, address_of, all_things, filled

CSRF_TOKEN = "c" * 32
_TURN_CONTACTS = {"mia's turn": "ct_mia", "stranger's turn": "ct_x", "closed turn": "ct_mia"}


def patterns(resolver, prefix=""):
    for entry in resolver.url_patterns:
        route = prefix + str(entry.pattern)
        yield from patterns(entry, route) if isinstance(entry, URLResolver) else [route]


@dataclass
class Caller:
    """All but one have a valid CSRF token, so that a refusal is about who they are."""

    session: str = ""
    token: str = ""
    csrf: str = CSRF_TOKEN

    @property
    def headers(self):
        cookies = f"{settings.CSRF_COOKIE_NAME}={CSRF_TOKEN}; {settings.SESSION_COOKIE_NAME}={self.session}"
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return {"Cookie": cookies, "X-CSRFToken": self.csrf, **bearer}


def callers_around(mia, console):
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
def undone(google):
    """Whatever a request disconnects, spends or ends is there again for the next one."""
    codes = dict(google.codes)
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    cache.clear()
    google.codes = codes
    for token in (*google.access_tokens.values(), *google.refresh_tokens.values()):
        token.revoked = False


def ask(client, method, pattern, caller, targets):
    route, targets = ROUTES[pattern], targets | {"own_token": caller.token or "none"}
    body, kind = urlencode(filled(route.form, targets)), "application/x-www-form-urlencoded"
    if route.json is not None:
        body, kind = json.dumps(filled(route.json, targets)), "application/json"
    url = address_of(pattern, targets)
    return client.generic(method, url, body if method == "POST" else "", kind, headers=caller.headers)


def verdict(reply):
    if reply.get("Location", "").startswith("/accounts/login/?next="):
        return SIGN_IN
    if reply.status_code == 409 and b"CONNECTOR_APPROVAL_REQUIRED" in reply.content:
        return ASKS
    return OK if reply.status_code < 400 else reply.status_code


def acceptable(route, method, name):
    if method == "POST" and route.is_page and name == "mia without csrf":
        return {403}
    rule = getattr(route, method.lower())
    return {rule.get(name, rule[...])} if rule else {SIGN_IN, 401, 403, 405}


def secrets_from(name, pattern, outcome, mia):
    if name in MIA_BROWSER:  # Her pages say who is signed in, even when they refuse.
        return [] if outcome == OK else [PRIVATE]
    if name in MIA_TOKENS and outcome in (OK, ASKS):
        return []
    colleague = (
        name in {"admin", "member"} and outcome == OK and pattern in DIRECTORIES | machines.DIRECTORIES
    )
    return [PRIVATE] if colleague else [PRIVATE, mia.email]


def test_every_route_has_an_expectation():
    assert sorted(patterns(get_resolver())) == sorted(ROUTES)


def test_every_route_answers_each_caller_as_expected(console, google, mia):
    callers, targets = callers_around(mia, console), all_things(mia, console)
    assert sorted(callers) == sorted(CALLERS)
    client, faults = Client(enforce_csrf_checks=True), []
    for pattern, route in ROUTES.items():
        for method in ("GET", "POST") if route.is_page else ("GET", "POST", "DELETE"):
            for name, caller in callers.items():
                with undone(google):
                    reply = ask(client, method, pattern, caller, targets)
                    whole = (reply.serialize_headers() + reply.getvalue()).decode()
                outcome, expected = verdict(reply), acceptable(route, method, name)
                if outcome not in expected:
                    faults.append(f"{method} /{pattern} as {name}: {outcome}, not {expected}")
                for secret in (*secrets_from(name, pattern, outcome, mia), *google.issued_tokens):
                    if secret in whole:
                        faults.append(f"{method} /{pattern} as {name} shows {secret}")
    assert not faults, "\n".join(faults)
    assert not mia.mailbox.sent and not mia.mailbox.drafts
