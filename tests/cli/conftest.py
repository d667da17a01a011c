"""Fixtures that run `ravi` against a stub of the Console, in a clean environment."""

import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from types import SimpleNamespace
from unittest import mock

import pytest

from ravi_cli.console.store import LoginStore, login_from_grant
from ravi_cli.main import run
from tests.cli.stub import StubConsole, grant


@dataclass
class Outcome:
    """The exit code and the output of one `ravi` command."""

    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def error(self):
        return self.json["error"]


@pytest.fixture(autouse=True)
def state(tmp_path):
    """The client's state folder, in an otherwise empty environment.

    The tests may themselves run in a coding agent's shell, whose variables `ravi` would notice.
    """
    folder = tmp_path / "state"
    with mock.patch.dict(os.environ, {"RAVI_STATE_DIR": str(folder), "HOME": str(tmp_path)}, clear=True):
        yield folder


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The list of seconds that polling has asked to sleep. No real time passes."""
    taken = []
    monkeypatch.setattr(
        "ravi_cli.console.polling.time", SimpleNamespace(sleep=taken.append, monotonic=lambda: sum(taken))
    )
    return taken


@pytest.fixture
def opened(monkeypatch):
    """The list of links that `ravi` has tried to open in a browser."""
    links = []
    os.environ["BROWSER"] = "true"
    monkeypatch.setattr(subprocess, "Popen", lambda command, **_: links.append(command[-1]))
    return links


@pytest.fixture
def stub():
    server = StubConsole()
    yield server
    server.stop()


@pytest.fixture
def log_in(stub):
    """A function that stores a login for the stub Console."""

    def store_login(**facts):
        login = login_from_grant(grant(**facts), {"consoleUrl": stub.url, "installationId": "i_1"})
        LoginStore().save(login)
        LoginStore().activate(login["user"]["id"])

    return store_login


@pytest.fixture
def console(stub, log_in):
    """The stub Console, with a login stored. It replaces the real Console of the other folders."""
    log_in()
    return stub


@pytest.fixture
def ravi():
    """A function that runs a `ravi` command in this process, and returns its Outcome."""

    def invoke(*args, stdin=b"", terminal=False, encoding="utf-8"):
        streams = [io.TextIOWrapper(io.BytesIO(content), encoding) for content in (stdin, b"", b"")]
        for stream in streams:
            stream.isatty = lambda: terminal
        with mock.patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]):
            code = run(list(args))
        return Outcome(code, *(stream.buffer.getvalue().decode(encoding) for stream in streams[1:]))

    return invoke


@pytest.fixture
def spawn():
    """A function that starts `ravi` as a child process, after the Python code in `prelude`."""

    def start(*args, prelude="pass"):
        command = [sys.executable, "-c", f"{prelude}; from ravi_cli.main import main; main()", *args]
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    return start
