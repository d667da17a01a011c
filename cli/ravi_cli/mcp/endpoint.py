"""Carries one JSON-RPC message to the Console's /mcp, with the headers that its protocol revision needs."""

import base64
import json
import re
from collections.abc import Mapping
from contextlib import suppress

from ravi_cli.console import transport
from ravi_cli.console.client import open_console
from ravi_cli.console.replies import CHECK_ADDRESS
from ravi_cli.errors import Json, ReplyLost

TIMEOUT_SECONDS = 90  # A tool may wait 50 seconds for an approval, and then send.
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_NAME_PARAMETERS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


class Endpoint:
    """The Console's /mcp, as one MCP client sees it. `agent` is the agent that the client counts as."""

    def __init__(self, agent: str | None) -> None:
        self._agent = agent
        self._handshake: dict[str, str] = {}  # What `initialize` settled, in the revisions that have it.

    def post(self, message: Json) -> Json | None:
        """Send one message and return the JSON-RPC reply, or None for a notification.

        It is safe to call from several threads.
        """
        # Opened anew each time: that sees a later login, and threads then share only the login's file lock.
        console = open_console(agent=self._agent)
        headers = {"Accept": "application/json, text/event-stream", **self._protocol_headers(message)}

        def attempt(own: Mapping[str, str]) -> Json | None:
            reply = transport.send(
                "POST", console.url, "/mcp", body=message, headers={**own, **headers}, timeout=TIMEOUT_SECONDS
            )
            if "id" not in message and reply.status < 300:
                return None
            answer = _rpc_reply(reply)
            if message["method"] == "initialize" and "result" in answer:
                self._remember_handshake(answer["result"], reply)
            return answer

        return console.authorized(attempt)

    def _protocol_headers(self, message: Json) -> Mapping[str, str]:
        """Return the MCP headers for a message: from its own `_meta` if it names a revision, else from
        `initialize`.
        """
        method, params = message["method"], object_at(message, "params")
        version = object_at(params, "_meta").get(_VERSION_KEY)
        if not isinstance(version, str):
            return {} if method == "initialize" else self._handshake
        # From 2026-07-28 on, each request names its revision, and headers repeat what it is routed by.
        routing = {"MCP-Protocol-Version": version, "Mcp-Method": method}
        if method in _NAME_PARAMETERS and isinstance(name := params.get(_NAME_PARAMETERS[method]), str):
            routing["Mcp-Name"] = name
        return {header: _header_value(value) for header, value in routing.items()}

    def _remember_handshake(self, result: Json, reply: transport.Reply) -> None:
        settled = {
            "MCP-Protocol-Version": result.get("protocolVersion"),
            "Mcp-Session-Id": reply.headers.get("Mcp-Session-Id"),
        }
        self._handshake = {header: value for header, value in settled.items() if isinstance(value, str)}


def object_at(parent: Json, key: str) -> Json:
    """Return `parent[key]` if it is a JSON object, else an empty one."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def _rpc_reply(reply: transport.Reply) -> Json:
    """Return the JSON-RPC reply in an HTTP reply, or raise if it holds none."""
    with suppress(ValueError, RecursionError):
        data = json.loads(reply.body)
        # Whatever the status: a protocol error comes with 400 or 404.
        is_rpc = isinstance(data, dict) and data.get("jsonrpc") == "2.0"
        if is_rpc and isinstance(data.get("result", data.get("error")), dict):
            return dict(data)
    reply.data()  # Raises the Console's own refusals.
    raise ReplyLost("SERVER_UNAVAILABLE", f"{reply.origin} did not answer in MCP.", CHECK_ADDRESS)


def _header_value(text: str) -> str:
    """Return `text` as a header's value, in MCP's base64 form if it is not plain ASCII."""
    if re.fullmatch("[!-~]+", text) and not text.startswith("=?base64?"):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
