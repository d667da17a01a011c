"""`ravi` inside the sandbox, against a real Console."""

import json

from ravi_cli.runtime.sandbox.program import ConsoleAccess
from tests.sandbox.marks import needs_sandbox

pytestmark = needs_sandbox


def test_ravi_and_its_mcp_server_work_through_the_proxy(sandboxed, console, mia):
    facts = {"agentId": "desk", "speaker": "operator", "conversation": "none", "sessionShared": False}
    access = ConsoleAccess(console.url, mia.machine.post("/api/turns", json=facts).json()["token"])
    listed = sandboxed("ravi gmail list --json", console=access)
    assert listed.exit_code == 0, listed

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    calls = [{"id": 1, "method": "initialize", "params": hello}, {"id": 2, "method": "tools/list"}]
    stdin = "".join(json.dumps({"jsonrpc": "2.0", **call}) + "\n" for call in calls).encode()
    assert "gmail_message_list" in sandboxed("ravi mcp", stdin=stdin, console=access).stdout

    other = sandboxed("RAVI_TURN_TOKEN=other ravi gmail list", console=access)
    assert other.exit_code == 1 and "A turn reaches the Console only with" in other.stderr
