import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ravi_cli.commands.gmail.addresses import split_addresses
from tests.cli.stub import HANG_UP, SEND, refusal, result

TOOL = "gmail.message.send"
SENT = result(messageId="m_1", threadId="t_1")
LINK = "https://console.invalid/connectors/approvals/ap_1"
STATUS = "/cli/approvals/ap_1"


def asks(link=LINK):
    return refusal(409, "CONNECTOR_APPROVAL_REQUIRED", 3, approvalId="ap_1", approvalLink=link)


def test_a_plan_has_upstreams_keys_and_makes_no_call(ravi, console):
    plan = ravi(*SEND, "--cc", "a@b.c; d@e.f", "--json")
    assert (plan.code, plan.json["op"], plan.error["dryRun"]) == (3, "gmail send", True)
    assert plan.error["plan"] == {
        "fromPresent": False,
        "toCount": 1,
        "ccCount": 2,
        "bccCount": 0,
        "subjectChars": 2,
        "bodyChars": 6,
        "inReplyToPresent": False,
    }
    assert "Lunch?" in ravi(*SEND).out
    assert console.requests == []


@pytest.mark.parametrize(
    ("args", "path"),
    [
        (SEND, TOOL),
        (("gmail", "draft", *SEND[2:]), "gmail.draft.create"),
        (("gmail", "draft", "create", *SEND[2:]), "gmail.draft.create"),
        (("gmail", "reply", "m_1", "--body", "Yes"), "gmail.message.reply"),
        (("gmail", "draft", "reply", "m_1", "--body", "Yes"), "gmail.draft.reply"),
        (("connectors", "revoke", "c/1\n"), "/cli/connect/revoke/c%2F1%0A"),
    ],
)
def test_every_write_waits_for_execute(ravi, console, args, path):
    path = path if "/" in path else f"/api/tools/{path}"
    console.on(path, SENT)
    assert (ravi(*args).code, ravi(*args, "--execute").code) == (3, 0)
    assert [request.path for request in console.requests] == [path]


@pytest.mark.parametrize(
    "extra",
    [
        ("--subject", "Hi\nBcc: eve@example.com"),
        ("--to", "a@b.c\r\nBcc: eve@example.com"),
        *(("--cc", text) for text in ("ana", "ana@", "a@b@c", "Ana <a@b", "Doe, Jane <a@b>", '"Ana <a@b>')),
        ("--body-file", "also.txt"),
        ("--approval", "ap\n1"),
        ("--idempotency-key", "clé"),
        ("--subject", "caf\udce9"),
    ],
)
def test_even_a_plan_refuses_bad_input(ravi, console, extra):
    refused = ravi(*SEND, *extra, "--json")
    assert (refused.code, refused.error["code"]) == (2, "USAGE_ERROR")


addresses = st.builds("{}@{}.org".format, st.text("ab.+'é", min_size=1), st.text("xy-", min_size=1))
names = st.sampled_from(["Ana", "Ana Maria", "李 雷", '"Doe, Jane"', '"a; <b@c>"', r'"say \"hi\""', '"a@b"'])
recipients = addresses | st.builds("{} <{}>".format, names, addresses)


@settings(derandomize=True, max_examples=60, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(recipients, st.sampled_from([",", ";", " ", ", ", " ;\t"]))))
def test_recipients_survive_any_separator(pairs):
    typed = "".join(recipient + separator for recipient, separator in pairs)
    assert split_addresses([typed], "--to") == [recipient for recipient, _ in pairs]


@pytest.mark.parametrize("source", [(), ("--body", "-"), ("--body-file", "-"), ("--body-file", "FILE")])
def test_the_body_comes_from_a_file_or_stdin(ravi, console, tmp_path, source):
    def send(content):
        (tmp_path / "body").write_bytes(content)
        options = [word.replace("FILE", str(tmp_path / "body")) for word in source]
        return ravi(*SEND[:-2], *options, "--execute", stdin=content)

    console.tool(TOOL, SENT)
    assert send("Olá".encode("latin-1")).code == send("Hi".encode("utf-16-le")).code == 2
    assert send("Olá".encode("utf-8-sig")).code == 0
    assert [call.json for call in console.requests] == [
        {"to": ["ana@example.com"], "subject": "Hi", "body": "Olá"}
    ]


@pytest.mark.parametrize("terminal", [True, False])
def test_a_mail_needs_a_text(ravi, console, terminal):
    assert ravi(*SEND[:-2], terminal=terminal).code == 2


@pytest.mark.parametrize("loss", [HANG_UP, (504, b"<h1>Timeout</h1>"), (200, b'{"res'), (200, {})])
def test_a_lost_reply_is_asked_for_again_with_the_same_key(ravi, console, loss):
    console.tool(TOOL, loss, SENT)
    assert ravi(*SEND, "--execute").code == 0
    first, second = (request.headers["Idempotency-Key"] for request in console.requests)
    assert first
    assert first == second


@pytest.mark.parametrize("then", [HANG_UP, refusal(429, "RATE_LIMITED", retryable=True), (404, b"proxy")])
def test_an_outcome_that_cannot_be_learned_is_unknown(ravi, console, then):
    console.tool(TOOL, HANG_UP, then)
    lost = ravi(*SEND, "--execute", "--json")
    assert (lost.code, lost.error["code"], lost.error["retryable"]) == (1, "CONNECTOR_SEND_UNKNOWN", False)
    assert len(console.requests) == 2


def test_a_write_that_never_left_may_be_retried(ravi, console):
    console.stop()
    error = ravi(*SEND, "--execute", "--json").error
    assert (error["code"], error["retryable"]) == ("SERVER_UNAVAILABLE", True)
    assert console.url in error["message"]


def test_a_terminal_opens_the_page_waits_and_repeats_the_same_turn(ravi, console, opened):
    console.tool(TOOL, asks(), SENT)
    console.on(STATUS, (200, {"status": "pending"}), (503, b""), (429, b""), (200, {"status": "approved"}))
    assert ravi(*SEND, "--execute", terminal=True).code == 0
    first, second = console.calls(TOOL)
    assert opened == [LINK]
    assert second.headers["X-Ravi-Approval"] == "ap_1"
    assert first.context["turnKey"] == second.context["turnKey"]


@pytest.mark.parametrize("place", ["pipe", "json", "coding agent"])
def test_anywhere_else_exits_3_with_the_link(ravi, console, opened, place):
    console.tool(TOOL, asks())
    os.environ["CLAUDECODE"] = "1" if place == "coding agent" else ""
    held = ravi(*SEND, "--execute", *(["--json"] if place == "json" else []), terminal=place != "pipe")
    assert (held.code, opened, len(console.requests)) == (3, [], 1)
    assert LINK in held.out + held.err


def test_wait_opens_nothing_and_lets_the_console_word_a_denial(ravi, console, opened):
    console.tool(TOOL, asks(), refusal(403, "CONNECTOR_APPROVAL_DENIED", 3))
    console.on(STATUS, (200, {"status": "denied"}))
    denied = ravi(*SEND, "--execute", "--wait", "--json")
    assert (denied.code, denied.error["code"], opened) == (3, "CONNECTOR_APPROVAL_DENIED", [])
    assert LINK in denied.err


def test_waiting_ends_after_ten_minutes_with_the_original_error(ravi, console, pauses):
    console.tool(TOOL, asks())
    console.on(STATUS, (200, {"status": "pending"}))
    assert ravi(*SEND, "--execute", "--wait", "--json").error["code"] == "CONNECTOR_APPROVAL_REQUIRED"
    assert (pauses[0], max(pauses), round(sum(pauses))) == (0.5, 2, 600)


def test_only_web_links_are_opened(ravi, console, opened):
    console.tool(TOOL, asks("file:///page"), SENT)
    console.on(STATUS, (200, {"status": "approved"}))
    assert (ravi(*SEND, "--execute", terminal=True).code, opened) == (0, [])


@pytest.mark.parametrize(
    ("command", "path"),
    [("connectors revoke c_1", "/cli/connect/revoke/c_1"), ("projects create site", "/api/cli/projects")],
)
def test_a_change_that_was_held_can_be_repeated_with_its_approval(ravi, console, command, path):
    console.on(path, asks(), (200, {"project": {"id": "p_1"}}))
    assert ravi(*command.split(), "--execute").code == 3
    assert ravi(*command.split(), "--execute", "--approval", "ap_1").code == 0
    assert [call.headers["X-Ravi-Approval"] for call in console.calls(path)] == [None, "ap_1"]
