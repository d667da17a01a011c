"""A member's jobs end with their membership, on whichever machine they are."""

from importlib import import_module

import pytest
from django.apps import apps

from crons.models import Job, KeptVersion
from organizations.models import Membership
from tests.chats import ChatTurn, link
from tests.crons.jobs import add_job, edit, finish, in_chat, post_job, shown, start_runs
from tests.daemon.conftest import bare, box  # noqa: F401
from tests.daemon.machines import OBEDIENT
from tests.journeys.terminal import eventually
from tests.sandbox.marks import needs_sandbox


@pytest.fixture
def ben(console):
    return console.member("ben@acme.example")


def remove(admin, person):
    assert admin.browser.submit(f"/members/{person.membership.pk}/remove").ok


def run_now(operator, *jobs):
    assert all(operator.machine.post(f"/api/crons/{job['id']}/run").ok for job in jobs)


def ids(operator):
    return {job["id"] for job in operator.machine.get("/api/crons").json()["jobs"]}


@pytest.mark.parametrize("how", ["removed", "leaves"])
def test_every_job_that_a_member_made_or_took_ends_with_their_membership(console, mia, ben, how):
    before_linking = add_job(in_chat(mia, "ben").http)
    link(mia, "ben", ben)
    link(mia, "ben-phone", ben)
    chat = in_chat(mia, "ben").http
    in_private, in_a_group = add_job(chat), add_job(in_chat(mia, "ben", group="sales").http)
    since_unlinked = add_job(phone := in_chat(mia, "ben-phone").http)
    run_now(mia, since_unlinked)
    [run] = start_runs(mia.machine)
    by_a_run = add_job(ChatTurn(mia, "other", "none", routineId=since_unlinked["id"]).http)
    finish(mia.machine, run)
    assert phone.delete("/api/turn/link").json()["status"] == "unlinked"
    taken, eves = add_job(mia.machine), add_job(in_chat(mia, "eve").http)
    assert edit(chat, taken, name="Mine").ok and edit(mia.machine, in_private, timeout=5).ok
    run_now(mia, before_linking, in_private, in_a_group, since_unlinked, by_a_run, taken, eves)

    if how == "removed":
        assert "cron jobs are deleted" in mia.browser.read(f"/members/{ben.membership.pk}/remove")
        remove(mia, ben)
    else:
        assert "cron jobs are deleted" in ben.browser.read("/organization/leave")
        assert ben.browser.submit("/organization/leave", {"organization": ben.membership.organization_id}).ok
    assert [run["jobId"] for run in start_runs(mia.machine)] == [eves["id"]]
    assert "no longer a member" in post_job(chat).json()["error"]["message"]
    console.sweep()
    assert ids(mia) == {eves["id"]}
    assert list(KeptVersion.objects.values_list("job_id", flat=True)) == [taken["id"]]
    assert mia.machine.post(f"/api/crons/{taken['id']}/restore").json()["job"]["runsAsOperator"]


def test_a_members_job_runs_only_while_its_chat_is_linked_to_them(mia, ben):
    link(mia, "ben", ben)
    job = add_job(chat := in_chat(mia, "ben").http)
    run_now(mia, job)
    chat.delete("/api/turn/link")
    assert start_runs(mia.machine) == [] and "no longer linked" in shown(mia.machine, job)["lastError"]
    link(mia, "ben", ben)
    run_now(mia, job)
    assert [run["jobId"] for run in start_runs(mia.machine)] == [job["id"]]


def test_jobs_from_before_linking_end_with_the_member_even_after_unlinking(console, mia, ben):
    chat = in_chat(mia, "ben").http
    running, taken = add_job(chat), add_job(chat)
    assert edit(in_chat(mia, "eve").http, taken, name="Mine").ok
    link(mia, "ben", ben)
    assert "took it over" in ben.browser.read("/crons")
    assert chat.delete("/api/turn/link").json()["status"] == "unlinked"
    assert chat.post(f"/api/crons/{taken['id']}/restore").ok
    assert ids(mia) == {running["id"], taken["id"]}
    remove(mia, ben)
    console.sweep()
    assert ids(mia) == set()


def test_a_job_does_not_end_with_whoever_links_its_chat_next(console, mia, ben):
    link(mia, "desk", ben)
    job = add_job(chat := in_chat(mia, "desk").http)
    chat.delete("/api/turn/link")
    link(mia, "desk", cy := console.member("cy@acme.example"))
    remove(mia, cy)
    console.sweep()
    assert ids(mia) == {job["id"]}


def test_upgrading_ends_the_jobs_of_members_who_have_left_already(console, mia, ben):
    link(mia, "ben", ben)
    link(mia, "cy", cy := console.member("cy@acme.example"))
    jobs = {name: add_job(in_chat(mia, name).http)["id"] for name in ("ben", "cy", "eve")}
    remove(mia, ben)
    # As the first release left them: jobs name no member, and the sweep has passed over Ben's.
    Job.objects.update(member=None)
    Membership.objects.update(needs_clearing=False)
    import_module("crons.migrations.0003_find_members_of_jobs").find_members(apps, None)
    console.sweep()
    assert ids(mia) == {jobs["cy"], jobs["eve"]}
    in_chat(mia, "cy").http.delete("/api/turn/link")
    remove(mia, cy)
    console.sweep()
    assert ids(mia) == {jobs["eve"]}


@needs_sandbox
def test_a_run_from_ravi_chat_that_waits_on_the_machine_does_not_begin_after_removal(box, mia, ben):
    box.agent("desk", OBEDIENT).run_daemon().link_chat("ben", ben, words="ravi link")
    box.chat("ben", "ravi cron add Plums --every 1d --message 'echo plum'")
    [job] = mia.machine.get("/api/crons").json()["jobs"]
    # This turn holds his session until he is removed, so the run waits behind it.
    waiting = "ravi cron add Busy --every 1d --message true; while ravi cron list; do sleep 0.2; done"
    busy = box.start("chat", "desk", "--as", "ben", f"({waiting}) >/dev/null 2>&1")
    eventually(lambda: len(ids(mia)) == 2)
    run_now(mia, job)
    eventually(lambda: "Running" in mia.browser.read(f"/crons/{job['id']}"))
    remove(mia, ben)
    busy.finish()
    assert "no longer let in" in eventually(lambda: shown(mia.machine, job)["lastError"])
    assert "plum" not in box.transcript("dm:local:ben")
