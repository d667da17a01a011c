from threading import Thread

import pytest
from django.utils import timezone

from agents_directory.machines import logins
from organizations.models import Membership
from tests.clock import later
from tests.people import Http, Machine, at_once, text_of


@pytest.fixture
def ana(console):
    return console.member("ana@acme.example")


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def test_the_upstream_login_from_config_to_me(console, ana):
    machine = Machine(console.url)
    config = machine.get("/api/cli/auth/config").json()
    assert (config["mode"], config["endpoints"]["deviceAuthorization"]) == (
        "console_device",
        f"{console.url}/api/cli/auth/device",
    )
    assert refusal(machine.start_login("build-7")) == (409, "AUTH_PENDING")

    code = machine.codes["user_code"]
    page = text_of(
        ana.browser.get(
            machine.codes["verification_uri"], params={"user_code": f" {code.lower().replace('-', ' ')} "}
        )
    )
    assert code in page and "build-7" in page and "gives this machine your mailbox" in page
    ana.browser.submit("/cli/authorize", {"user_code": code, "decision": "approve"})

    # What the person approved cannot be renamed afterwards.
    machine.details["name"] = "something-else"
    login = machine.exchange().json()
    assert login["localInstallation"]["name"] == "build-7"
    assert (login["user"]["email"], login["organization"]["slug"]) == (ana.email, "acme")
    assert machine.get("/api/cli/me").json()["user"] == login["user"]
    assert machine.get("/api/cli/projects").json() == {"projects": []}
    assert refusal(machine.exchange()) == (401, "AUTH_EXPIRED")


def test_a_denied_or_expired_code_gives_nothing(console, ana):
    denied, late = Machine(console.url), Machine(console.url)
    denied.start_login()
    late.start_login()
    ana.browser.submit("/cli/authorize", {"user_code": denied.codes["user_code"], "decision": "deny"})
    assert refusal(denied.exchange()) == (403, "ORG_ACCESS_DENIED")
    with later(minutes=10, seconds=1):
        assert ana.browser.get(late.codes["verification_uri_complete"]).status_code == 404
        assert refusal(late.exchange()) == (401, "AUTH_EXPIRED")


def test_a_person_picks_one_of_their_own_organizations(console, ana):
    elsewhere = console.member(ana.email, org="globex")
    assert elsewhere.machine.login["organization"]["slug"] == "globex"
    machine, foreign = Machine(console.url), console.member("zed@initech.example", org="initech")
    machine.start_login()
    form = {"user_code": machine.codes["user_code"], "decision": "approve"}
    assert (
        ana.browser.submit(
            "/cli/authorize", form | {"organization": foreign.membership.organization_id}
        ).status_code
        == 403
    )
    assert refusal(machine.exchange()) == (409, "AUTH_PENDING")


def test_the_machine_key_keeps_the_installation_for_its_own_user_only(console, ana):
    key = "k" * 43
    first, second, other = (
        ana.log_in(key=key),
        ana.log_in(key=key),
        console.member("bo@acme.example").log_in(key=key),
    )
    assert first.login["installation"] == second.login["installation"] != other.login["installation"]
    assert (first.get("/api/cli/me").status_code, second.get("/api/cli/me").status_code) == (401, 200)


def test_tokens_expire_and_rotate(ana):
    machine, old = ana.machine, ana.machine.login
    with later(minutes=15, seconds=1):
        assert refusal(machine.get("/api/cli/me")) == (401, "AUTH_EXPIRED")
        assert machine.get("/cli/connect/list").json()["error"] == "connector_unauthorized"
        new = machine.refresh().json()
        assert new["accessToken"] != old["accessToken"] and new["refreshToken"] != old["refreshToken"]
        assert machine.get("/api/cli/me").ok
        stale = machine.get("/api/cli/me", headers={"Authorization": f"Bearer {old['accessToken']}"})
        assert refusal(stale) == (401, "AUTH_EXPIRED")
    with later(days=31):
        assert refusal(machine.refresh()) == (401, "AUTH_EXPIRED")


def refresh_with(console, token):
    return Http(console.url).post("/api/cli/auth/refresh", json={"refreshToken": token})


def test_commands_that_refresh_at_the_same_moment_all_get_working_tokens(console, ana):
    token = ana.machine.login["refreshToken"]
    pairs = {
        (r.json()["accessToken"], r.json()["refreshToken"])
        for r in at_once(8, lambda: refresh_with(console, token))
    }
    [(access, refresh)] = pairs
    assert ana.machine.get("/api/cli/me", headers={"Authorization": f"Bearer {access}"}).ok
    assert refresh_with(console, refresh).ok


def test_a_refresh_cannot_bring_back_a_login_that_ends_meanwhile(console, ana, monkeypatch):
    successor, token = logins._successor, ana.machine.login["refreshToken"]
    logout = Thread(
        target=ana.machine.post, args=["/api/cli/auth/logout"], kwargs={"json": {"refreshToken": token}}
    )

    def slowly(*arguments):
        if not logout.ident:
            logout.start()
            logout.join(0.3)  # It either finishes, or waits for this refresh.
        return successor(*arguments)

    monkeypatch.setattr(logins, "_successor", slowly)
    renewed = refresh_with(console, token).json()
    logout.join()
    assert refresh_with(console, renewed["refreshToken"]).status_code == 401


def test_a_refresh_whose_reply_was_lost_can_be_repeated_much_later(console, ana):
    refresh_with(console, ana.machine.login["refreshToken"])
    with later(days=2):
        assert ana.machine.refresh().ok
        assert ana.machine.get("/api/cli/me").ok


def test_an_old_refresh_token_used_after_its_successor_ends_the_login(console, ana):
    copied = ana.machine.login["refreshToken"]
    ana.machine.refresh()
    assert ana.machine.get("/api/cli/me").ok
    with later(minutes=2):
        assert refusal(refresh_with(console, copied)) == (401, "AUTH_REQUIRED")
        assert refusal(ana.machine.get("/api/cli/me")) == (401, "AUTH_REQUIRED")
    assert "may have been copied" in ana.browser.read("/activity")


def test_logout_ends_both_tokens_even_after_the_access_token_expired(ana):
    machine = ana.machine
    with later(hours=1):
        assert machine.post("/api/cli/auth/logout", json={"refreshToken": machine.login["refreshToken"]}).ok
    assert refusal(machine.get("/api/cli/me")) == refusal(machine.refresh()) == (401, "AUTH_REQUIRED")


def test_a_login_stops_with_its_membership(ana):
    machine = ana.machine
    Membership.objects.update(ended_at=timezone.now())
    assert refusal(machine.get("/api/cli/me")) == refusal(machine.refresh()) == (403, "INSTALLATION_REVOKED")
    assert machine.get("/cli/connect/list").status_code == 401


def test_calls_are_limited_per_login(ana, settings):
    settings.RATE_LIMIT_PER_MINUTE = 2
    replies = [ana.machine.get("/api/cli/me") for _ in range(5)]
    limited = next(reply for reply in replies if not reply.ok)
    assert refusal(limited) == (429, "RATE_LIMITED") and int(limited.headers["Retry-After"]) <= 60
    assert ana.log_in("another").get("/api/cli/me").ok


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"null", b"\xff\xfe", b'{"a": NaN}', b"[" * 5000, b'{"deviceCode": "\\ud800"}']
)
@pytest.mark.parametrize(
    "route", ["/api/cli/auth/exchange", "/api/tools/gmail.message.read", "/cli/exec/c_1"]
)
def test_malformed_json_is_a_clear_error(ana, route, body):
    reply = ana.machine.post(route, data=body)
    assert reply.status_code == 400 and "PAYLOAD_INVALID" in reply.text
