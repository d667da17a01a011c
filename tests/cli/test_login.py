import json
import os
import time
from urllib.parse import parse_qs

import pytest

from ravi_cli.console.store import LoginStore
from tests.cli.stub import grant, refusal, result

EXCHANGE, REFRESH = "/api/cli/auth/exchange", "/api/cli/auth/refresh"
PENDING = refusal(409, "AUTH_PENDING", retryable=True)
PAST = "2001-01-01T00:00:00Z"


@pytest.fixture
def door(stub):
    endpoints = {"deviceAuthorization": f"{stub.url}/device"}
    stub.on("/api/cli/auth/config", (200, {"configured": True, "clientId": "cli", "endpoints": endpoints}))
    code = {"device_code": "dc", "user_code": "AB-CD", "verification_uri": f"{stub.url}/ok", "interval": 3}
    stub.on("/device", (200, code))
    stub.on(EXCHANGE, (200, grant()))
    stub.on("/api/cli/auth/logout", (204, b""))
    os.environ["RAVI_CONSOLE_URL"] = stub.url
    return stub


def test_login_waits_at_the_consoles_pace_and_stores_privately(ravi, door, state, pauses, opened):
    os.environ["RAVI_CLI_INSTALLATION_NAME"] = "desk"
    busy = (*refusal(429, "RATE_LIMITED"), ("Retry-After", "20"))
    door.on(EXCHANGE, PENDING, (502, b"down"), busy, (200, grant()))
    done = ravi("login", "--json")
    assert done.json["session"]["user"]["id"] == "u_1"
    assert "access-1" not in done.out
    assert pauses == [3, 6, 20]
    assert opened == [f"{door.url}/ok?user_code=AB-CD"]
    assert parse_qs(door.calls("/device")[0].body.decode())["name"] == ["desk"]
    root = state / "cloud-auth"
    assert json.loads((root / "active.json").read_text())["activeUserId"] == "u_1"
    assert json.loads((root / "users/u_1/credentials.json").read_text())["accessToken"] == "access-1"
    for path in (root, *root.rglob("*")):
        assert path.stat().st_mode & 0o777 == (0o700 if path.is_dir() else 0o600)


@pytest.mark.parametrize(("flags", "polls"), [(["--no-poll"], 1), (["--timeout-seconds", "6"], 3)])
def test_an_unapproved_login_stores_nothing(ravi, door, flags, polls):
    door.on(EXCHANGE, PENDING)
    assert ravi("login", "--json", *flags).error["code"] == "AUTH_PENDING"
    assert len(door.calls(EXCHANGE)) == polls
    assert LoginStore().active() is None


def test_the_machine_key_outlives_logout(ravi, door):
    assert [ravi(command).code for command in ("login", "logout", "login")] == [0, 0, 0]
    first, second = (call.json["installation"]["machineFingerprint"] for call in door.calls(EXCHANGE))
    assert first == second
    assert len(first) == 43


def test_login_has_no_default_console(ravi):
    assert ravi("login", "--json").error["code"] == "USAGE_ERROR"


@pytest.mark.parametrize("url", ["http://console.invalid", "console", "https://", "http://[", "https://a b"])
def test_login_refuses_an_unsafe_or_malformed_address(ravi, monkeypatch, url):
    monkeypatch.delattr("ravi_cli.console.transport.request")
    refused = ravi("login", "--console", url, "--json")
    assert (refused.code, refused.error["code"]) == (2, "PAYLOAD_INVALID")


def test_a_user_id_cannot_leave_the_store(ravi, door):
    door.on(EXCHANGE, (200, grant(user_id="..")))
    assert ravi("login", "--json").error["code"] == "SERVER_UNAVAILABLE"


def test_the_env_file_fills_in_what_the_environment_lacks(ravi, door, state):
    state.mkdir()
    (state / ".env").write_text("RAVI_CONSOLE_URL=nonsense\nRAVI_CLI_INSTALLATION_NAME=from-file\n")
    assert ravi("login").code == 0
    assert door.calls(EXCHANGE)[0].json["installation"]["name"] == "from-file"


def test_an_unusable_state_folder_is_explained_before_anyone_approves(ravi, door, state):
    state.write_text("a file")
    assert ravi("login", "--json").error["code"] == "STATE_UNAVAILABLE"
    assert door.requests == []


@pytest.mark.parametrize("name", ["active.json", "users/u_1/credentials.json"])
@pytest.mark.parametrize("damage", [b"{", b"[]", b"\xff", b'{"activeUserId": 7}', 0o644])
def test_logging_in_again_cures_a_damaged_store(ravi, door, console, state, name, damage):
    path = state / "cloud-auth" / name
    path.chmod(damage) if isinstance(damage, int) else path.write_bytes(damage)
    door.on("/api/cli/me", (200, {"user": {"id": "u_1"}}))
    assert ravi("whoami", "--json").error["code"] == "CREDENTIALS_INVALID"
    assert ravi("login").code == ravi("whoami").code == 0


def test_logout_works_without_the_console_and_activates_the_first_user_left(ravi, stub, log_in):
    for user_id in ("u_2", "u_1", "u_3"):
        log_in(user_id=user_id)
    stub.stop()
    done = ravi("logout", "--json").json
    assert (done["loggedOut"], done["revoked"]) == (True, False)
    assert LoginStore().active_user_id() == "u_1"


def test_logout_also_ends_a_login_that_a_failed_refresh_left_inactive(ravi, door, log_in):
    log_in(user_id="u_0")
    log_in(expires=PAST)
    door.on(REFRESH, refusal(403, "INSTALLATION_REVOKED"))
    assert ravi("whoami").code == 1
    assert ravi("logout", "--json").json["revoked"] and LoginStore().user_ids() == []


def test_whoami_names_the_installation_and_its_scopes(ravi, console):
    machine, scopes = {"id": "i_1", "name": "desk"}, ["console.projects.read", "console.projects.link"]
    console.on("/api/cli/me", (200, grant() | {"localInstallation": machine, "scopes": scopes}))
    assert ravi("whoami").out.splitlines() == [
        "User:         u_1@example.com",
        "Organization: Corp",
        "Machine:      desk",
        "Installation: i_1",
        "Scopes:       console.projects.read console.projects.link",
        f"Console:      {console.url}",
    ]
    assert "access-1" not in ravi("whoami", "--json").out


def test_logout_for_another_console_changes_nothing(ravi, console):
    assert ravi("logout", "--console", f"{console.url}/other", "--json").error["code"] == "AUTH_REQUIRED"
    assert LoginStore().active()


def test_a_refused_token_is_refreshed_and_the_call_repeated(ravi, console):
    expired = 401, {"error": "connector_unauthorized", "code": "AUTH_EXPIRED", "message": "Expired."}
    console.on("/cli/connect/list", expired, (200, {"connections": []}))
    console.on(REFRESH, (200, {"accessToken": "access-2", "refreshToken": "refresh-2"}))
    assert ravi("connectors", "list").code == 0
    assert console.requests[-1].headers["Authorization"] == "Bearer access-2"
    assert LoginStore().active()["organization"]["name"] == "Corp"


@pytest.mark.parametrize(
    ("answer", "code", "active"),
    [
        (refusal(403, "INSTALLATION_REVOKED"), "INSTALLATION_REVOKED", None),
        (refusal(404, "NOT_FOUND"), "CREDENTIALS_INVALID", None),
        (refusal(429, "RATE_LIMITED"), "RATE_LIMITED", "u_1"),
        ((502, b"down"), "SERVER_UNAVAILABLE", "u_1"),
        ((404, b"a proxy"), "PAYLOAD_INVALID", "u_1"),
    ],
)
def test_only_the_consoles_refusal_ends_a_login(ravi, stub, log_in, answer, code, active):
    log_in(user_id="u_0")
    log_in(expires=PAST)
    stub.on(REFRESH, answer)
    assert ravi("gmail", "labels", "--json").error["code"] == code
    assert LoginStore().active_user_id() == active


def test_commands_at_the_same_moment_refresh_once(spawn, stub, log_in):
    def slowly(request):
        time.sleep(0.3)
        return 200, grant(token="2")

    log_in(expires=PAST)
    stub.on(REFRESH, slowly)
    stub.tool("gmail.label.list", result(labels=[]))
    for process in [spawn("gmail", "labels") for _ in range(3)]:
        process.communicate()
        assert process.returncode == 0
    assert len(stub.calls(REFRESH)) == 1
    assert {call.headers["Authorization"] for call in stub.calls("label.list")} == {"Bearer access-2"}


def listing(*slugs):
    return 200, {"projects": [{"id": f"p_{slug}", "slug": slug} for slug in slugs]}


@pytest.mark.parametrize("answer", [listing(), listing("a", "b"), (500, b""), refusal(401, "AUTH_EXPIRED")])
def test_a_login_succeeds_without_a_sole_project(ravi, door, state, answer):
    door.on("/api/cli/projects", answer)
    assert ravi("login").code == 0
    assert LoginStore().active() and not list(state.glob("cloud-scope/*.json"))


def test_a_login_succeeds_when_the_default_cannot_be_saved(ravi, door, state):
    door.on("/api/cli/projects", listing("site"))
    state.mkdir()
    (state / "cloud-scope").touch()
    done = ravi("login")
    assert done.code == 0 and "No default project" in done.err


def test_a_sole_project_becomes_the_default_but_replaces_none(ravi, door):
    door.on("/api/cli/projects", listing("site"), listing("shop"), listing("site", "shop"))
    assert "site, is now the global default" in ravi("login").err
    assert "can no longer see site" in ravi("login").err
    scope = ravi("cloud", "scope", "show", "--json").json["scope"]
    assert (scope["source"], scope["project"]["slug"]) == ("global", "site")
