"""The ways to call a tool. To time another interface, write a `Way` and give it rows."""

import base64
import json
import secrets
from collections.abc import Mapping
from typing import Protocol

from benchmarks.web import Client, Json, Reply

NEWEST_MCP, OLDER_MCP = "2026-07-28", "2025-11-25"


class Way(Protocol):
    def call(self, tool: str, parameters: Json) -> Json:
        """The tool's result, in a turn that has read nothing. Raises BenchmarkError for any other answer."""


def new_turn() -> dict[str, str]:
    context = {"v": 1, "speaker": {"kind": "owner"}, "conversation": "dm", "agentId": "bench"}
    encoded = base64.urlsafe_b64encode(json.dumps({**context, "turnKey": secrets.token_hex(32)}).encode())
    return {"X-Ravi-Exec-Context": encoded.decode().rstrip("=")}


def _result(reply: Reply) -> Json:
    result: Json = reply.json()["result"]
    return result


class Rest:
    def __init__(self, url: str, login: Mapping[str, str]) -> None:
        self._client = Client(url, login)

    def call(self, tool: str, parameters: Json) -> Json:
        return _result(self._client.post(f"/api/tools/{tool}", parameters, new_turn()))


class Upstream:
    def __init__(self, url: str, login: Mapping[str, str], connection_id: str) -> None:
        self._client, self._path = Client(url, login), f"/cli/exec/{connection_id}"

    def call(self, tool: str, parameters: Json) -> Json:
        body = {"capability": tool, "parameters": parameters}
        return _result(self._client.post(self._path, body, new_turn()))


def mcp_request(name: str, arguments: Json, version: str) -> tuple[Json, dict[str, str]]:
    """The message and the headers that call a tool."""
    envelope = {"protocolVersion": version, "clientCapabilities": {}}
    meta = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in envelope.items()}}
    params = {"name": name, "arguments": arguments, **(meta if version > "2026" else {})}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": "tools/call", "Mcp-Name": name}
    headers |= {"Accept": "application/json, text/event-stream"}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}, headers


class Mcp:
    """Calls tools over MCP with a machine's login, as `ravi mcp` does. A grant's token cannot start a new turn."""

    def __init__(self, url: str, login: Mapping[str, str], version: str) -> None:
        self._client, self._version = Client(url, login), version

    def call(self, tool: str, parameters: Json) -> Json:
        message, headers = mcp_request(tool.replace(".", "_"), parameters, self._version)
        result: Json = _result(self._client.post("/mcp", message, headers | new_turn()))["structuredContent"]
        return result
