"""Projects and their defaults, with the real `ravi` against the real server."""

import re

import pytest


@pytest.fixture
def owner(console, ravi):
    person = console.member("mia@acme.example", role="owner")
    ravi.log_in(console.url, person.browser)
    return person


def chosen(ravi, **env):
    scope = ravi.ok("cloud", "scope", "show", "--json", **env).json["scope"]
    return scope["source"], scope["project"] and scope["project"]["slug"]


def test_creating_projects_and_choosing_between_them(ravi, owner):
    create = ("projects", "create", "website", "--name", "Our website", "--description", "The shop", "--json")
    assert ravi(*create).refusal == (3, "WRITE_REQUIRES_EXECUTE")
    assert ravi.ok("projects", "list", "--json").json["total"] == 0

    created = ravi.ok(*create, "--execute").json
    assert "Our website" in owner.browser.read(created["redirectTo"])
    assert ravi(*create, "--execute").refusal == (1, "CONFLICT")
    assert chosen(ravi) == ("sole_project", "website")

    ravi.ok("cloud", "projects", "create", "books", "--visibility", "public", "--execute")
    assert re.search(r"books +books +public", ravi.ok("projects", "list").out)
    assert "Did you mean website?" in ravi("cloud", "scope", "set", "--global", "--project", "websit").err
    ravi.ok("cloud", "scope", "set", "--global", "--project", created["project"]["id"].upper())
    ravi.ok("cloud", "scope", "set", "--agent", "finance", "--project", "Books")
    assert chosen(ravi) == ("global", "website")
    assert chosen(ravi, RAVI_AGENT_ID="finance") == ("agent", "books")
    explained = ravi.ok("cloud", "scope", "explain", RAVI_AGENT_ID="finance").out
    assert re.search(r"(?s)agent +books +wins +finance.*global +website +overridden", explained)

    ravi.ok("cloud", "scope", "clear", "--global")
    assert chosen(ravi) == ("none", None)


def test_a_login_adopts_a_sole_project_for_its_organization_only(ravi, console, owner):
    ravi.ok("projects", "create", "website", "--execute")
    ravi.log_in(console.url, owner.browser)
    assert chosen(ravi) == ("global", "website")
    ravi.log_in(console.url, console.member("zoe@other.example", org="other", role="owner").browser)
    assert chosen(ravi) == ("none", None)


def test_a_viewer_can_neither_create_nor_use_a_project_that_is_not_theirs(ravi, console, owner):
    ravi.ok("projects", "create", "website", "--execute")
    ravi.ok("cloud", "scope", "set", "--workspace", "--project", "website")
    ravi.log_in(console.url, console.member("vic@acme.example", role="viewer").browser)
    assert ravi("projects", "create", "mine", "--execute", "--json").json["error"]["status"] == 403
    assert ravi("cloud", "scope", "show", "--json").refusal == (1, "PROJECT_NOT_VISIBLE")
