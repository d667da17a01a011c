"""`ravi agents` and `ravi settings`."""

import pytest

from tests.sandbox.marks import needs_sandbox


def test_an_agent_is_made_changed_and_listed(bare):
    (bare.folder / "rules.md").write_bytes("\ufeffBe brief.\r\nBe kind.\r\n".encode())
    (bare.folder / "my bot.sh").write_text("cat")
    bare.agent(
        " Desk ",
        "A='b c' sh 'my bot.sh' | cat",
        "--instructions",
        "rules.md",
        "--host",
        "HTTPS://Api.Example.com/",
    )
    assert bare("agents", "create", "desk", "--command", "cat", "--json").refusal == (
        1,
        "AGENT_ALREADY_EXISTS",
    )
    bare.ok("agents", "set", "DESK", "timeout", "90")
    [agent] = bare.ok("agents", "list", "--json").json["agents"]
    assert (agent["id"], agent["timeout"], agent["dmScope"]) == ("desk", "90s", "per-peer")
    assert agent["hosts"][0].startswith("api.example.com")
    prompt = bare.run_daemon().ok("sessions", "send", "desk", "-", stdin="Olá\r\n").out
    assert "\nBe brief.\nBe kind.\n" in prompt and prompt.endswith("Olá\n")

    changed = bare.ok("agents", "set", "desk", "preset", "Claude Code", "--json").json["agent"]
    assert (changed["preset"], changed["command"]) == ("claude-code", None)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("agents create ../x --command cat", "cannot be an agent's id"),
        ("agents create x", "needs a command or a preset"),
        ("agents create x --command cat --preset codex", "not both"),
        ("agents create x --command 'cat", "no closing quotation"),
        ("agents create x --command cat --env KEY=secret", "without its value"),
        ("agents create x --command cat --env RAVI_TOKEN_KEY", "cannot be passed in"),
        ("agents create x --command cat --timeout soon", "like 90s"),
        ("agents create x --command cat --dm-scope all", "per-peer"),
        ("agents create x --command cat --instructions missing.md", "No such file"),
        ("settings set connectors.mode.desk.google shared", "ravi connectors mode"),
        ("settings delete connectors.mode.desk.google", "ravi connectors mode"),
        ("settings set turnsAtOnce 0", "from 1 to 64"),
    ],
)
def test_bad_input_names_its_cause(bare, command, cause):
    outcome = bare(*command.split())
    assert outcome.code == 2 and cause in outcome.err and "secret" not in outcome.err


def test_a_mistyped_agent_gets_no_mode(box):
    box.agent("desk", "cat")
    assert box("connectors", "mode", "dsek", "google", "shared", "--execute", "--json").refusal == (
        1,
        "AGENT_NOT_FOUND",
    )
    assert (
        box.ok("connectors", "mode", "Desk", "google", "shared", "--execute", "--json").json["agentId"]
        == "desk"
    )


@needs_sandbox
def test_check_runs_a_turn_and_explains_failures(box):
    box.agent("good", "ravi gmail list >/dev/null && echo OK").agent("lost", "no-such-program").agent(
        "mute", "true"
    )
    assert box.ok("agents", "check", "good", "--json").json["answer"] == "OK"
    lost = box("agents", "check", "lost")
    assert lost.code == 1 and "no-such-program: not found" in lost.err and "paths" in lost.err
    assert "printed no answer" in box("agents", "check", "mute").err
    assert box.ok("sessions", "list", "--json").json["sessions"] == []
