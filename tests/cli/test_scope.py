import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from ravi_cli.console.scope.defaults import Place, SavedDefaults
from ravi_cli.console.store import LoginStore

NAMES = ["flag", "ref", "id", "session", "agent", "workspace", "global", "legacy", "website"]


def offer(console, *slugs):
    rows = [{"id": f"p_{slug}", "slug": slug, "name": slug.title()} for slug in slugs]
    console.on("/api/cli/projects", (200, {"projects": rows}))


@pytest.fixture
def scope(ravi, console, tmp_path, monkeypatch):
    offer(console, *NAMES)
    monkeypatch.chdir(tmp_path)
    return lambda *args: ravi("cloud", "scope", *args, "--json")


def chosen(outcome):
    found = outcome.json["scope"]
    return found["source"], found["project"] and found["project"]["slug"]


def test_each_level_gives_way_to_the_next(scope, console):
    os.environ.update(RAVI_SESSION_NAME="s", RAVI_AGENT_ID="a", RAVI_PROJECT="legacy")
    os.environ.update(RAVI_CONSOLE_PROJECT_REF="ref", RAVI_CONSOLE_PROJECT_ID="p_id")
    saved = ["session", "agent", "workspace", "global"]
    for level in saved:
        assert chosen(scope("set", f"--{level}", "--project", level)) == (level, level)
    levels = scope("explain", "--project", "flag").json["levels"]
    assert [level["project"]["slug"] for level in levels[:-1]] == NAMES[:-1]
    assert [level["source"] for level in levels if level["wins"]] == ["--project"]

    for variable, slug in (("RAVI_CONSOLE_PROJECT_REF", "ref"), ("RAVI_CONSOLE_PROJECT_ID", "id")):
        assert chosen(scope("show")) == (variable, slug)
        del os.environ[variable]
    for level in saved:
        assert chosen(scope("show")) == (level, level)
        assert [scope("clear", f"--{level}").json["cleared"] for _ in range(2)] == [True, False]
    assert chosen(scope("show")) == ("RAVI_PROJECT", "legacy")
    del os.environ["RAVI_PROJECT"]
    assert chosen(scope("show")) == ("none", None)
    offer(console, "website")
    assert chosen(scope("show")) == ("sole_project", "website")


def test_the_nearest_enclosing_folder_wins(scope, tmp_path):
    for folder in ("app/src/deep", "app-two"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "link").symlink_to("app")
    scope("set", "--workspace", "--project", "workspace")
    scope("set", "--workspace", "~/link/", "--project", "website")
    for folder, slug in (("app/src/deep", "website"), ("app-two", "workspace")):
        os.chdir(tmp_path / folder)
        assert chosen(scope("show")) == ("workspace", slug)
    (tmp_path / "app-two").rmdir()
    assert chosen(scope("show")) == ("none", None)


def test_an_agents_default_is_its_own(scope):
    scope("set", "--agent", "cursor", "--project", "website")
    assert chosen(scope("show")) == ("none", None)
    os.environ["CURSOR_AGENT"] = "1"
    assert chosen(scope("show")) == ("agent", "website")


@pytest.mark.parametrize("ref", ["WebSite", "P_WEBSITE", " website "])
def test_a_project_is_named_by_slug_or_id_in_any_case(scope, ref):
    assert chosen(scope("set", "--global", "--project", ref)) == ("global", "website")


def test_a_typo_gets_a_suggestion_and_saves_nothing(scope):
    error = scope("set", "--global", "--project", "webiste").error
    assert (error["code"], error["suggestions"]) == ("PROJECT_NOT_FOUND", ["website"])
    assert chosen(scope("show")) == ("none", None)


@pytest.mark.parametrize(
    "place",
    [[], ["--global", "--agent", "a"], ["--agent"], ["--session"], ["--workspace", ""], ["--workspace", "x"]],
)
def test_an_unclear_place_is_misuse(scope, console, place):
    assert (scope("set", "--project", "website", *place).code, console.requests) == (2, [])


def test_a_vanished_default_is_reported_even_if_its_slug_is_reused(scope, console, ravi):
    scope("set", "--global", "--project", "website")
    console.on("/api/cli/projects", (200, {"projects": [{"id": "p_new", "slug": "website"}]}))
    assert scope("show").error["code"] == "PROJECT_NOT_VISIBLE"
    explained = ravi("cloud", "scope", "explain")
    assert "wins, not visible" in explained.out and "scope clear --global" in explained.err
    console.on("/api/cli/projects", (503, b"down"))
    assert scope("clear", "--global").json["cleared"]


def test_defaults_belong_to_one_console_and_organization(scope, console):
    scope("set", "--global", "--project", "website")
    assert SavedDefaults(console.url, "o_1").read()
    assert not SavedDefaults("https://other.example", "o_1").read()
    store = LoginStore()
    store.save(store.active() | {"organization": {"id": "o_2"}})
    assert chosen(scope("show")) == ("none", None)


def test_an_agents_turn_neither_reads_nor_changes_defaults(scope, console):
    scope("set", "--global", "--project", "website")
    console.on("/api/cli/me", (200, {"organization": {"id": "o_1"}}))
    os.environ.update(RAVI_TURN_TOKEN="turn", RAVI_CONSOLE_URL=console.url)
    assert scope("clear", "--global").code == 2
    assert chosen(scope("show")) == ("none", None)


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"defaults": [{"level": "global", "key": "", "project": 1}]}']
)
def test_a_damaged_file_is_named_and_left_alone(scope, state, content):
    scope("set", "--global", "--project", "website")
    [path] = state.glob("cloud-scope/*.json")
    path.write_text(content)
    assert str(path) in scope("set", "--global", "--project", "website").error["message"]
    assert path.read_text() == content


def test_changes_at_once_are_all_kept_and_private(state):
    def save(number):
        SavedDefaults("https://hub.example", "o_1").save(Place("agent", str(number)), {"id": "p_1"})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(16)))
    assert len(SavedDefaults("https://hub.example", "o_1").read()) == 16
    assert {path.stat().st_mode & 0o777 for path in state.glob("cloud-scope/*")} == {0o600}
