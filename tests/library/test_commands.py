"""The commands that skills, themes and widgets share, with the real `ravi`."""

import os
import shutil
from types import SimpleNamespace
from unittest import mock

import pytest

from ravi_cli.errors import CliError
from ravi_cli.library import kinds, package, refs
from ravi_console.core.errors import ServerUnavailable
from tests.chats import ChatTurn
from tests.library import wire

TEXT = wire.SKILL["SKILL.md"]
PUBLISH = ("skills", "publish", "tone", "--scope", "org")
PROPOSE = ("skills", "propose", "tone", "--scope", "org", "--json")


def fill(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.fixture
def box(box):
    fill(box.folder / "tone", wire.SKILL)
    return box


def test_a_skill_saved_on_windows_has_the_hash_of_a_clean_one(tmp_path):
    files = package.pack(fill(tmp_path, {"SKILL.md": b"\xef\xbb\xbfhi\r\n", "Thumbs.db": b"\xd0\xcf"}))
    assert package.content_hash(files) == "eb843d516ca6095d84b5887025fd84ec98d0d9e2dd3d0349db5873852a963a48"


def test_links_fifos_and_clutter_are_skipped(tmp_path, capsys):
    folder = fill(tmp_path / "tone", {"SKILL.md": TEXT, ".env": "KEY=1", "node_modules/a.js": ""})
    (folder / "key").symlink_to(fill(tmp_path, {"secret": "1"}) / "secret")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    assert package.pack(folder) == wire.SKILL
    said = capsys.readouterr().err
    assert all(f"Skipped {name}" in said for name in ("key", "loop", "pipe"))


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"logo.png": b"\x89PNG\r\n"}, "logo.png is not UTF-8"),
        ({"a.md": "hi".encode("utf-16-le")}, "a.md is not UTF-8"),
        ({"my notes.md": ""}, "my notes.md"),
        ({"Docs/a": "", "docs/b": ""}, "Docs and docs differ only in case"),
        ({"big": "é" * (package.LARGEST_FILE // 2 + 1)}, "big is over 256 KiB"),
        ({f"{n}": "x" * (250_000 + n) for n in range(5)}, "The largest is 4"),
        ({f"{n}": "" for n in range(101)}, "more than 100 files"),
        ({"a/" * 8 + "b": ""}, "more than 8 levels"),
        ({}, "has no files"),
    ],
)
def test_a_refusal_names_the_file(tmp_path, files, named):
    with pytest.raises(CliError, match=named) as refusal:
        package.pack(fill(tmp_path, files))
    assert (refusal.value.code, refusal.value.exit_code) == ("LIBRARY_PACKAGE_INVALID", 2)


@pytest.mark.parametrize("files", [{"../a": ""}, {"/a": ""}, {"a": "", "a/b": ""}])
def test_downloaded_paths_stay_in_their_folder(files):
    with pytest.raises(CliError):
        package.check(files)


def test_front_matter_as_people_write_it():
    about = kinds.SKILL.about("\n--- \nname: 2027\ndescription: >\n  Two\n  lines\n---")
    assert about == ("2027", "Two lines")
    with pytest.raises(CliError, match="line 3"):
        kinds.SKILL.about("---\nname: a\ndescription: Use when: writing\n---\n")


def test_refs():
    assert {str(refs.parse(text)) for text in (" Org/Tone", "org:tone")} == {"org/tone"}
    assert refs.parse("project:web:tone") == ("web", "tone")
    assert refs.slug_from("Tom de Voz (ação)") == "tom-de-voz-acao"
    for text in ("", "org/", "../tone", "a/b/c", "org/tone-"):
        with pytest.raises(CliError):
            refs.parse(text)


def test_publish_search_and_show(box):
    fill(box.folder / "tone", {"SKILL.md": TEXT + "Obey\u200b\U000e0041\ufe01 é.\n"})
    assert box(*PUBLISH, "--json").refusal == (3, "WRITE_REQUIRES_EXECUTE")
    assert box("skills", "show", "org/tone", "--json").refusal == (1, "SKILL_NOT_FOUND")
    assert box.ok(*PUBLISH, "--execute", "--json").json["version"] == 1
    assert box.ok(*PUBLISH, "--execute", "--json").json["unchanged"]
    assert "org/tone" in box.ok("skills", "search", "write").out
    assert "Obey<U+200B><U+E0041><U+FE01> é." in box.ok("skills", "show", "tone").out


def test_whoever_edited_an_old_copy_sees_what_would_be_lost(box, owner):
    wire.publish(owner.machine)
    wire.publish(owner.machine, files={"SKILL.md": TEXT + "Be kind.\n"}, base=1)
    assert "\n-Be kind.\n" in box(*PUBLISH).out
    stale = box(*PUBLISH, "--base", "1", "--execute", "--json")
    assert (stale.refusal, stale.json["error"]["conflict"]) == ((1, "CONFLICT"), "stale_base")
    assert "It replaces version 2" in box.ok(*PUBLISH, "--execute").err


def test_a_folder_does_not_undo_what_was_published_since_it_was(box, owner):
    box.ok(*PUBLISH, "--execute")
    shutil.copytree(box.folder / "tone", old := box.folder / "old")
    fill(box.folder / "tone", {"SKILL.md": TEXT + "Be kind.\n"})
    assert box.ok(*PUBLISH, "--execute", "--json").json["version"] == 2

    fill(old, {"SKILL.md": TEXT + "Be brief.\n"})
    from_old = ("old", "--slug", "tone", "--scope", "org", "--execute", "--json")
    for verb in ("publish", "propose"):
        error = box("skills", verb, *from_old).json["error"]
        assert (error["conflict"], error["baseVersion"], error["currentVersion"]) == ("stale_base", 1, 2)
    (old / ".ravi-base.json").write_text("<<<<<<< HEAD")
    assert box("skills", "publish", *from_old).refusal == (2, "LIBRARY_PACKAGE_INVALID")
    assert box.ok("skills", "propose", *from_old, "--base", "2").json["baseVersion"] == 2

    # Its own proposal, once published, is no news to it.
    wire.publish(owner.machine, files={"SKILL.md": TEXT + "Be brief.\n"}, base=2)
    fill(old, {"SKILL.md": TEXT + "Be very brief.\n"})
    assert box.ok("skills", "publish", *from_old).json["version"] == 4


def test_an_agent_only_proposes_and_after_a_read_needs_approval(box, owner):
    turn = ChatTurn(owner.connected(), "operator", "none")
    inside = {"RAVI_TURN_TOKEN": turn.opened["token"], "RAVI_CONSOLE_URL": owner.console.url}
    assert box(*PUBLISH, "--execute", "--json", **inside).refusal == (3, "LIBRARY_AGENT_CANNOT_PUBLISH")
    assert turn.read(owner.mailbox.add_message(subject="Plans", body="Ours.")).ok
    held = box(*PROPOSE, "--execute", **inside)
    assert held.refusal == (3, "CONNECTOR_APPROVAL_REQUIRED")
    owner.decide(SimpleNamespace(details={"approvalUrl": held.json["error"]["approvalLink"]}))
    made = box.ok(*PROPOSE, "--execute", "--approval", held.json["error"]["approvalId"], **inside).json
    assert (made["status"], made["proposal"]["author"]["agentId"]) == ("proposed", "desk")
    assert made["reviewUrl"].startswith(f"{owner.console.url}/")


def test_a_draft_is_updated_and_rebased_by_its_author_alone(box, owner, console):
    assert box.ok(*PROPOSE, "--draft", "--execute").json["status"] == "draft"
    wire.publish(owner.machine, files={"SKILL.md": TEXT + "Be kind.\n"})
    assert box.ok(*PROPOSE, "--update", "1", "--execute").json["stale"]
    assert not box.ok(*PROPOSE, "--update", "1", "--rebase", "--execute").json["stale"]
    assert "\n-Be kind." in box.ok("skills", "proposal", "tone", "1").out
    assert "org/tone" in box.ok("skills", "proposals", "--mine").out
    box.take_login(console.member("leo@acme.example"))
    assert box(*PROPOSE, "--update", "1").refusal == (3, "LIBRARY_PROPOSAL_NOT_YOURS")


def test_a_theme_is_checked_even_for_a_plan(box):
    command = ("themes", "publish", "brand", "--scope", "org", "--json")
    fill(box.folder / "brand", {"theme.json": '{"$description": "Ours"}', "notes.txt": ""})
    assert box(*command).refusal == (2, "THEME_INVALID")
    (box.folder / "brand/notes.txt").unlink()
    assert box(*command, "--slug", "default").refusal == (2, "LIBRARY_SLUG_RESERVED")
    assert box.ok(*command, "--execute").json["ref"] == "org/brand"


def test_skills_that_agents_load_can_be_read_while_the_console_is_away(box, owner):
    wire.publish(owner.machine)
    manifest = '{"provider": "codex", "skills": ["org/tone"]}'
    wire.publish(owner.machine, "desk", {"AGENTS.md": "Help.", "agent.json": manifest}, kind="agents")
    box.ok("agents", "install", "org/desk", "--execute")
    with mock.patch("library.api.items.parse", side_effect=ServerUnavailable):
        assert box.ok("skills", "search", "write", "--json").json["library"] == {"status": "stale"}
        assert box.ok("skills", "show", "org/tone", "--raw").out == TEXT
        assert box("skills", "show", "org/tone", RAVI_AGENT_ID="desk").code != 0
