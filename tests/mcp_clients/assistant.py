"""The official Python client on a thread of its own, so that a test can drive a browser meanwhile."""

import queue

import anyio
from mcp import Client
from mcp.client.oauth import BrowserAuth

from tests.journeys.terminal import PATIENCE, eventually

CURRENT, OLDER = "2026-07-28", "2025-11-25"
NAME = "Test assistant"


class Assistant:
    def __init__(self, portal, stack, server, revision, **options):
        """Starts connecting. With a URL for `server`, that stops at `consent_link()`."""
        self._portal, self._links, self.auth = portal, queue.Queue(), None
        if isinstance(server, str):
            self.auth = BrowserAuth(NAME, open_url=self._open)
        mode = "auto" if revision == CURRENT else "legacy"
        self.client = Client(server, auth=self.auth, mode=mode, read_timeout_seconds=PATIENCE, **options)
        self._revision, self._connected = revision, False
        self._running = portal.start_task_soon(self._stay_connected)
        stack.callback(self._running.cancel)

    async def _open(self, link):
        self._links.put(link)

    async def _stay_connected(self):
        async with self.client:
            self._connected = True
            await anyio.sleep_forever()

    def _wait_for(self, check):
        eventually(lambda: check() or (self._running.done() and self._running.result()))

    def consent_link(self):
        self._wait_for(lambda: not self._links.empty())
        return self._links.get()

    def connected(self):
        self._wait_for(lambda: self._connected)
        assert self.client.protocol_version == self._revision
        return self

    def run(self, function, *arguments):
        return self._portal.call(function, *arguments)

    def tools(self):
        return {tool.name for tool in self.run(self.client.list_tools).tools}

    def start(self, tool, **arguments):
        return self._portal.start_task_soon(self.client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        return self.start(tool, **arguments).result(PATIENCE)

    def ok(self, tool, **arguments):
        """The structured result, which the client has checked against the tool's output schema."""
        result = self.call(tool, **arguments)
        assert not result.is_error, result
        return result.structured_content


def refusal(result):
    assert result.is_error, result
    return result.meta["ravi/error"]
