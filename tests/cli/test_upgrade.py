"""Today's `ravi`, with what commit f0b1ca7 left on a machine: an MCP entry, and a daemon that still runs."""

import json
import os
import socketserver
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from ravi_cli import __version__

# What that commit's daemon answers to `status`.
OLD_STATUS = {
    "running": True,
    "pid": 22865,
    "startedAt": "2027-01-04T20:41:00.000Z",
    "user": "mia@acme.example",
    "consoleUrl": "http://localhost:8000",
    "connected": True,
    "trouble": None,
    "sandbox": True,
    "sandboxProblem": None,
    "turns": 0,
    "instances": {},
    "undelivered": [],
}


@pytest.fixture
def old_daemon(ravi):
    """Listens where that commit's daemon does, and records the operations that it is asked for."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            server.asked.append(json.loads(self.rfile.readline()))
            self.wfile.write(json.dumps(server.status).encode() + b"\n")

    ravi("agents", "list")  # Makes the machine's folder.
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.UnixStreamServer(f"{folder}/socket", Handler) as server,
    ):
        server.asked, server.status = [], OLD_STATUS
        Path(os.environ["RAVI_STATE_DIR"], "machine/daemon.address").write_text(server.server_address)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("verb", ["status", "start"])
def test_a_daemon_from_before_the_upgrade_is_found_and_its_operator_told_to_restart_it(
    ravi, old_daemon, verb
):
    outcome = ravi("daemon", verb)
    assert outcome.code == 0 and "running as process 22865" in outcome.out
    assert "Run `ravi daemon restart`" in outcome.err

    old_daemon.status = OLD_STATUS | {"version": __version__}
    assert ravi("daemon", verb).err == ""


def test_a_daemon_from_before_the_upgrade_is_stopped_in_words_that_it_knows(ravi, old_daemon):
    assert ravi("daemon", "stop", "-m", "upgrade").code == 0
    assert old_daemon.asked[-1] == {"operation": "stop", "arguments": {"reason": "upgrade"}}


def test_an_mcp_entry_from_before_the_upgrade_starts_the_relay():
    entry = {"command": Path(sys.executable).with_name("ravi"), "args": ["mcp", "--agent", "cursor"]}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    relay = subprocess.run([entry["command"], *entry["args"]], input=request, capture_output=True, text=True)
    assert json.loads(relay.stdout)["error"]["data"]["code"] == "AUTH_REQUIRED"
