"""The retention period covers every record of activity, and spares what keeps a mail from going twice."""

from datetime import timedelta

import pytest
from allauth.usersessions.models import UserSession
from django.conf import settings
from django.utils import timezone

from agents_directory.machines.models import InstallCode
from approvals.models import Approval
from connectors.models import Write
from crons.models import Run
from demo.google import Fault
from organizations.logs import retention
from ravi_console import sweeps
from tests.clock import later
from tests.crons.jobs import add_job, finish, shown, start_runs
from tests.factories import InstallCodeFactory, UserSessionFactory
from tests.people import ALWAYS


@pytest.fixture(autouse=True)
def _thirty_days(mia):
    assert "kept for 30 days" in mia.browser.submit("/audit/retention", {"days": "30", "confirmed": "y"}).text


def approved_send(person, **mail):
    agent = person.agent()
    return agent.send(approval=person.approve(agent.send(**mail)), **mail)


def test_sends_and_approvals_go_in_batches_when_the_period_ends(console, mia, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 1)
    olga = console.member("olga@other.example", org="other").connected()
    assert approved_send(olga).ok and approved_send(mia).ok and approved_send(mia, subject="Two").ok
    mia.decide(mia.agent().send(subject="No"), "deny")
    mia.agent().send(subject="Never decided")
    with later(days=29):
        sweeps.run(group="retention")
        assert (Write.objects.count(), Approval.objects.count()) == (3, 5)
    with later(days=31):
        sweeps.run(group="retention")
    assert Write.objects.get().connection_id == olga.connection_id
    assert Approval.objects.get().holder == olga.membership


def test_an_idempotency_key_lasts_as_long_as_the_period(console, mia):
    mia.set_tools(ALWAYS)
    agent = mia.agent()
    first = agent.send(key="k")
    with later(days=29):
        console.sweep()
        mia.machine.refresh()
        assert agent.send(key="k") == first and len(mia.mailbox.sent) == 1
    with later(days=31):
        console.sweep()
        mia.machine.refresh()
        assert agent.send(key="k").ok and len(mia.mailbox.sent) == 2


def test_an_unknown_send_forgets_who_asked_and_still_stops_a_repeat(console, mia, google):
    google.fail("messages.send", Fault(drop="before"))
    assert approved_send(mia, key="k").code == "CONNECTOR_SEND_UNKNOWN"
    mia.set_tools(ALWAYS)
    with later(days=20):
        console.sweep()
        mia.machine.refresh()
    with later(days=31):
        console.sweep()
        assert list(Write.objects.values_list("asker", "subject")) == [("", "")]
        assert not Approval.objects.exists()
        mia.machine.refresh()
        assert mia.agent().send(key="k").code == "CONNECTOR_SEND_UNKNOWN"
        assert mia.agent().send().details["reason"] == "send_again"
    assert not mia.mailbox.sent


@pytest.mark.parametrize("state", ["queued", "claimed", "unknown"])
def test_a_send_in_flight_stays_with_its_approval_however_old(mia, state):
    approved_send(mia)
    # As a Console finds it that was switched off in the middle of a send.
    now = timezone.now()
    Write.objects.update(state=state, due_at=now, ended_at=now if state == "unknown" else None)
    with later(days=31):
        sweeps.run(group="retention")
    assert Write.objects.get().approval == Approval.objects.get()


def test_finished_runs_expired_codes_and_ended_sign_ins_go_too(mia):
    jobs = [add_job(mia.machine, name=name) for name in ("One", "Two")]
    for job in jobs:
        assert mia.machine.post(f"/api/crons/{job['id']}/run", json={}).ok
    finished, running = start_runs(mia.machine)
    finish(mia.machine, finished)
    for name, days in (("expired", 0), ("usable", 40)):
        InstallCodeFactory(name=name, operator=mia.membership, expires_at=timezone.now() + timedelta(days))
    UserSessionFactory(user=mia.membership.user)
    with later(days=31):
        sweeps.run(group="retention")
    assert Run.objects.get().pk == running["work"] and InstallCode.objects.get().name == "usable"
    assert UserSession.objects.get().session_key == mia.browser.cookies[settings.SESSION_COOKIE_NAME]
    assert [shown(mia.machine, job)["name"] for job in jobs] == ["One", "Two"]
