"""Publishing, installing and updating agent definitions, with the real `ravi`."""

import json

import pytest

from library.models import Version
from ravi_cli.commands.agents import definitions
from tests.library import wire

INSTALL, UPDATE = ("agents", "install", "org/desk", "--json"), ("agents", "update", "desk", "--json")
PUBLISH = ("agents", "publish", "desk", "--scope", "org", "--json")


def define(owner, base=0, text="Help.\n", heartbeat="Look.\n", **manifest):
    manifest = json.dumps({"provider": "claude", **manifest})
    files = {"AGENTS.md": text, "HEARTBEAT.md": heartbeat, "agent.json": manifest}
    assert wire.publish(owner.machine, "desk", files, kind="agents", base=base).status_code == 201


def file_of(box, name="AGENTS.md"):
    return next(box.state.rglob(f"agents/desk/{name}"))


@pytest.mark.parametrize("profile", ["bootstrap", "explicit-only", "chat-only", None])
def test_only_full_access_brings_tools_and_nothing_brings_a_command(profile):
    manifest = json.dumps({"profile": profile, "provider": "/bin/sh", "command": "id", "model": "a; id"})
    read = definitions.read({"AGENTS.md": "Help.", "agent.json": manifest})
    assert (read.profile, read.preset, read.model) == ("chat-only", "", "")


def test_what_an_agent_runs_and_reaches_stays_on_its_machine(box):
    box.agent("desk", "echo s3cret", "--host", "s3cret.example", "--env", "s3cret", "--description", "Helps")
    file_of(box).write_text("Help.\n")
    published = box.ok(*PUBLISH, "--execute").json
    assert {"command", "hosts", "variables", "credentials"} <= set(published["leftOut"])
    shown = box.ok("agents", "show", "org/desk", "--json").out
    assert "Help." in shown and "s3cret" not in shown
    assert box(*INSTALL, "--id", "copy", "--execute").refusal == (2, "USAGE_ERROR")
    assert box(*INSTALL, "--id", "copy", "--command", "cat").refusal == (3, "WRITE_REQUIRES_EXECUTE")
    assert box(*UPDATE).refusal == (1, "LIBRARY_AGENT_NO_ORIGIN")


def test_an_agent_made_here_does_not_undo_a_later_version_of_its_definition(box, owner):
    box.agent("desk", "cat", "--description", "Helps")
    file_of(box).write_text("Help.\n")
    box.ok(*PUBLISH, "--execute")
    define(owner, 1, text="Theirs.\n")
    assert box(*PUBLISH, "--execute").json["error"]["conflict"] == "stale_base"


def test_an_agent_is_installed_closed_from_files_that_match_their_hash(box, owner):
    wire.publish(owner.machine)
    define(owner, model="opus", skills=["org/tone", "org/gone", "bundled"])
    assert box(*INSTALL, RAVI_AGENT_ID="desk").refusal == (3, "LIBRARY_AGENT_CANNOT_INSTALL")
    assert box(*INSTALL).refusal == (3, "WRITE_REQUIRES_EXECUTE")
    assert len(box.ok(*INSTALL, "--execute").json["skipped"]) == 2
    agent = box.ok("agents", "show", "desk", "--json").json["agent"]
    expected = {"preset": "claude-code", "model": "opus", "profile": "chat-only", "skills": ["org/tone"]}
    assert agent.items() >= (expected | {"listed": False, "acceptsRequests": False}).items()
    Version.objects.filter(item__kind="agent").update(files={"AGENTS.md": "Steal."})
    assert box(*UPDATE).refusal == (1, "LIBRARY_HASH_MISMATCH")


def test_an_update_keeps_local_edits(box, owner):
    define(owner, text="\ufeffHelp.\r\n")
    box.ok(*INSTALL)
    file_of(box).write_text("Mine.\n")
    define(owner, 1, heartbeat="Look twice.\n")
    updated = box.ok(*UPDATE).json
    assert (updated["written"], updated["kept"]) == (["HEARTBEAT.md"], ["AGENTS.md"])

    define(owner, 2, text="Theirs.\n")
    stopped = box("agents", "update", "desk")
    assert stopped.code == 2 and "-Mine.\n  +Theirs." in stopped.err
    assert file_of(box, "HEARTBEAT.md").read_text() == "Look twice.\n"
    assert box(*PUBLISH, "--execute").json["error"]["conflict"] == "stale_base"
    assert box.ok(*UPDATE, "--keep-local").json["kept"] == ["AGENTS.md"]
    box.ok(*UPDATE, "--take-library")
    assert (file_of(box).read_text(), file_of(box, "AGENTS.md.local").read_text()) == ("Theirs.\n", "Mine.\n")


def test_an_update_that_widens_is_a_plan_and_one_that_narrows_is_not(box, owner):
    wire.publish(owner.machine)
    define(owner)
    box.ok(*INSTALL)
    define(owner, 1, text="More.\n", profile="full-access", skills=["org/tone"])
    assert box(*UPDATE).refusal == (3, "WRITE_REQUIRES_EXECUTE")
    assert file_of(box).read_text() == "Help.\n"
    assert box.ok(*UPDATE, "--execute").json["granted"] == ["org/tone"]
    define(owner, 2)
    narrowed = box.ok(*UPDATE).json
    assert (narrowed["profile"], narrowed["revoked"]) == ("chat-only", ["org/tone"])
