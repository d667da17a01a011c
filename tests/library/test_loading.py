"""From an agent's proposal to another machine's turns."""

from unittest import mock

import pytest

from ravi_cli.errors import CliError
from ravi_cli.library.package import content_hash
from ravi_cli.runtime.skills import cache
from ravi_console.wsgi_bridge import Bridge
from tests.daemon.conftest import bare, box  # noqa: F401
from tests.daemon.machines import LINK, OBEDIENT, Box
from tests.journeys.pages import chromium, new_page, press, shows, sign_in  # noqa: F401
from tests.journeys.terminal import eventually
from tests.library.wire import publish
from tests.sandbox.marks import needs_sandbox

WRITE = r"printf -- '---\nname: tone\ndescription: How we write\n---\nSay plum.\n' > s/SKILL.md"


def console_away():
    """The tests share one server, so it drops every request in place of stopping."""
    return mock.patch.object(Bridge, "__call__", side_effect=ConnectionAbortedError)


@needs_sandbox
def test_an_agents_proposal_is_reviewed_pinned_and_loaded_elsewhere_even_with_no_console(
    box, mia, console, sign_in, tmp_path
):
    box.agent("desk", OBEDIENT).run_daemon()
    said = box.send(f"mkdir s; {WRITE}; echo fig > s/more.txt; ravi skills propose s --scope org --execute")
    ada = console.member("ada@acme.example", role="admin")
    page = sign_in(ada)
    page.goto(LINK.search(said)[0])
    shows(page, "Say plum.")
    press(page, "Publish")
    shows(page, "Published")

    with Box(tmp_path / "second") as second:
        second.take_login(ada).agent("clerk", "cat - $RAVI_TURN_DIR/skills/*/more.txt; true").run_daemon()
        pin = ("skills", "pin", "org/tone", "--agent", "clerk")
        assert second(*pin, "--json").refusal == (1, "LIBRARY_AGENT_NOT_LISTED")
        second.ok("agents", "listing", "clerk", "on", "--execute")
        assert second(*pin).code == 3 and "plum" not in second.send("Hello", "clerk")
        assert second.ok(*pin, "--execute", "--json").json["created"]
        prompt = second.send("Hello", "clerk", "--session", "new")
        assert "Say plum." in prompt and prompt.endswith("fig")
        assert "plum" not in second.chat("eve", "Hello", agent="clerk")

        publish(mia.machine, files={"SKILL.md": "Say quince."}, base=1, externalAllowed=True)
        eventually(lambda: "Say quince." in second.chat("eve", "Hello", agent="clerk"))

        with console_away():
            away = second.ok("sessions", "send", "clerk", "Hello", "--session", "away")
            assert "Say quince." in away.out and "no Gmail or Calendar" in away.err
        second.ok("logout")
        assert "Say quince." in second.send("Hello", "clerk", "--session", "later")
        assert second.ok("skills", "pins", "--json").json["stale"]


@needs_sandbox
def test_a_grant_needs_no_listing_and_another_login_does_not_get_it(box, mia, console):
    publish(mia.machine)
    box.agent("desk", "cat").run_daemon().ok("skills", "grant", "desk", "Tone")
    assert "Be brief." in box.send("Hello") and "grant" in box.ok("skills", "who", "org/tone").out
    box.take_login(console.member("olga@x.example", org="other"))
    assert "Be brief." not in box.send("Hello")
    box.take_login(mia).ok("skills", "revoke", "desk", "org/tone")
    assert "Be brief." not in box.send("Hello", "desk", "--session", "new")


@needs_sandbox
def test_bare_slugs_and_turns_follow_the_agents_project(box, mia):
    for slug in ("site", "shop"):
        mia.machine.post("/api/cli/projects", json={"slug": slug, "name": slug}).raise_for_status()
    publish(mia.machine, "tone", project="site").raise_for_status()
    publish(mia.machine, "greeting", externalAllowed=True)
    box.agent("desk", OBEDIENT).run_daemon().ok(
        "cloud", "scope", "set", "--agent", "desk", "--project", "site"
    )
    assert "site/tone" in box.send("ravi skills search")
    strangers = box.chat("eve", "ravi skills search")
    assert "org/greeting" in strangers and "tone" not in strangers

    assert box.ok("skills", "grant", "desk", "tone", "--json").json["ref"] == "site/tone"
    assert "site/tone" in box.ok("skills", "who", "tone").out
    assert box.ok("skills", "revoke", "desk", "tone", "--json").json["revoked"]


def test_a_coding_agent_cannot_change_what_loads(box):
    box.agent("desk").env["CLAUDECODE"] = "1"
    assert box("skills", "grant", "desk", "tone", "--json").refusal == (3, "LIBRARY_AGENT_CANNOT_PIN")


def test_the_cache_takes_only_what_matches_its_hash_and_notices_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("RAVI_STATE_DIR", str(tmp_path))

    def store(files, expected=None):
        cache.store(
            expected := expected or content_hash(files), [{"path": p, "content": c} for p, c in files.items()]
        )
        return expected

    stored = store({"SKILL.md": "a\r\n", "x/y.sh": "#!/bin/sh"})
    for files, expected in (
        ({"SKILL.md": "forged"}, stored),
        ({"SKILL.md": "", "../out": ""}, None),
        ({}, "../x"),
    ):
        with pytest.raises(CliError):
            store(files, expected)
    assert cache.has(stored) and [path.name for path in cache.root().iterdir()] == [stored]
    (cache.folder_of(stored) / "SKILL.md").write_text("changed")
    assert not cache.has(stored)
