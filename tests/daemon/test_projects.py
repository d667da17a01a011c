"""The project that an agent is reported under, and that its turns work in."""

from tests.requests.wire import targets


def make_project(mia, slug):
    return mia.machine.post("/api/cli/projects", json={"slug": slug}).json()["project"]["id"]


def test_a_report_saves_a_sole_project_so_that_a_second_does_not_widen_the_agent(box, mia, console):
    eve = console.member("eve@acme.example").machine
    make_project(mia, "shop")
    box.agent("desk", "cat").ok("agents", "listing", "desk", "on", "--execute")
    make_project(mia, "web")
    box.ok("agents", "requests", "desk", "on", "--execute")
    scope = box.ok("cloud", "scope", "show", "--json").json["scope"]
    assert (scope["source"], scope["project"]["slug"]) == ("global", "shop")
    assert len(targets(mia.machine, project="shop")) == 1 and targets(eve) == []


def test_a_turn_works_in_its_sessions_project_or_else_its_agents(box, mia):
    shop, web = make_project(mia, "shop"), make_project(mia, "web")
    box.agent("Desk", "echo $RAVI_CONSOLE_PROJECT_ID").run_daemon()
    box.ok("cloud", "scope", "set", "--agent", "Desk", "--project", "shop")
    box.ok("cloud", "scope", "set", "--session", "launch", "--project", "web")
    assert (box.send("Where?"), box.send("Where?", "desk", "--session", "launch")) == (shop, web)
