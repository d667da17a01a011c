import os

import pytest

from tests.cli.stub import refusal, result

LABELS = "gmail.label.list"
STARTED = {
    "connectUrl": "https://console.invalid/c",
    "pendingGrantId": "g_1",
    "expiresAt": "2999-01-01T00:00Z",
}


@pytest.mark.parametrize(
    ("command", "tool", "parameters"),
    [
        ("gmail list", "gmail.message.list", {}),
        (
            "gmail search --q a --label X,Y --max 5 --cursor c",
            "gmail.message.list",
            {"q": "a", "labelIds": ["X", "Y"], "maxResults": 5, "pageToken": "c"},
        ),
        ("gmail read a/b --offset 0", "gmail.message.read", {"id": "a/b", "offset": 0}),
        ("gmail read m --max-chars 500", "gmail.message.read", {"id": "m", "maxChars": 500}),
        ("gmail list --q newer_than:7d", "gmail.message.list", {"q": "newer_than:7d"}),
        ("gmail thread t", "gmail.thread.read", {"id": "t"}),
        ("gmail thread t --max-chars 500", "gmail.thread.read", {"id": "t", "maxChars": 500}),
        ("calendar events --from today --tz UTC", "gcal.event.list", {"timeMin": "today", "timeZone": "UTC"}),
        (
            "calendar freebusy --calendar a --tz UTC",
            "gcal.freebusy.query",
            {"calendarIds": ["a"], "timeZone": "UTC"},
        ),
    ],
)
def test_a_read_is_one_request_with_only_what_was_given(ravi, console, command, tool, parameters):
    console.tool(tool, result())
    assert ravi(*command.split(), "--connector", "a+b@example.com", "--json").json == result()[1]
    [request] = console.requests
    assert (request.json, request.query) == (parameters, {"connector": "a+b@example.com"})


@pytest.mark.parametrize(
    ("variable", "terminal", "context"),
    [
        ("NOTHING", False, {"speaker": {"kind": "terminal"}, "conversation": "terminal"}),
        ("RAVI_SESSION_KEY", True, {"speaker": {"kind": "agent"}, "conversation": "automation"}),
        (
            "CODEX_SANDBOX",
            True,
            {"speaker": {"kind": "owner"}, "conversation": "terminal", "agentId": "codex"},
        ),
    ],
)
def test_the_context_says_who_asks(ravi, console, variable, terminal, context):
    os.environ[variable] = "1"
    ravi("gmail", "labels", terminal=terminal)
    assert console.requests[0].context == {"v": 1, **context}


def test_each_command_at_a_terminal_is_its_own_turn(ravi, console):
    for _ in range(2):
        ravi("gmail", "labels", terminal=True)
    assert len({bytes.fromhex(request.context["turnKey"]) for request in console.requests}) == 2


def test_a_turn_token_needs_no_store_and_sends_no_context(ravi, stub, state):
    os.environ.update(RAVI_TURN_TOKEN="turn", RAVI_CONSOLE_URL=stub.url, RAVI_AGENT_ID="desk")
    stub.tool(LABELS, result(labels=[]))
    assert ravi("gmail", "labels").code == 0
    headers = stub.requests[0].headers
    assert (headers["Authorization"], headers["X-Ravi-Exec-Context"]) == ("Bearer turn", None)
    assert not state.exists()


def test_logged_out_says_so(ravi):
    assert ravi("gmail", "list").err == "AUTH_REQUIRED: You are not logged in.\nRun `ravi login`.\n"


@pytest.mark.parametrize("nested", [True, False])
def test_an_error_that_ravi_has_never_heard_of_passes_through(ravi, console, nested):
    status, body = refusal(418, "BRAND_NEW", 3, True, reconnectLink="https://console.invalid/r")
    fields = body["error"] | {"chatLine": "No."}
    console.tool(LABELS, (status, {"error": fields} if nested else {"error": "brand_new", **fields}))
    failed = ravi("gmail", "labels", "--json")
    assert failed.code == 3
    assert failed.error == {
        "code": "BRAND_NEW",
        "message": "It failed.",
        "retryable": True,
        "status": 418,
        "suggestedAction": "Try this.",
        "chatLine": "No.",
        "reconnectLink": "https://console.invalid/r",
    }
    assert (
        ravi("gmail", "labels").err
        == "BRAND_NEW: It failed.\nTry this.\nLink: https://console.invalid/r\nTell the person: No.\n"
    )


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ((502, b"<html>"), "SERVER_UNAVAILABLE"),
        ((200, b"<html>"), "SERVER_UNAVAILABLE"),
        ((200, []), "SERVER_UNAVAILABLE"),
        ((200, {"result": 1}), "SERVER_UNAVAILABLE"),
        ((401, b"\xff"), "AUTH_REQUIRED"),
        ((403, {"error": None}), "ORG_ACCESS_DENIED"),
        ((429, {"error": {"code": 5}}), "RATE_LIMITED"),
        ((302, b"", ("Location", "/elsewhere")), "PAYLOAD_INVALID"),
    ],
)
def test_an_odd_reply_is_judged_by_its_status(ravi, console, answer, code):
    console.tool(LABELS, answer)
    assert ravi("gmail", "labels", "--json").error["code"] == code
    assert len(console.requests) == 1


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ({"status": "expired"}, "CONNECTOR_AUTH_EXPIRED"),
        ({"status": "rejected"}, "CONNECTOR_AUTH_REJECTED"),
        ({"status": "consumed"}, "CONNECTOR_AUTH_STATE_INVALID"),
        ({"status": "consumed", "connectorId": "c_1"}, None),
    ],
)
def test_connect_waits_for_the_browser(ravi, console, opened, ending, code):
    console.on("/api/cli/connectors/connect/start", (200, STARTED))
    console.on("/cli/connect/status/g_1", (200, {"status": "pending"}), (200, ending))
    assert ravi("connectors", "add", "google", "--json").json.get("error", {}).get("code") == code
    assert opened == [STARTED["connectUrl"]]


def test_connect_without_opening_returns_at_once(ravi, console):
    console.on("/api/cli/connectors/connect/start", (200, STARTED))
    started = ravi("connectors", "connect", "google", "--read-only", "--no-open", "--json").json
    assert started == {"status": "started", **STARTED, "openAs": "u_1@example.com"}
    assert [call.json for call in console.requests] == [{"provider": "google", "accessMode": "read_only"}]


def test_restrict_applies_at_once_and_shows_warnings(ravi, console):
    console.on(
        "/api/connectors/c_1/restrict", (200, {"changed": True, "summary": ["A."], "warnings": ["B."]})
    )
    assert ravi("connectors", "restrict", "c_1").code == 2
    done = ravi("connectors", "restrict", "c_1", "--only-label", "a,b", "--only-to", "x.org")
    assert (done.out, "Warning: B." in done.err) == ("A.\n", True)
    assert [call.json for call in console.requests] == [{"onlyLabels": ["a,b"], "onlyTo": ["x.org"]}]


def test_lists_are_paged_here(ravi, console):
    rows = [{"id": f"id_{number}", "status": "active"} for number in range(3)]
    console.on("/cli/connect/list", (200, {"connections": rows}))
    console.on("/api/cli/projects", (200, {"projects": rows}))
    assert ravi("connectors", "list", "--offset", "2", "--fields", "id", "--json").json == {
        "connections": [{"id": "id_2"}],
        "pagination": {"total": 3, "limit": 50, "offset": 2, "returned": 1},
    }
    assert "--offset 2" in ravi("cloud", "projects", "list", "--limit", "2").err


def test_an_empty_search_passes_on_the_consoles_notice(ravi, console):
    for _ in range(2):
        console.tool("gmail.message.list", result(messages=[], notice="Some mail is withheld."))
    listed = ravi("gmail", "list")
    assert (listed.out, listed.err) == ("", "No messages.\nSome mail is withheld.\n")
    assert ravi("gmail", "list", "--json").err == ""
