"""What the peer's rows do, with the peer's own tools. Its answers are text, and each one is checked."""

import json
import re

from benchmarks import mails
from benchmarks.actions import PAGE_ROWS, Action, Prepare, new_mail
from benchmarks.stage import Stage
from benchmarks.ways import NEWEST_MCP, mcp_request
from benchmarks.web import Client, Json, Reply, expect
from demo.sample import SAMPLE_EMAIL


def _result(reply: Reply) -> Json:
    """Return the result of the peer's reply, from plain JSON or from the last event of a stream."""
    expect(reply.status == 200, f"status 200, not {reply.status}", reply.body)
    events = re.findall(rb"(?m)^data: (.+)", reply.body)
    message = json.loads(events[-1] if events else reply.body)
    expect("result" in message and not message["result"].get("isError"), "a result from the peer", message)
    result: Json = message["result"]
    return result


class _Tools:
    def __init__(self, stage: Stage, version: str = NEWEST_MCP) -> None:
        self._client = Client(stage.peer.url, {"Accept": "application/json, text/event-stream"})
        self._version = version
        if version != NEWEST_MCP:
            self._open_session()

    def _open_session(self) -> None:
        client = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": self._version, "capabilities": {}, "clientInfo": client}
        reply = self._client.post(
            "/mcp", {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}
        )
        _result(reply)
        self._client.headers["Mcp-Session-Id"] = reply.headers["Mcp-Session-Id"]
        self._client.post("/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"})

    def call(self, name: str, **arguments: object) -> str:
        request = mcp_request(name, {"user_google_email": SAMPLE_EMAIL, **arguments}, self._version)
        return str(_result(self._client.post("/mcp", *request))["content"][0]["text"])


def read(version: str = NEWEST_MCP) -> Prepare:
    def prepare(stage: Stage) -> Action:
        tools = _Tools(stage, version)

        def act() -> None:
            text = tools.call("get_gmail_message_content", message_id=stage.message_id)
            expect(mails.SENTENCE in text, "the message's text", text)

        return act

    return prepare


def read_as_batch(stage: Stage) -> Action:
    """Read one message with the peer's tool for many, which takes one round trip where its tool for one takes two."""
    tools = _Tools(stage)

    def act() -> None:
        text = tools.call("get_gmail_messages_content_batch", message_ids=[stage.message_id])
        expect(mails.SENTENCE in text, "the message's text", text)

    return act


def send(**options: object) -> Prepare:
    def prepare(stage: Stage) -> Action:
        tools = _Tools(stage)

        def act() -> None:
            mail = new_mail(stage)
            text = tools.call("send_gmail_message", **mail | {"to": mail["to"][0]}, **options)
            expect(re.search(r"Email sent! Message ID: [0-9a-f]+", text), "the sent message's id", text)

        return act

    return prepare


def _check_rows(text: str) -> None:
    """Check the rows of the peer's list. It gives no snippets, and shows a missing header in brackets."""
    for header in ("Subject", "From"):
        found = re.findall(rf"(?m)^ *{header}: [^(\n]", text)
        expect(len(found) == PAGE_ROWS, f"{PAGE_ROWS} rows with {header}", text)


def _search(tools: _Tools, **options: object) -> str:
    return tools.call("search_gmail_messages", query="", page_size=PAGE_ROWS, **options)


def search(stage: Stage) -> Action:
    tools = _Tools(stage)
    return lambda: _check_rows(_search(tools, include_headers=True))


def search_in_two_calls(stage: Stage) -> Action:
    tools = _Tools(stage)

    def act() -> None:
        ids = re.findall(r"Message ID: (\w+)", _search(tools))
        _check_rows(tools.call("get_gmail_messages_content_batch", message_ids=ids, format="metadata"))

    return act
