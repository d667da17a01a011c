"""An organization that requires a passkey for approving and for widening access."""

import html
import json
import os
import re
from hashlib import sha256

import pytest
from allauth.mfa.models import Authenticator
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from django.urls import URLResolver, get_resolver
from fido2.cose import ES256
from fido2.utils import websafe_encode
from fido2.webauthn import AttestationObject, AttestedCredentialData, AuthenticatorData

from approvals.models import Approval, State
from organizations.models import Organization
from ravi_console.passkey_routes import ASKS, NEVER_ASKS
from tests.assistants import Assistant
from tests.clock import later
from tests.factories import PASSWORD
from tests.journeys.pages import chromium, follow, new_page, passkey_page, press, shows, with_password  # noqa: F401
from tests.people import Browser, hidden_field, text_of
from tests.routes.table import ROUTES
from tests.sign_in.steps import add_app
from tests.tabs import Tab

ADD, ASKED = "/accounts/2fa/passkey/", "Use your passkey to"
INVITE = {"addresses": 'ivy@acme.example,\r\n"Joe" <joe@acme.example>', "role": "viewer"}


class Passkey:
    def __init__(self):
        self.id, self.key = os.urandom(16), ec.generate_private_key(ec.SECP256R1())

    def _client_data(self, page, kind):
        challenge = re.search(r'"challenge": "([^"]+)"', page.text)[1]
        return json.dumps({"type": kind, "challenge": challenge, "origin": "https://127.0.0.1"}).encode()

    def _credential(self, **response):
        name, response = websafe_encode(self.id), {k: websafe_encode(v) for k, v in response.items()}
        return json.dumps({"id": name, "rawId": name, "type": "public-key", "response": response})

    def made_on(self, page):
        public = ES256.from_cryptography_key(self.key.public_key())
        made = AttestedCredentialData.create(bytes(16), self.id, public)
        data = AuthenticatorData.create(sha256(b"127.0.0.1").digest(), 0x45, 0, made)
        return self._credential(
            clientDataJSON=self._client_data(page, "webauthn.create"),
            attestationObject=AttestationObject.create("none", data, {}),
        )

    def proof_for(self, page):
        client = self._client_data(page, "webauthn.get")
        data = AuthenticatorData.create(sha256(b"127.0.0.1").digest(), 0x05, 0)
        signature = self.key.sign(data + sha256(client).digest(), ec.ECDSA(hashes.SHA256()))
        return self._credential(clientDataJSON=client, authenticatorData=data, signature=signature)

    def add(self, browser):
        assert "Passkey added" in browser.submit(ADD, {"credential": self.made_on(browser.get(ADD))}).text
        return self

    def confirm(self, browser, page, **options):
        return browser.submit(page.url, fields_of(page) | {"passkey_proof": self.proof_for(page)}, **options)


def fields_of(page):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text.partition("<main")[2])
    return {name: html.unescape(value) for name, value in found}


def switch(admin, *, on):
    return admin.browser.submit(
        "/organization", {"name": "Acme", **({"require_passkey": "on"} if on else {})}
    )


def is_on():
    return Organization.objects.get(slug="acme").require_passkey


@pytest.fixture
def ada(console):
    ada = console.member("ada@acme.example", role="owner")
    ada.passkey = Passkey().add(ada.browser)
    assert switch(ada, on=True).ok and is_on()
    return ada


def routes(resolver, prefix=""):
    for entry in resolver.url_patterns:
        route = prefix + str(entry.pattern)
        yield from routes(entry, route) if isinstance(entry, URLResolver) else [(route, entry)]


def test_every_route_that_takes_a_form_is_classed():
    pages = {
        route: entry.name or entry.lookup_str
        for route, entry in routes(get_resolver())
        if not getattr(entry.callback, "csrf_exempt", False)
    }
    posts = {route for route, row in ROUTES.items() if row.post and set(row.post.values()) != {405}}
    unclassed = {pages[route] for route in posts & pages.keys()} - ASKS.keys() - NEVER_ASKS
    assert not unclassed, "Class these in ravi_console/passkey_routes.py"
    assert not ASKS.keys() & NEVER_ASKS
    assert not (ASKS.keys() | NEVER_ASKS) - set(pages.values()), "These are no page's name"


def test_the_switch_needs_a_passkey_both_ways(ada, console):
    other = console.member("olga@other.example", org="other", role="owner")
    assert "Add your own passkey first" in switch(other, on=True).text
    assert ASKED not in switch(ada, on=True).text
    asked = switch(ada, on=False)
    assert "was not accepted" in Passkey().confirm(ada.browser, asked).text and is_on()
    ada.passkey.confirm(ada.browser, switch(ada, on=False))
    assert not is_on()


def test_an_old_tab_asks_only_if_it_turns_a_requirement_off_and_stays_old_through_the_check(ada):
    old = Tab(ada.browser, "/organization", having="require_passkey")
    Organization.objects.update(require_second_factor=True)
    assert ASKED not in old.save(name="Acme Ltd").text
    ada.passkey.confirm(ada.browser, old.save(name="Acme Ltd", require_passkey=None))
    assert not is_on() and Organization.objects.get().require_second_factor


def test_only_a_recent_passkey_will_do_and_the_form_is_kept(ada):
    codes = re.findall(r"<code>(\d{8})</code>", ada.browser.submit("/accounts/2fa/codes/new/").text)
    add_app(ada.browser)
    ada.browser.submit("/accounts/reauthenticate/", {"password": PASSWORD})
    assert ada.browser.submit("/accounts/reauthenticate/code/", {"code": codes[0]}).history
    for proof in ("", "{", "[]", "7", '{"id": 1}'):
        asked = ada.browser.submit("/members/invite", INVITE | {"passkey_proof": proof})
        assert ASKED in asked.text and INVITE.items() <= fields_of(asked).items()
    assert "ivy@" not in ada.browser.read("/members/invitations")
    done = ada.passkey.confirm(ada.browser, asked)
    assert "ivy@" in ada.browser.read("/members/invitations")
    assert ASKED not in ada.browser.submit("/members/invite", INVITE).text
    with later(minutes=6):
        assert ASKED in ada.browser.submit("/members/invite", INVITE).text
        sent = (done.history or [done])[0].request
        assert ASKED in ada.browser.post(sent.url, sent.body, headers=sent.headers).text


def test_a_broken_answer_is_refused_before_it_is_parsed(ada):
    page = ada.browser.submit("/resume")
    good = json.loads(ada.passkey.proof_for(page))
    parts = [{"signature": 2**62}, {"clientDataJSON": websafe_encode(b"[" * 5000)}, {"userHandle": "AA"}]
    broken = [json.dumps(good | {"response": good["response"] | part}) for part in parts]
    for answer in ("[" * 5000, "9" * 5000, *broken):
        stranger = Browser(ada.console.url)
        assert "was not accepted" in stranger.submit("/accounts/passkey/login/", {"credential": answer}).text
    assert "was not accepted" in ada.browser.submit("/resume", {"passkey_proof": broken[0]}).text


def test_a_password_neither_adds_a_passkey_nor_removes_the_last(ada):
    remove = f"/accounts/2fa/remove/?factor={Authenticator.objects.get(type='webauthn').pk}"
    for url in (ADD, remove):
        assert ASKED in ada.browser.get(url).text and ASKED in ada.browser.submit(url).text
    assert "Add another one first" in ada.passkey.confirm(ada.browser, ada.browser.get(remove)).text
    assert ada.browser.submit(remove).status_code == 409
    Passkey().add(ada.browser)
    assert ada.browser.submit(remove).ok
    assert ASKED in ada.browser.submit("/members/invite", INVITE).text


def test_narrowing_never_asks_and_another_organization_is_no_way_round(ada, console):
    ben = console.member("ben@acme.example", role="admin").membership
    elsewhere = console.member(ada.email, org="other", role="owner").membership
    assert ASKED not in ada.browser.submit(f"/members/{ben.pk}", {"role": "developer"}).text
    assert ASKED not in ada.browser.submit("/machines/approval", {"approval": "on"}).text
    ada.browser.submit("/organizations/switch", {"organization": elsewhere.organization_id})
    for form in ({"role": "admin"}, {"role": "viewer", "hand_over": ""}):
        assert ASKED in ada.browser.submit(f"/members/{ben.pk}", form).text
    ben.refresh_from_db()
    assert ben.role == "developer"


def test_pausing_is_free_and_resuming_or_erasing_the_log_is_not(ada):
    for prefix in ("", "/organization"):
        assert ASKED not in ada.browser.submit(f"{prefix}/pause").text
        assert ASKED in ada.browser.submit(f"{prefix}/resume").text
    question = ada.browser.submit("/audit/retention", {"days": "30"})
    assert ASKED in ada.browser.submit(question.url, fields_of(question) | {"confirmed": "yes"}).text
    assert Organization.objects.get().retention_days is None


def test_an_assistant_still_gets_its_answer(mia):
    passkey, assistant = Passkey().add(mia.browser), Assistant(mia)
    Organization.objects.update(require_passkey=True)
    form = fields_of(assistant.consent_page()) | {"scopes": "mail", "connections": mia.connection_id}
    asked = mia.browser.submit("/oauth/authorize", form | {"preset": "ask", "action": "grant"})
    assert ASKED in asked.text and "form-action" not in asked.headers["Content-Security-Policy"]
    assert "code=" in passkey.confirm(mia.browser, asked, allow_redirects=False).headers["Location"]


def test_a_member_with_none_can_deny_but_not_approve(mia):
    url = f"/connectors/approvals/{mia.agent().send().approval_id}"
    Organization.objects.update(require_passkey=True)
    form = {"digest": hidden_field(mia.browser.get(url), "digest"), "passkey_back": "//elsewhere.example"}
    refused = mia.browser.submit(url, form | {"decision": "approve"})
    assert "You need a passkey to approve" in text_of(refused) and "elsewhere" not in refused.text
    assert Approval.objects.get().state == State.PENDING
    mia.browser.submit(url, form | {"decision": "deny"})
    assert Approval.objects.get().state == State.DENIED


def test_adding_a_first_passkey_and_approving_on_a_phone(mia, passkey_page):
    url = f"/connectors/approvals/{mia.agent().send().approval_id}"
    Organization.objects.update(require_passkey=True)
    page = passkey_page
    page.goto(url)
    with_password(page, mia)
    press(page, "Approve")
    shows(page, "You need a passkey to approve")
    follow(page, "Add a passkey")
    shows(page, "Also sign in with it alone")
    press(page, "Add")
    follow(page, "Continue")
    press(page, "Approve")
    shows(page, "Use your passkey to approve")
    assert Approval.objects.get().state == State.PENDING
    press(page, "Confirm with a passkey")
    shows(page, "Take it back")
    assert Approval.objects.get().state == State.APPROVED
