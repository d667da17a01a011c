import base64
import hashlib
import json
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.practice_google.conftest import AUTH, ME

VERIFIER = "v" * 43
REDIRECT = "http://127.0.0.1/callback"
READ, SEND = f"{AUTH}gmail.readonly", f"{AUTH}gmail.send"


def auth_url(google, **changes):
    query = {
        "client_id": google.client_id,
        "redirect_uri": REDIRECT,
        "response_type": "code",
        "scope": f"openid email {READ} {SEND}",
        "state": "s1",
        "access_type": "offline",
        "prompt": "consent",
        "code_challenge": base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).rstrip(b"="),
        "code_challenge_method": "S256",
    }
    return f"{google.url}/o/oauth2/v2/auth?{urlencode(query | changes)}"


def answer_in(url):
    return dict(parse_qsl(urlsplit(url).query))


@pytest.fixture
def ask(google, http):
    def ask(**form):
        client = {"client_id": google.client_id, "client_secret": google.client_secret}
        return http.post(f"{google.url}/oauth2/token", data=client | form).json()

    return ask


@pytest.fixture
def exchange(ask):
    def exchange(url, **changes):
        form = {"code": answer_in(url)["code"], "redirect_uri": REDIRECT, "code_verifier": VERIFIER}
        return ask(grant_type="authorization_code", **form | changes)

    return exchange


def test_a_code_gives_tokens_and_an_identity_once(google, account, exchange):
    redirect = google.consent(auth_url(google), account.email)
    tokens = exchange(redirect)
    claims = json.loads(base64.urlsafe_b64decode(tokens["id_token"].split(".")[1] + "=="))
    assert (claims["sub"], claims["email"]) == (account.sub, account.email)
    assert {tokens["access_token"], tokens["refresh_token"]} <= set(google.issued_tokens)
    assert exchange(redirect)["error"] == "invalid_grant"


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"client_secret": "wrong"}, "invalid_client"),
        ({"redirect_uri": f"{REDIRECT}2"}, "redirect_uri_mismatch"),
    ],
)
def test_a_wrong_exchange_is_refused(google, account, exchange, change, error):
    assert exchange(google.consent(auth_url(google), account.email), **change)["error"] == error


def test_a_refresh_token_needs_offline_access_and_fresh_consent(google, account, exchange):
    def gets_one(**changes):
        return "refresh_token" in exchange(google.consent(auth_url(google, **changes), account.email))

    account.revoke_grant()
    assert [gets_one(prompt=""), gets_one(prompt=""), gets_one()] == [True, False, True]
    assert not gets_one(access_type="online")


def test_an_unticked_scope_is_not_granted(google, account, http, exchange):
    url = auth_url(google, login_hint=account.email)
    assert "practice" in http.get(url).text
    form = {"email": account.email, "scope": READ, "decision": "allow"}
    tokens = exchange(http.post(url, data=form, allow_redirects=False).headers["Location"])
    assert set(tokens["scope"].split()) == {"openid", f"{AUTH}userinfo.email", READ}
    http.headers["Authorization"] = f"Bearer {tokens['access_token']}"
    assert http.get(f"{google.url}/oauth2/v2/userinfo").json()["id"] == account.sub
    refusal = http.post(f"{google.url}{ME}/messages/send", json={}).json()["error"]
    assert (refusal["code"], refusal["errors"][0]["reason"]) == (403, "insufficientPermissions")


def test_cancel_redirects_and_an_unknown_client_does_not(google, http):
    cancelled = http.post(auth_url(google), data={"decision": "cancel"}, allow_redirects=False)
    assert answer_in(cancelled.headers["Location"]) == {"state": "s1", "error": "access_denied"}
    assert http.get(auth_url(google, client_id="other")).status_code == 401


def test_revoking_one_token_ends_the_whole_grant(google, account, http, ask):
    first, second = (google.grant(account.email, [READ])["refresh_token"] for _ in range(2))
    refreshed = ask(grant_type="refresh_token", refresh_token=second)
    assert refreshed["scope"] == READ and "refresh_token" not in refreshed
    revocations = [http.post(f"{google.url}/oauth2/revoke", data={"token": first}) for _ in range(2)]
    assert [each.status_code for each in revocations] == [200, 400]
    assert ask(grant_type="refresh_token", refresh_token=second)["error"] == "invalid_grant"
    assert http.get(f"{google.url}{ME}/profile").status_code == 401
