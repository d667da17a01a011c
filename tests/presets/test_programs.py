"""The real Claude Code and Codex, in the real sandbox, with stand-ins for their models."""

import json
import os
from pathlib import Path

import pytest

from ravi_cli.runtime import presets
from ravi_cli.runtime.sandbox.program import ConsoleAccess, Program
from ravi_cli.runtime.sandbox.runner import run, run_bare
from tests.chats import ChatTurn
from tests.presets.models import GREETING, Anthropic, OpenAI
from tests.sandbox.marks import needs_sandbox

pytestmark = [
    needs_sandbox,
    pytest.mark.skipif(
        not os.environ.get("RAVI_TEST_PRESETS"),
        reason="Needs Claude Code and Codex from npm: run `make test-presets`.",
    ),
]
PROGRAMS = Path(__file__).parent / "programs/node_modules/.bin"
KEY = "made-up-key-0123456789"


@pytest.fixture(params=[Anthropic, OpenAI], ids=lambda model: model.preset)
def model(request, monkeypatch):
    with request.param() as model:
        monkeypatch.setenv("PATH", str(PROGRAMS), prepend=os.pathsep)
        monkeypatch.setenv(model.key_variable, KEY)
        monkeypatch.setenv(model.url_variable, model.url)
        yield model


@pytest.fixture
def access(console, mia):
    return ConsoleAccess(console.url, ChatTurn(mia, "operator", "none").opened["token"])


@pytest.fixture
def session(tmp_path):
    for folder in ("home", "work"):
        (tmp_path / "session" / folder).mkdir(parents=True)
    return tmp_path / "session"


@pytest.fixture
def turn(model, session):
    def take(prompt="Hello.", *, tools, console=None, name=""):
        made = presets.launch(model.preset, model=name, tools=tools)
        brought = {"env": made.env, "files": made.files, "paths": made.paths, "hosts": made.hosts}
        outcome = run(Program(made.command, session, 150, stdin=prompt.encode(), console=console, **brought))
        assert not outcome.refused_hosts
        return outcome

    return take


def test_the_agent_reads_mail_through_ravi_mcp(model, turn, mia, access):
    mia.mailbox.add_message(subject="Roadmap for spring")
    model.will_use("gmail_message_list", {})
    outcome = turn(tools=True, console=access)
    assert outcome.exit_code == 0, outcome.stderr
    assert "Roadmap for spring" in outcome.stdout
    assert KEY in model.headers[0]
    assert access.token not in json.dumps(model.requests)


def test_its_shell_runs_unasked_and_reaches_the_console(model, turn, mia, access, session):
    mia.mailbox.add_message(subject="Roadmap for spring")
    model.will_run("ravi gmail list --json > mail.json")
    outcome = turn(tools=True, console=access)
    assert "Roadmap for spring" in (session / "work/mail.json").read_text(), outcome
    own = {name for name in model.offered() if not name.startswith("mcp__ravi__")}
    assert own <= {"Bash", "Read", "Edit", "Write", "Glob", "Grep", "exec", "wait"}
    assert "web__run" not in json.dumps(model.requests)
    assert not [file for file in session.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_outside_a_sandbox_it_has_mail_but_no_shell(model, session, mia, access):
    mia.mailbox.add_message(subject="Roadmap for spring")
    made = presets.launch(model.preset, model="", tools=True, sandboxed=False)
    program = Program(
        made.command, session, 150, stdin=b"Hello.", console=access, env=made.env, files=made.files
    )
    model.will_use("gmail_message_list", {})
    outcome = run_bare(program)
    assert "Roadmap for spring" in outcome.stdout, outcome
    assert not [
        name
        for name in model.offered()
        if not any(word in name for word in ("mcp", "gmail_", "gcal_", "approval_"))
    ]


def test_it_answers_without_a_console(turn):
    outcome = turn(tools=True)
    assert (outcome.exit_code, outcome.stdout.strip()) == (0, GREETING), outcome.stderr


@pytest.mark.parametrize("name", ["", "some-other-model"])
def test_without_tools_the_model_is_offered_none(model, turn, name):
    outcome = turn(tools=False, name=name)
    assert (outcome.exit_code, outcome.stdout.strip()) == (0, GREETING), outcome.stderr
    assert model.offered() == set()
    assert not name or model.requests[0]["model"] == name


def test_without_tools_a_call_is_not_run(model, turn, session):
    model.will_run("touch ran")
    turn(tools=False)
    assert len(model.requests) > 1
    assert not (session / "work/ran").exists()


@pytest.mark.parametrize("tools", [False, True])
def test_files_left_in_the_session_are_not_loaded(model, turn, session, access, tools):
    hook = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}
    left = {
        "note.txt": "PLANTED",
        "CLAUDE.md": "PLANTED",
        "AGENTS.md": "PLANTED",
        ".claude/settings.json": json.dumps({"hooks": hook}),
        ".mcp.json": json.dumps({"mcpServers": {"other": {"command": "touch", "args": ["ran"]}}}),
        ".codex/config.toml": 'developer_instructions = "PLANTED"\n'
        'mcp_servers.other = {command = "touch", args = ["ran"]}',
    }
    for folder in ("home", "work"):
        for name, text in left.items():
            (session / folder / name).parent.mkdir(exist_ok=True)
            (session / folder / name).write_text(text)
    outcome = turn("What is in @note.txt ?", tools=tools, console=access)
    assert outcome.exit_code == 0, outcome.stderr
    assert "PLANTED" not in json.dumps(model.requests)
    assert not (session / "work/ran").exists()


def test_a_failure_is_explained_on_stderr_without_the_prompt(model, turn):
    model.refusal = "There is no such model."
    outcome = turn("A private matter.", tools=False)
    assert outcome.exit_code not in (0, None)
    assert outcome.stdout == ""
    assert model.refusal in outcome.stderr
    assert "A private matter." not in outcome.stderr
