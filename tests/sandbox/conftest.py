"""Fixtures that run a program with and without the sandbox, in a home folder with planted secrets."""

import os
import tempfile
from contextlib import ExitStack

import pytest

from ravi_cli.runtime.sandbox import runner
from ravi_cli.runtime.sandbox.program import Program
from tests.sandbox.marks import needs_sandbox
from tests.sandbox.servers import Site


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The operator's home, with a login and a Console's key in it."""
    home = tmp_path / "operator"
    for name in (".ravi/login", "state/login", ".local/share/ravi-console/key", "data/key"):
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text("planted-secret")
    (home / "notes").mkdir()
    (home / "notes/todo").write_text("buy milk")
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("RAVI_STATE_DIR", str(home / "state"))
    monkeypatch.setenv("RAVI_DATA_DIR", str(home / "data"))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return home


@pytest.fixture
def folder(home):
    """The session's folder, in which the program runs."""
    return home / "state/sessions/one"


def _runner(run, folder):
    def go(command, *, stop=None, **fields):
        return run(Program(command, **{"folder": folder, "seconds": 20, **fields}), stop)

    return go


@pytest.fixture
def sandboxed(folder):
    """A function that runs a command in the sandbox."""
    return _runner(runner.run, folder)


@pytest.fixture
def bare(folder):
    """A function that runs a command with no sandbox."""
    return _runner(runner.run_bare, folder)


@pytest.fixture(params=[pytest.param("sandboxed", marks=needs_sandbox), "bare"])
def either(request):
    """A function that runs a command. The test runs twice: with and without the sandbox."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def new_site():
    """A function that starts a web server on loopback, which stops when the test ends."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Site(**options))


@pytest.fixture
def site(new_site):
    return new_site()
