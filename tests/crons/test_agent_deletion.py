"""`ravi agents delete` says which jobs go with the agent."""

from crons.models import KeptVersion
from tests.chats import set_mode
from tests.crons.jobs import add_job, in_chat
from tests.daemon.conftest import bare, box  # noqa: F401


def test_the_plan_names_every_job_that_goes_and_other_owners_are_told(box, mia):
    box.agent("desk", "cat")
    set_mode(mia.machine, "shared")
    add_job(mia.machine)
    eves, spared = (
        add_job(in_chat(mia, "eve").http, name="Plums", message="quince"),
        add_job(mia.machine, agent="b"),
    )
    mia.machine.post("/api/heartbeats/desk", json={"enabled": True})

    plan = box("agents", "delete", "desk")
    assert plan.code == 3 and spared["id"] not in plan.out
    assert all(word in plan.out for word in ("Digest", "Plums", "contact:eve", "Heartbeat", "Shared account"))
    planned = box("agents", "delete", "desk", "--json").json["error"]["plan"]["console"]["jobs"]
    assert [job["name"] for job in planned] == ["Digest", "Plums", "Heartbeat"]
    assert box.ok("agents", "delete", "desk", "--execute", "--json").json["console"]["jobs"] == planned
    assert [job["id"] for job in mia.machine.get("/api/crons").json()["jobs"]] == [spared["id"]]

    eve = in_chat(mia, "eve").http
    [notice] = eve.get("/api/crons").json()["changedByOthers"]
    assert notice["changes"] == ["The machine's operator removed it, and deleted its agent."]
    assert eve.post(f"/api/crons/{eves['id']}/restore").status_code == 409
    assert "quince" not in str(KeptVersion.objects.get().fields)


def test_the_plan_says_when_the_console_cannot_be_asked(box):
    box.agent("desk", "cat")
    (box.state / "cloud-auth/active.json").unlink()
    plan = box("agents", "delete", "desk")
    assert plan.code == 3 and "The Console could not be asked" in plan.out and "cron jobs" in plan.out
    planned = box("agents", "delete", "desk", "--json").json["error"]["plan"]
    assert planned["console"] is None and planned["consoleError"]
