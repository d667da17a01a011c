import pytest

from tests.cli.stub import HANG_UP, refusal

PROJECTS = "/api/cli/projects"
SITE = {"id": "p_1", "slug": "site", "name": "Site", "defaultVisibility": "private"}


def test_a_listing_has_the_upstream_shape(ravi, console):
    console.on(PROJECTS, (200, {"projects": [SITE]}))
    assert ravi("projects", "list", "--json").json == {
        "success": True,
        "consoleUrl": console.url,
        "total": 1,
        "projects": [SITE],
        "items": [SITE],
        "pagination": {"total": 1, "limit": 50, "offset": 0, "returned": 1},
    }


def test_a_malformed_listing_is_the_consoles_fault(ravi, console):
    console.on(PROJECTS, (200, {"projects": ["site"]}))
    assert ravi("projects", "list", "--json").error["code"] == "SERVER_UNAVAILABLE"


def test_creating_is_a_plan_until_executed(ravi, console):
    console.on(PROJECTS, (201, {"project": SITE, "redirectTo": "/projects/site"}))
    plan = {"slug": "site", "name": "Site", "description": None, "defaultVisibility": "private"}
    held = ravi("projects", "create", "Site", "--json")
    assert (held.code, held.error["plan"], console.requests) == (3, plan, [])

    done = ravi("cloud", "projects", "create", "Site", "--execute")
    assert f"{console.url}/projects/site" in done.out
    assert console.requests[0].json == {**plan, "createDefaultPageSite": False}


@pytest.mark.parametrize(
    "args", [["a b"], ["a-"], [""], ["a" * 65], ["a", "--visibility", "x"], ["a", "--default-page-site"]]
)
def test_bad_input_is_not_sent(ravi, console, args):
    assert (ravi("projects", "create", *args, "--execute").code, console.requests) == (2, [])


def test_a_refusal_is_passed_on_and_a_lost_reply_is_not_retried(ravi, console):
    console.on(PROJECTS, refusal(409, "CONFLICT"), HANG_UP)
    assert "CONFLICT" in ravi("projects", "create", "site", "--execute").err
    assert "may have been created" in ravi("projects", "create", "site", "--execute").err
    assert len(console.requests) == 2
