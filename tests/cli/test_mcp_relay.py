"""`ravi mcp` against a scripted Console."""

import json
import os
import subprocess
import sys
import threading

import pytest
from mcp.shared.inbound import InboundModernRoute, classify_inbound_request

from tests.cli.stub import HANG_UP, grant, refusal

ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
REFRESH = "/api/cli/auth/refresh"


def rpc(request_id, method="tools/call", **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def notification(name, **params):
    return {"jsonrpc": "2.0", "method": f"notifications/{name}", "params": params}


def echo(request):
    if "id" not in request.json:
        return 202, b""
    answer = {"jsonrpc": "2.0", "id": request.json["id"], "result": request.json["params"]}
    return 200, json.dumps(answer, indent=2, ensure_ascii=False).encode()


def as_line(message):
    return (
        message if isinstance(message, bytes) else json.dumps(message, ensure_ascii=False).encode()
    ) + b"\n"


@pytest.fixture
def relay(ravi, stub):
    stub.on("/mcp", echo)

    def run(*messages, **options):
        outcome = ravi("mcp", "--agent", "editor", stdin=b"".join(map(as_line, messages)), **options)
        assert (outcome.code, outcome.err) == (0, "")
        return [json.loads(line) for line in outcome.out.splitlines()]

    return run


@pytest.fixture
def process():
    command = [sys.executable, "-c", "from ravi_cli.main import main; main()", "mcp", "--agent", "editor"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as running:
        running.tell = lambda message: running.stdin.write(as_line(message))
        running.hear = lambda: json.loads(running.stdout.readline())
        yield running
        running.kill()


@pytest.mark.parametrize(
    ("variable", "context"),
    [
        ("CLAUDECODE", {"speaker": {"kind": "owner"}, "conversation": "terminal", "agentId": "editor"}),
        ("RAVI_SESSION_KEY", {"speaker": {"kind": "agent"}, "conversation": "automation"}),
    ],
)
def test_it_counts_as_the_named_agent_outside_a_runtime(relay, console, variable, context):
    os.environ[variable] = "1"
    relay(rpc(1))
    assert console.requests[0].context == {"v": 1, **context}


def test_a_turn_uses_its_token_and_not_the_login(relay, console):
    os.environ.update(RAVI_TURN_TOKEN="turn", RAVI_CONSOLE_URL=console.url)
    relay(rpc(1))
    assert console.requests[0].headers["Authorization"] == "Bearer turn"
    assert "X-Ravi-Exec-Context" not in console.requests[0].headers


def test_a_reply_is_one_line_of_utf8_in_any_locale(relay, console):
    text = "Olá\n\u2028日本 🙂"
    assert relay(rpc("a", text=text), encoding="ascii") == [
        {"jsonrpc": "2.0", "id": "a", "result": {"text": text}}
    ]


def test_a_handshake_sets_the_headers_of_what_follows(relay, console):
    console.on("/mcp", lambda request: (*echo(request), ("Mcp-Session-Id", "s1")))
    hello = rpc(0, "initialize", protocolVersion="2025-11-25")
    assert [reply["id"] for reply in relay(hello, notification("initialized"), rpc(1))] == [0, 1]
    sent = [
        (call.headers["MCP-Protocol-Version"], call.headers["Mcp-Session-Id"]) for call in console.requests
    ]
    assert sent == [(None, None), ("2025-11-25", "s1"), ("2025-11-25", "s1")]


@pytest.mark.parametrize("name", ["gmail_message_list", "é\r\nX: y", " ", "", "=?base64?QQ==?="])
def test_the_sdk_accepts_the_routing_headers(relay, console, name):
    relay(rpc(1, name=name, _meta=ENVELOPE))
    [request] = console.requests
    headers = {header.lower(): value for header, value in request.headers.items()}
    assert isinstance(classify_inbound_request(request.json, headers=headers), InboundModernRoute)


def test_a_protocol_error_gets_the_id_of_its_request(relay, console):
    error = {"code": -32022, "message": "Unsupported", "data": {"supported": ["2026-07-28"]}}
    console.on("/mcp", (400, {"jsonrpc": "2.0", "id": None, "error": error}))
    assert relay(rpc(7), notification("initialized")) == [{"jsonrpc": "2.0", "id": 7, "error": error}]


@pytest.mark.parametrize(
    ("line", "code"),
    [(b"{", -32700), (b'"\xff"', -32700), (b"[]", -32600), (b"{}", -32600), (rpc([1]), -32600)],
)
def test_a_bad_line_is_refused_and_the_next_one_served(relay, console, line, code):
    refused, served = relay(line, b" ", {"jsonrpc": "2.0", "id": 9, "result": {}}, rpc(1))
    assert (refused["id"], refused["error"]["code"], served["result"]) == (None, code, {})


@pytest.mark.parametrize("lost", [HANG_UP, (502, b"Bad gateway"), (200, {"not": "MCP"}), (202, b"")])
def test_a_lost_reply_to_a_tool_call_is_not_repeated(relay, console, lost):
    console.on("/mcp", lost)
    errors = {reply["id"]: reply["error"] for reply in relay(rpc(1), rpc(2, "tools/list"))}
    assert "check Sent" in errors[1]["message"] and not errors[1]["data"]["retryable"]
    assert "Check that the Console is running" in errors[2]["message"]
    assert len(console.requests) == 2


def test_a_refusal_or_an_absent_console_says_what_to_do(relay, console):
    console.on("/mcp", refusal(429, "RATE_LIMITED"))
    [limited] = relay(rpc(1))
    assert limited["error"]["message"] == "It failed. Try this."
    assert limited["error"]["data"]["code"] == "RATE_LIMITED"
    console.stop()
    [down] = relay(notification("initialized"), rpc(1))
    assert "Cannot reach the Console" in down["error"]["message"] and "Sent" not in down["error"]["message"]


def test_concurrent_requests_renew_the_login_once(relay, console):
    expired = refusal(401, "AUTH_EXPIRED")
    console.on(
        "/mcp", lambda call: echo(call) if call.headers["Authorization"] == "Bearer access-2" else expired
    )
    console.on(REFRESH, (200, grant(token="2")))
    assert [reply["result"] for reply in relay(*map(rpc, range(4)))] == [{}] * 4
    assert len(console.calls(REFRESH)) == 1


def test_a_later_login_needs_no_restart(process, stub, log_in):
    stub.on("/mcp", echo)
    process.tell(rpc(1))
    assert process.hear()["error"]["message"] == "You are not logged in. Run `ravi login`."
    log_in()
    process.tell(rpc(2))
    assert process.hear()["result"] == {}


def test_a_wait_blocks_nothing_and_a_cancelled_one_gets_no_reply(process, console):
    decided = threading.Event()
    console.on("/mcp", lambda call: (call.json["id"] == "quick" or decided.wait(60)) and echo(call))
    for message in (rpc(1), rpc("1"), notification("cancelled", requestId=1), rpc("quick")):
        process.tell(message)
    assert process.hear()["id"] == "quick"
    decided.set()
    assert process.hear()["id"] == "1"
    assert process.communicate(timeout=60) == (b"", b"")
    assert process.returncode == 0


def test_a_client_that_stops_listening_causes_no_traceback(process, console):
    console.on("/mcp", echo)
    process.stdout.close()
    process.tell(rpc(1))
    process.stdin.close()
    assert (process.wait(60), process.stderr.read()) == (1, b"")


def test_it_starts_without_the_sdk(spawn):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    modules = set(spawn("mcp", "--agent", "editor", prelude=report).communicate()[0].split())
    assert "ravi_cli.mcp.relay" in modules and not modules & {"mcp", "pydantic", "django", "asyncio"}


@pytest.mark.parametrize("args", [(), ("--agent", ""), ("--agent", "a\nb")])
def test_misuse_stays_off_stdout(ravi, args):
    outcome = ravi("mcp", *args)
    assert (outcome.code, outcome.out) == (2, "") and "--agent" in outcome.err
