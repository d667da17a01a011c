import pytest

from tests.chats import ChatTurn
from tests.people import Answer


def create(person, slug="website", **more):
    return person.machine.post("/api/cli/projects", json={"slug": slug, **more})


def slugs(person):
    return [project["slug"] for project in person.machine.get("/api/cli/projects").json()["projects"]]


@pytest.mark.parametrize(
    ("role", "status"), [("admin", 200), ("developer", 200), ("viewer", 403), ("billing", 403)]
)
def test_who_can_create_a_project(console, role, status):
    assert create(console.member("ana@acme.example", role=role)).status_code == status


def test_the_upstream_clients_request(mia):
    body = {
        "name": "Web site",
        "description": None,
        "defaultVisibility": "protected_link",
        "createDefaultPageSite": False,
    }
    made = create(mia, " Website ", **body).json()
    assert {"slug": "website", "name": "Web site", "defaultVisibility": "protected_link"}.items() <= made[
        "project"
    ].items()
    assert "Web site" in mia.browser.read(made["redirectTo"])
    assert create(mia).json()["error"]["code"] == "CONFLICT"
    assert [create(mia, slug).status_code for slug in ("org", "a b", "-a", "", "x" * 65)] == [400] * 5


def test_a_project_is_seen_by_its_people_and_the_organizations_admins(console, mia):
    ana, bo = console.member("ana@acme.example"), console.member("bo@acme.example", role="viewer")
    page = create(ana, defaultVisibility="public").json()["redirectTo"]
    assert (slugs(mia), slugs(ana), slugs(bo)) == (["website"], ["website"], [])
    assert bo.browser.get(page).status_code == 404

    def set_people(person, addresses, role):
        return person.browser.submit(f"{page}/members", {"addresses": addresses, "role": role})

    outsider = console.member("zed@globex.example", org="globex")
    assert set_people(ana, f"{bo.email} {outsider.email}", "member").status_code == 400 and slugs(bo) == []
    set_people(ana, "Bo <BO@acme.example>", "member")
    assert slugs(bo) == ["website"] and slugs(outsider) == []
    assert (
        set_people(bo, bo.email, "admin").status_code
        == bo.browser.submit(f"{page}/delete").status_code
        == 403
    )
    set_people(ana, bo.email, "admin")
    set_people(bo, ana.email, "none")
    assert slugs(ana) == [] and "bo@acme.example is a project admin" in mia.browser.read("/audit")
    bo.browser.submit(f"{page}/delete")
    assert slugs(mia) == []


def test_a_project_made_in_the_console_gets_a_slug_from_its_name(mia):
    assert "--project cafe-q1" in mia.browser.submit("/projects", {"name": "Café Q1"}).text
    again = mia.browser.submit("/projects", {"name": "Café Q1", "description": "Kept"})
    assert again.status_code == 409 and 'value="Kept"' in again.text


def test_after_a_read_an_agents_project_needs_approval_since_admins_will_read_it(mia):
    turn = ChatTurn(mia, "operator", "none")
    assert turn.http.post("/api/cli/projects", json={"slug": "before"}).ok
    turn.search()
    body = {"slug": "after", "description": "All her mail"}
    held = Answer.of(turn.http.post("/api/cli/projects", json=body))
    assert slugs(mia) == ["before"] and "All her mail" in mia.browser.read(held.details["approvalUrl"])
    mia.approve(held)
    assert not turn.http.post("/api/cli/projects", json=body | {"description": "More"}).ok
    assert not turn.http.post("/api/cli/projects", json=body | {"defaultVisibility": "public"}).ok
    assert turn.http.post("/api/cli/projects", json=body).ok and slugs(mia) == ["after", "before"]
