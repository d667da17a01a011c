"""Fixtures that connect the official Python MCP client to the Console, over HTTP or through `ravi`'s relay."""

import json
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import StdioServerParameters

from tests.journeys.conftest import ravi  # noqa: F401
from tests.journeys.pages import chromium, new_page, sign_in  # noqa: F401
from tests.mcp_clients.assistant import Assistant


@pytest.fixture
def assistant(console):
    """A function that makes an MCP client, which is closed when the test ends."""
    with start_blocking_portal() as portal, ExitStack() as stack:
        yield partial(Assistant, portal, stack)


@pytest.fixture
def relay(ravi, console, mia):
    """The command that `ravi mcp install` gives a client, on a machine where Mia is logged in."""
    ravi.log_in(console.url, mia.browser)
    settings = Path(ravi.ok("mcp", "install", "cursor", "--json").json["path"])
    entry = json.loads(settings.read_text())["mcpServers"]["ravi"]
    return StdioServerParameters(command=entry["command"], args=entry["args"], env=ravi.env)
