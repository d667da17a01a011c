"""The official TypeScript client lists the tools and calls each, checking results against their schemas."""

import json
import os
import subprocess
from datetime import date
from pathlib import Path

import pytest

from tests.journeys.terminal import PATIENCE
from tests.mcp_clients.assistant import CURRENT, OLDER
from tests.people import ALWAYS, MAIL, context_header

pytestmark = pytest.mark.skipif(
    not os.environ.get("RAVI_TEST_TYPESCRIPT"),
    reason="Needs Node and npm's @modelcontextprotocol/client: run `make test-typescript`.",
)
SCRIPT = Path(__file__).parent / "typescript/call.mjs"
DAY = {"timeMin": "2030-01-01T00:00:00Z", "timeMax": "2030-01-02T00:00:00Z"}


@pytest.fixture(params=["url", "stdio"])
def server(request, console, mia):
    if request.param == "stdio":
        return {"stdio": request.getfixturevalue("relay").model_dump(include={"command", "args", "env"})}
    headers = {
        "Authorization": mia.machine.headers["Authorization"],
        "X-Ravi-Exec-Context": context_header(speaker={"kind": "owner"}, agentId="editor"),
    }
    return {"url": f"{console.url}/mcp", "headers": headers}


@pytest.mark.parametrize(("mode", "revision"), [("auto", CURRENT), ("legacy", OLDER)])
def test_every_tool_answers_within_its_schema(server, mia, mode, revision):
    mia.set_tools(ALWAYS)
    message = mia.mailbox.add_message(subject="Roadmap")
    mia.mailbox.add_event(summary="Holiday", start=date(2030, 1, 1), end=date(2030, 1, 2))
    calls = [  # Writes first, because after a read they would ask.
        ("gmail_draft_create", MAIL),
        ("gmail_message_send", MAIL),
        ("gmail_draft_reply", {"id": message.id, "body": "Later."}),
        ("gmail_label_list", {}),
        ("gmail_message_list", {"q": "Roadmap"}),
        ("gmail_message_read", {"id": message.id}),
        ("gmail_thread_read", {"id": message.thread_id}),
        ("gcal_event_list", DAY),
        ("gcal_freebusy_query", DAY),
        ("gmail_message_reply", {"id": message.id, "body": "Thanks."}),
    ]
    plan = json.dumps({**server, "mode": mode, "calls": calls})
    done = subprocess.run(["node", SCRIPT], input=plan, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)

    assert report["revision"] == revision
    assert {tool["name"] for tool in report["tools"]} == {*dict(calls), "approval_wait"}
    assert all(tool["outputSchema"] for tool in report["tools"])
    *answered, held = report["results"]
    for result in answered:
        assert not result.get("isError"), result
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
    assert held["isError"] and held["_meta"]["ravi/error"]["code"] == "CONNECTOR_APPROVAL_REQUIRED"
    assert len(mia.mailbox.sent) == 1
