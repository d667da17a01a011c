"""No bad input to a page, an OAuth endpoint or /mcp gets a 500. `make test-schema` does the REST API.

One part of a good request is spoiled at a time. Each part gets a few of the values in tests/bad_input.py,
drawn with TEST_BAD_INPUT_SEED. TEST_BAD_INPUT_VALUES=100 gives each part all of them, and
TEST_BAD_INPUT_ONLY=pattern chooses among an owner's pages.
"""

import base64
import json
import logging
import os
import random
import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from http.cookies import SimpleCookie
from itertools import product
from unittest import mock
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.conf import settings
from django.core.cache import cache
from django.core.files.base import ContentFile
from django.http import QueryDict
from django.test import Client
from django.urls import resolve

from approvals.models import Approval
from organizations.models import Organization
from ravi_console import first_owner
from ravi_console.core.crypto import b64encode
from tests.assistants import LEGACY, MODERN, Assistant
from tests.bad_input import MISREAD, NUMBERS, TEXTS, WRONG_TYPES, encoded, sample, shortened, spoiled
from tests.console.test_notifications import Phone, service  # noqa: F401
from tests.console.test_passkeys import ADD, Passkey, fields_of
from tests.factories import PASSWORD
from tests.journeys.forms import forms_in
from tests.people import MAIL, Browser
from tests.routes.calls import rolled_back
from tests.routes.rules import OK
from tests.routes.table import ROUTES
from tests.routes.targets import address_of, filled, make_targets
from tests.sign_in.conftest import outbox, provider  # noqa: F401
from tests.sign_in.steps import add_app, ask_for_reset, link_in

SEED = os.environ.get("TEST_BAD_INPUT_SEED", "0")
VALUES = int(os.environ.get("TEST_BAD_INPUT_VALUES", "4"))
ONLY = os.environ.get("TEST_BAD_INPUT_ONLY", "")
LEFT_OUT, TWICE, A_FILE = "(left out)", ["1", "x"], "(a file)"
IN_A_FORM = [*TEXTS, *MISREAD, LEFT_OUT, TWICE, A_FILE]
IN_A_PATH = ["0", "x", "9" * 30, "x" * 128, "%00", "%FF"]
IN_JSON = [*TEXTS, *MISREAD, *NUMBERS, *WRONG_TYPES]
NOT_JSON = [b"", b"{", b"\xff\xfe{", b"[" * 100_000, b"9" * 5000, b'{"a": 1}{}', b"[]", b"[{}]", b"null"]
IN_EVERY_FORM = {"organization", "csrfmiddlewaretoken"}
# For fields that a page leaves empty and tests/routes/table.py does not fill.
TYPED = {"name": "Ivy", "password": PASSWORD, "agent": "front", "body": "Fine.", "code": "123456"}
FORM, JSON = "application/x-www-form-urlencoded", "application/json"


def some(values, where):
    """Drawn for each place apart, so that a new page changes nothing for the others."""
    return random.Random(f"{SEED} {where}").sample(values, min(VALUES, len(values)))


def spoiled_json(value, name):
    by_place = {}
    for where, bad in spoiled(value, lambda _: IN_JSON):
        by_place.setdefault(where, []).append(bad)
    return [bad for where, all_bad in by_place.items() for bad in some(all_bad, (name, where))]


class Faults(logging.Handler):
    """Logged errors count too, because /mcp answers 200 when a tool breaks."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.logged, self.found, self.statuses = [], [], Counter()

    def emit(self, record):
        if not record.name.startswith("django.security"):
            self.logged.append(logging.root.handlers[0].format(record))

    def judge(self, request, status):
        self.statuses[status] += 1
        if status >= 500 or self.logged:
            self.found.append(f"{status}: {shortened(request)}\n    {''.join(self.logged[:1])[-400:]}")
        self.logged.clear()

    def check(self):
        if self.found:
            pytest.fail("\n".join(self.found), pytrace=False)


@pytest.fixture
def faults():
    logging.root.addHandler(handler := Faults())
    yield handler
    logging.root.removeHandler(handler)
    print(f"{handler.statuses.total()} requests, with seed {SEED}: {dict(sorted(handler.statuses.items()))}")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict = field(default_factory=dict)
    form: dict = field(default_factory=dict)
    headers: dict | None = None

    @classmethod
    def to(cls, method, url, fields):
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        return cls(method, path, query, fields) if method == "POST" else cls(method, path, query | fields)


def as_sent(fields):
    return [
        (name, ContentFile(b"\xff\0", "a.json") if one == A_FILE else encoded(one))
        for name, value in fields.items()
        for one in (value if isinstance(value, list) else [value])
        if one != LEFT_OUT
    ]


@contextmanager
def names_read():
    """What the server looks for in a query or a form, which is more than a page shows."""
    names = []

    def noting(method):
        def noted(fields, name, *rest):
            names.append((fields, name))
            return method(fields, name, *rest)

        return noted

    spies = {name: noting(getattr(QueryDict, name)) for name in ("__getitem__", "__contains__", "getlist")}
    with mock.patch.multiple(QueryDict, **spies):
        yield names


class Visitor:
    """Whatever a request changes is undone, once the page that it leads to has been shown."""

    def __init__(self, console, faults, browser=None):
        self.google, self.faults, self.client = console.google, faults, Client(raise_request_exception=False)
        self.cookies = (
            {settings.SESSION_COOKIE_NAME: browser.cookies[settings.SESSION_COOKIE_NAME]} if browser else {}
        )
        self.known, self.spoiled, self.typed = set(), set(), TYPED

    def send(self, request):
        """The first answer, and the page that it leads to."""
        url, form = f"{request.path}?{urlencode(as_sent(request.query))}", as_sent(request.form)
        self.client.cookies = SimpleCookie(self.cookies)
        with rolled_back(self.google):
            if A_FILE in request.form.values():
                first = self.client.post(url, dict(form))
            else:
                first = self.client.generic(
                    request.method, url, urlencode(form), FORM, headers=request.headers
                )
            onward = first.get("Location", "")
            last = self.client.get(onward) if re.match(r"/(?!/)", onward) else first
            html = last.getvalue().decode(errors="replace")
        self.faults.judge(request, max(first.status_code, last.status_code))
        return first, html

    def spoil(self, request, variant=()):
        """Returns what the good request gets."""
        with names_read() as read:
            reply, html = self.send(request)
        route = (request.method, resolve(request.path).route, variant, reply.status_code)
        for part, fields in (("query", reply.wsgi_request.GET), ("form", reply.wsgi_request.POST)):
            good = getattr(request, part)
            for name in dict.fromkeys([*good, *(name for where, name in read if where is fields)]):
                # One field stands for its family, which has one for each tool, label or draft.
                place = (() if name in IN_EVERY_FORM else route, part, re.split("[.:]", name)[0])
                if place not in self.spoiled:
                    self.spoiled.add(place)
                    for bad in some(IN_A_FORM, place):
                        self.send(replace(request, **{part: good | {name: bad}}))
        return reply, html

    def explore(self, request, targets, variant=()):
        """This request, and then each form on the page that it gets."""
        kind = (request.method, resolve(request.path).route, variant, *sorted(request.query | request.form))
        if kind in self.known:
            return
        self.known.add(kind)
        reply, html = self.spoil(request, variant)
        if request.method == "POST" and reply.status_code != 200:
            return  # The next page may be about something that has been undone.
        for method, action, fields, pressed in forms_in(html, reply.wsgi_request.get_full_path()):
            if action.startswith("/"):
                usual = self.typed | filled(ROUTES[resolve(urlsplit(action).path).route].form, targets)
                typed = {name: value or usual.get(name, "") for name, value in fields.items()}
                # A button whose value is an id does the same as its neighbors.
                button = tuple(re.sub(r"\w+_[0-9a-f]{8,}", "", value) for value in pressed.values())
                self.explore(Request.to(method, action, typed | pressed), targets, button)

    def walk(self, routes, targets):
        for pattern, route in routes.items():
            for method in [method for method in ("POST", "GET") if getattr(route, method.lower())]:
                form = filled(route.form, targets) if method == "POST" else {}
                request = Request.to(method, address_of(pattern, targets), form)
                self.explore(request, targets)
                if method == "GET":
                    self.spoil(replace(request, headers={"HX-Request": "true"}))
                pieces = request.path.split("/")
                for at in [at for at, piece in enumerate(f"/{pattern}".split("/")) if "<" in piece]:
                    for bad in some(IN_A_PATH, (method, pattern, at))[: VALUES // 2]:
                        self.send(replace(request, path="/".join([*pieces[:at], bad, *pieces[at + 1 :]])))

    @property
    def names(self):
        return {name for _, _, name in self.spoiled}


def test_pages_as_an_owner(console, mia, faults, service, outbox):
    targets, owner = make_targets(mia, console), Visitor(console, faults, mia.browser)
    owner.typed = TYPED | Phone(service).form
    owner.walk(
        {name: route for name, route in ROUTES.items() if route.is_page and re.search(ONLY, name)}, targets
    )
    faults.check()
    assert ONLY or owner.names >= {"page", "before", "since", "note", "line", "endpoint", "recipients"}


def test_pages_before_signing_in(console, mia, faults, outbox, provider):
    add_app(mia.browser)
    mia.browser.submit("/members/invite", {"addresses": "ivy@acme.example", "role": "viewer"})
    invitation = re.search(r"/accounts/invitation/[\w-]+", mia.browser.submit("/members/invitations").text)[0]
    ask_for_reset(console, mia.email)
    browser = Browser(console.url)
    reset = browser.get(link_in(next(mail for mail in outbox if "/reset/" in mail.body))).url
    browser.sign_in(mia.email)
    stranger, halfway = Visitor(console, faults), Visitor(console, faults, browser)
    pages = {name: route for name, route in ROUTES.items() if route.is_page and "<" not in name}
    stranger.walk({name: route for name, route in pages.items() if (route.post or route.get)[...] == OK}, {})
    stranger.explore(Request.to("GET", invitation, {}), {})
    for url in (reset, "/accounts/2fa/authenticate/"):
        halfway.explore(Request.to("GET", url, {}), {})

    browser = Browser(console.url)
    provider.claims = {"sub": "1", "email": "noor@acme.example", "email_verified": True}
    page = browser.submit("/accounts/oidc/login/").headers["Refresh"].partition("url=")[2]
    back = browser.get(page, allow_redirects=False).headers["Location"]
    Visitor(console, faults, browser).spoil(Request.to("GET", back, {}))
    faults.check()
    assert stranger.names | halfway.names >= {"login", "password1", "name", "code", "next"}


def test_setting_up(console, faults, settings):
    settings.GOOGLE_CLIENT_ID = settings.GOOGLE_CLIENT_SECRET = ""
    form = {"name": "Mia", "email": "mia@acme.example", "password": PASSWORD, "organization": "Acme"}
    link, browser = first_owner.new_link(), Browser(console.url)
    assert Visitor(console, faults).spoil(Request.to("POST", link, form))[0].status_code == 302
    browser.submit(link, form)
    Visitor(console, faults, browser).explore(Request("GET", "/setup/google"), {})
    faults.check()


def test_passkeys(console, mia, faults):
    passkey = Passkey()

    def spoil(url, name, credential, form):
        visitor = Visitor(console, faults, mia.browser)
        reply, _ = visitor.spoil(Request.to("POST", url, form | {name: credential}))
        assert reply.status_code == 302
        good = json.loads(credential)
        cut_or_nested = [
            good | {"response": good["response"] | {part: bad}}
            for part, whole in ({"userHandle": "AA"} | good["response"]).items()
            for bad in (whole[:44], whole[:-8], *map(b64encode, (b"\0", b"\x81" * 5000, b"[" * 5000, b"{}")))
        ]
        for bad in (*spoiled_json(good, url), *cut_or_nested):
            visitor.send(Request.to("POST", url, form | {name: json.dumps(bad)}))

    spoil(ADD, "credential", passkey.made_on(mia.browser.get(ADD)), {})
    passkey.add(mia.browser)
    page = mia.browser.get("/accounts/reauthenticate/passkey/")
    spoil(page.url, "credential", passkey.proof_for(page), {})
    Organization.objects.update(require_passkey=True)
    page = mia.browser.submit("/resume")
    spoil(page.url, "passkey_proof", passkey.proof_for(page), fields_of(page))
    mia.browser.cookies.clear()
    mia.browser.sign_in(mia.email)
    page = mia.browser.get("/accounts/2fa/authenticate/")
    spoil(page.url, "credential", passkey.proof_for(page), {})
    mia.browser.cookies.clear()
    url = "/accounts/passkey/login/"
    options = mia.browser.get(url, headers={"X-Requested-With": "XMLHttpRequest"})
    proof = json.loads(passkey.proof_for(options))
    proof["response"]["userHandle"] = b64encode(mia.membership.user_id.encode())
    spoil(url, "credential", json.dumps(proof), {})
    faults.check()


@pytest.mark.parametrize("method", ["none", "client_secret_post"])
def test_oauth(console, mia, faults, method):
    assistant, visitor = Assistant(mia, token_endpoint_auth_method=method), Visitor(console, faults)
    client = {"client_id": assistant.client_id}
    if secret := assistant.registration.json().get("client_secret"):
        client["client_secret"] = secret

    def exchange():
        form = {"grant_type": "authorization_code", "code": assistant.consent()["code"]}
        form |= {"redirect_uri": assistant.redirect, "code_verifier": assistant.verifier}
        return client | form | {"resource": f"{console.url}/mcp"}

    tokens = assistant.http.post("/oauth/token", exchange()).json()
    refresh = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"], "scope": "mail"}
    revoke = {"token": tokens["refresh_token"], "token_type_hint": "refresh_token"}
    for path, form in (("token", refresh), ("revoke", revoke), ("token", None)):
        request = Request("POST", f"/oauth/{path}", form=client | (form or exchange()))
        assert visitor.spoil(request, (method, request.form.get("grant_type")))[0].status_code == 200
    page = assistant.consent_page(nonce="n", claims="{}", max_age="600", id_token_hint="", login_hint="a")
    owner = Visitor(console, faults, mia.browser)
    owner.spoil(Request.to("GET", page.url, {}))
    for action in ("grant", "deny"):
        owner.spoil(Request.to("POST", page.url, assistant.consent_form(page, action=action)), action)

    for secret in (b"a", b"\xff:\xff", b"a\0:b", f"{assistant.client_id}:%00%FF".encode()):
        for basic in (base64.b64encode(secret).decode(), "\xff", "="):
            for path, form in (("token", refresh), ("revoke", revoke)):
                visitor.send(Request("POST", f"/oauth/{path}", {}, form, {"Authorization": f"Basic {basic}"}))

    metadata = json.loads(assistant.registration.request.body) | {"grant_types": ["authorization_code"]}
    nested = metadata | {"redirect_uris": "[" * 5000}
    for body in (*NOT_JSON, *map(json.dumps, (nested, *spoiled_json(metadata, method)))):
        with rolled_back(console.google):
            faults.judge(body, visitor.client.generic("POST", "/oauth/register", body, JSON).status_code)
    faults.check()


def test_bodies_that_are_not_what_they_claim(mia, faults):
    part = b'--a\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    fields = dict.fromkeys([b"name", b"login", b"password", b"token", b"client_id"], b"+2AA- \\ud800 \xff")
    multipart = b"".join(part % pair for pair in fields.items()) + b"--a--\r\n"
    query = b"&".join(b"%s=%s" % (name, b"%2B2AA-%5Cud800") for name in (*fields, b"q")).decode()
    bodies = [b"name=\xff&login=\xff&token=\xff", b"a=1&" * 20_000, multipart, multipart[:-20]]
    kinds = [FORM, JSON, "multipart/form-data", "multipart/form-data; boundary=a"]
    headers = {"X-CSRFToken": mia.browser.cookies["csrftoken"]}
    for path in ("/projects", "/accounts/login/", "/oauth/token", "/oauth/revoke", "/oauth/register", "/mcp"):
        for kind, charset in product(
            kinds, ("utf-8", "utf-7", "unicode_escape", "hex", "none", "a; b*=none''%41")
        ):
            cache.clear()  # The rate limits.
            sent = headers | {"Content-Type": f"{kind}; charset={charset}"}
            for body in bodies:
                reply = mia.browser.post(path, body, headers=sent)
                faults.judge((path, sent["Content-Type"], body), reply.status_code)
    for charset in ("utf-7", "unicode_escape", "hex"):
        reply = mia.browser.get(f"/members?{query}", headers={"Content-Type": f"{FORM}; charset={charset}"})
        faults.judge(charset, reply.status_code)
    faults.check()


@pytest.mark.parametrize("version", [MODERN, LEGACY])
def test_mcp(mia, faults, version):
    assistant, mail = Assistant(mia).allowed(), mia.mailbox.add_message(subject="Lunch?")
    headers = {}

    def send(body, **more):
        cache.clear()  # The rate limits.
        sent = {name: value for name, value in headers.items() if name != "Content-Length"} | more
        reply = assistant.http.post(
            "/mcp", body if isinstance(body, bytes) else json.dumps(body), headers=sent
        )
        faults.judge((body, more), 500 if '"code":-32603' in reply.text else reply.status_code)
        Approval.objects.all().delete()  # Or their cap would answer in the tool's place.

    def good(method, params):
        request = assistant.rpc(method, params, version=version).request
        headers.clear()
        headers.update(request.headers)
        return json.loads(request.body)

    hello = {"protocolVersion": version, "capabilities": {"elicitation": {"url": {}}}}
    hello["clientInfo"] = {"name": "desk", "version": "1"}
    call = {"name": "gmail_message_send", "arguments": MAIL, "requestState": "ap_1"}
    call["inputResponses"] = {"approval": {"action": "decline"}}
    for method, params in (("initialize", hello), ("tools/list", {"cursor": "1"}), ("tools/call", call)):
        body = good(method, params)
        for bad in spoiled_json(body, (version, method)):
            send(bad)
    for bad in NOT_JSON:
        send(bad)
    for name in ("Authorization", "Origin", "Accept", "Content-Type", "MCP-Protocol-Version", "Mcp-Name"):
        for bad in ("", "\xff", "Bearer \xff", "http://[", "x" * 5000):
            send(body, **{name: bad})

    tools = assistant.rpc("tools/list", version=version).json()["result"]["tools"]
    usual = MAIL | {"id": mail.id, "account": mia.email, "seconds": 0}
    for tool in tools:
        everything = {name: usual.get(name, value) for name, value in sample(tool["inputSchema"], {}).items()}
        needed = {name: everything[name] for name in everything.keys() & usual.keys()}
        body = good("tools/call", {"name": tool["name"], "arguments": needed})
        for name, value in (everything | {"account": mia.email}).items():
            for bad in spoiled_json(value, (version, tool["name"], name)):
                send(body | {"params": body["params"] | {"arguments": needed | {name: bad}}})
    faults.check()
    assert len(tools) > 10 and not mia.mailbox.sent
