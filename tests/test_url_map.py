"""Every route, by each method, as every kind of caller. The expectations are in url_table.py."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from tests.assistants import Assistant
from tests.chats import ChatTurn, SharedAccount, ask_to_link, consent, link, set_mode
from tests.crons.jobs import add_job
from tests.library.wire import propose, publish
from tests.machines import url_rows as machines
from tests.people import Machine, hidden_field
from tests.requests.wire import asked as asked_agent
from tests.requests.wire import report
from tests.url_rules import ASKS, CALLERS, DIRECTORIES, MIA_BROWSER, MIA_TOKENS, OK, SIGN_IN
from tests.url_table import PARTS, ROUTES

PRIVATE = "aubergine"  # In every part of Mia's mail.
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


def things_with_others(mia, console):
    """Mia uses a colleague's agents too, and manages a shared account."""
    operator = console.member("opal@acme.example")
    link(operator, "ct_mia", mia)
    for agent in ("allowed", "asking"):
        set_mode(operator.machine, "person-asking", agent)
    consent(mia, ChatTurn(operator, contact="ct_mia", agent="allowed").search())
    asked = ask_to_link(mia, "ct_phone", expectedEmail=mia.email).json()
    for machine in (mia.machine, operator.machine):
        report(machine, "billing")
    assert publish(mia.machine, "ours").ok and propose(mia.machine, "ours", {"SKILL.md": "New"}, base=1).ok
    waiting = ChatTurn(mia, "operator", "none")
    mia.approve(waiting.send())
    waiting.close()
    [work] = mia.machine.post("/api/work/poll", json={"daemon": "d", "kinds": ["approval"]}).json()["work"]
    return {
        "job_id": add_job(mia.machine, name=PRIVATE, message=PRIVATE)["id"],
        **machines.things(mia, console),
        "sent_request": asked_agent(mia.machine, operator.machine, message=PRIVATE),
        "received_request": asked_agent(operator.machine, mia.machine, message=PRIVATE),
        **{name: value for rows in PARTS for name, value in rows.things(mia, console).items()},
        **{"kind": "skills", "scope": "org", "slug": "ours", "number": "1"},
        "work_id": work["id"],
        "agent": "desk",
        "turn_id": ChatTurn(mia, "operator", "none").opened["id"],
        "link_request": asked["request"]["id"],
        "link_token": asked["approveUrl"].rpartition("/")[2],
        "link_id": re.search(r"/link/(\w+)/remove", mia.browser.get("/link").text)[1],
        "consent_id": ChatTurn(operator, contact="ct_mia", agent="asking")
        .search()
        .details["consentRequestId"],
        "given_consent": re.search(r"consent/(\w+)/remove", mia.browser.get("/connectors").text)[1],
        "shared_id": SharedAccount(mia, mia).id,
    }


def things_of(mia, google):
    message = mia.mailbox.add_message(subject=PRIVATE, body=PRIVATE, labels=["INBOX", PRIVATE])
    agent = mia.agent()
    asked = agent.send(to=[f"{PRIVATE}@x.example"], subject=PRIVATE, body=PRIVATE)
    assert agent.subjects(PRIVATE)
    started = mia.machine.post("/api/cli/connectors/connect/start", json={"provider": "google"}).json()
    consent_page = mia.browser.submit(started["connectUrl"], allow_redirects=False).headers["Location"]
    machine = Machine(mia.console.url)
    machine.start_login()
    assistant = Assistant(mia).allowed()
    invited = mia.browser.submit("/members/invite", {"addresses": "ivy@acme.example", "role": "viewer"})
    return {
        "invitation_id": re.search(r"invitations/(\w+)/withdraw", invited.text)[1],
        "login_id": re.search(r"machines/(\w+)/end", mia.browser.get("/accounts/machines").text)[1],
        "membership_id": mia.membership.pk,
        "project_id": mia.machine.post("/api/cli/projects", json={"slug": "website"}).json()["project"]["id"],
        "client_id": assistant.client_id,
        "consent": hidden_field(assistant.consent_page(), "request"),
        "resource": f"{mia.console.url}/mcp",
        "grant_id": re.search(r"grants/(\w+)/remove", mia.browser.get("/connectors").text)[1],
        **machine.codes,
        **dict(parse_qsl(urlsplit(google.consent(consent_page, mia.email)).query)),
        "organization": mia.membership.organization_id,
        "connection_id": mia.connection_id,
        "wanted": mia.connection_id,
        "agent_id": agent.settings_page.rpartition("/")[2],
        "approval_id": asked.approval_id,
        "digest": hidden_field(mia.browser.get(asked.details["approvalUrl"]), "digest"),
        "message": message.id,
        "request_id": started["pendingGrantId"],
        "token": started["connectUrl"].rpartition("/")[2],
    }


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

    def filled(fields):
        return {name: v.format(**targets) if isinstance(v, str) else v for name, v in (fields or {}).items()}

    path = re.sub(r"<\w+:(\w+)>", lambda match: (targets | filled(route.path))[match[1]], pattern)
    body, kind = urlencode(filled(route.form)), "application/x-www-form-urlencoded"
    if route.json is not None:
        body, kind = json.dumps(filled(route.json)), "application/json"
    url = f"/{path}?{urlencode(filled(route.query))}"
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
    callers, targets = callers_around(mia, console), things_of(mia, google)
    targets |= things_with_others(mia, console)
    assert sorted(callers) == sorted(CALLERS)
    client, faults = Client(enforce_csrf_checks=True), []
    for pattern, route in ROUTES.items():
        for method in ("GET", "POST") if route.is_page else ("GET", "POST", "DELETE"):
            for name, caller in callers.items():
                with undone(google):
                    reply = ask(client, method, pattern, caller, targets)
                outcome, expected = verdict(reply), acceptable(route, method, name)
                if outcome not in expected:
                    faults.append(f"{method} /{pattern} as {name}: {outcome}, not {expected}")
                whole = reply.serialize().decode()
                for secret in (*secrets_from(name, pattern, outcome, mia), *google.issued_tokens):
                    if secret in whole:
                        faults.append(f"{method} /{pattern} as {name} shows {secret}")
    assert not faults, "\n".join(faults)
    assert not mia.mailbox.sent and not mia.mailbox.drafts
