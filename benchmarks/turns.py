"""Turns of a real daemon."""

import json
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from benchmarks.processes import installed, run, started
from benchmarks.web import expect

AGENT = "echo"


@contextmanager
def daemon(terminal: Mapping[str, str]) -> Iterator[None]:
    run([installed("ravi"), "agents", "create", AGENT, "--command", "echo done"], terminal)
    run([installed("ravi"), "agents", "check", AGENT], terminal)  # Fails without a sandbox.
    with started([installed("ravi"), "daemon", "run"], terminal, ready="Connected to"):
        yield


def one_turn(terminal: Mapping[str, str]) -> None:
    """Time a turn as `ravi sessions send` asks for it, without the time that the command takes to start."""
    message = {"agent_id": AGENT, "text": "Hello", "session": None, "post": True, "scripted": False}
    with socket.socket(socket.AF_UNIX) as control, control.makefile("rb") as replies:
        control.connect(Path(terminal["RAVI_STATE_DIR"], "machine/daemon.address").read_text())
        control.sendall(json.dumps({"operation": "relay", "arguments": message}).encode() + b"\n")
        reply = json.loads(replies.readline())
    expect(reply.get("answer") == "done" and not reply["notes"], "a sandboxed turn with a token", reply)
