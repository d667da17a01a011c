"""When jobs run."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from agents_directory.work.models import Work
from crons import runs
from crons.models import Job
from crons.schedules import Schedule
from tests.crons.jobs import add_job, finish, post_job, shown, start_runs
from tests.factories import JobFactory, copy_of, insert
from tests.people import at_once


@pytest.fixture
def clock():
    with time_machine.travel(datetime.now(UTC)) as traveller:
        yield traveller


CLOCK_CHANGES = [
    ("America/New_York", "2027-03-13"),
    ("America/New_York", "2027-11-06"),
    ("Europe/Lisbon", "2027-10-30"),
    ("Australia/Lord_Howe", "2027-04-03"),
    ("America/Santiago", "2027-09-03"),
]


@settings(max_examples=150)
@given(st.sampled_from(CLOCK_CHANGES), st.integers(0, 3), st.integers(0, 59), st.integers(0, 100))
def test_a_clock_change_neither_skips_nor_doubles_a_daily_run(change, hour, minute, minutes_late):
    zone, day = change
    schedule = Schedule(f"{minute} {hour} * * *", None, None, zone, "")
    fired = [schedule.after(datetime.fromisoformat(day).replace(tzinfo=UTC) - timedelta(days=1))]
    for _ in range(4):
        fired.append(schedule.after(fired[-1] + timedelta(minutes=minutes_late)))
    days = [moment.astimezone(ZoneInfo(zone)).date() for moment in fired]
    assert all(later - earlier == timedelta(days=1) for earlier, later in pairwise(days))


@pytest.mark.parametrize(
    ("bad", "example"),
    [
        ({"cron": "0 8 * *"}, "0 8 * * 1-5"),
        ({"cron": "0 0 8 * * *"}, "0 8 * * 1-5"),
        ({"cron": "0 25 * * *"}, "Bad hour"),
        ({"cron": "0 0 31 2 *"}, "0 8 * * 1-5"),
        ({"cron": "0 8 * * *", "tz": "Lisbon"}, "Europe/Lisbon"),
        ({"at": "soon"}, "2027-01-04T09:30"),
        ({"at": "2020-01-01T09:00"}, "has passed"),
        ({"at": "2099-11-01T01:30", "tz": "America/New_York"}, "2099-11-01T01:30-04:00"),
        ({"at": "2099-01-01", "cron": "* * * * *"}, "one of cron, every and at"),
        *(({kind: None}, "needs a schedule") for kind in ("cron", "every", "at")),
        ({"envFile": "a.env"}, "Only a shell job"),
        ({"message": "a\0b"}, "not text"),
    ],
)
def test_a_bad_job_is_refused_with_an_example(mia, bad, example):
    error = post_job(mia.machine, **bad).json()["error"]
    assert error["exitCode"] == 2 and example in error["message"]


def test_missed_runs_collapse_and_runs_never_overlap(console, mia, clock):
    job = add_job(mia.machine, every=10)
    console.sweep()
    assert start_runs(mia.machine) == []
    for _ in range(3):
        clock.shift(25)
        console.sweep()
    [first] = start_runs(mia.machine)
    assert (shown(mia.machine, job)["nextRunAt"] - job["nextRunAt"]) % 10_000 == 0

    for _ in range(3):
        clock.shift(10)
        console.sweep()
        assert start_runs(mia.machine) == []
    finish(mia.machine, first)
    [second] = start_runs(mia.machine)
    assert start_runs(mia.machine, "restarted") == []
    assert "restarted" in shown(mia.machine, job)["lastError"]
    finish(mia.machine, second)
    assert shown(mia.machine, job)["lastStatus"] == "error"

    clock.shift(-60)
    console.sweep()
    assert start_runs(mia.machine) == []


def test_a_disabled_job_does_not_start_and_a_one_shot_goes_once_it_ran_well(console, mia, clock):
    paused = add_job(mia.machine, every=10)
    once = add_job(
        mia.machine, at=(datetime.now(UTC) + timedelta(seconds=20)).isoformat(), idempotencyKey="k"
    )
    assert post_job(mia.machine, idempotencyKey="k").json()["job"]["id"] == once["id"]
    clock.shift(30)
    console.sweep()
    mia.machine.post(f"/api/crons/{paused['id']}/disable")
    [run] = start_runs(mia.machine)
    finish(mia.machine, run, ok=False, again=True)
    assert shown(mia.machine, once)["lastStatus"] is None
    finish(mia.machine, *start_runs(mia.machine), ok=False, error="No model.")
    console.sweep()
    assert start_runs(mia.machine) == [] and shown(mia.machine, once)["lastError"] == "No model."

    mia.machine.post(f"/api/crons/{once['id']}/run")
    finish(mia.machine, *start_runs(mia.machine))
    assert mia.machine.get(f"/api/crons/{once['id']}").json()["error"]["code"] == "CRON_JOB_NOT_FOUND"


def test_a_heartbeat_keeps_to_its_hours_unless_it_is_triggered(console, mia, clock):
    def fires(start, end):
        now = datetime.now(ZoneInfo("Asia/Tokyo"))
        hours = " - ".join(f"{now + timedelta(hours=offset):%H:%M}" for offset in (start, end))
        body = {"enabled": True, "every": 10, "tz": "Asia/Tokyo", "activeHours": hours}
        assert mia.machine.post("/api/heartbeats/desk", json=body).ok
        clock.shift(11)
        console.sweep()
        return [finish(mia.machine, run) for run in start_runs(mia.machine)]

    assert [bool(fires(*hours)) for hours in ((-1, 1), (2, 1), (1, -1), (1, 2))] == [True, True, False, False]
    mia.machine.post("/api/heartbeats/desk/trigger")
    assert [run["kind"] for run in start_runs(mia.machine)] == ["heartbeat"]
    assert "09:00-18:00" in mia.machine.post("/api/heartbeats/desk", json={"activeHours": "9 to 5"}).text


def test_two_schedulers_fire_each_of_ten_thousand_jobs_once(mia):
    first = Job.objects.get(pk=add_job(mia.machine)["id"])
    due = JobFactory.build(agent=first.agent, due=True)
    insert(copy_of(due, pk=f"{n:08x}") for n in range(10_000))

    def scheduler():
        try:
            return runs.fire_due()
        finally:
            connection.close()

    assert sum(at_once(2, scheduler)) == Work.objects.count() == 10_000
    assert runs.fire_due() == 0 and len(start_runs(mia.machine)) == 8


def test_postponing_a_job_drops_the_run_that_was_waiting_but_not_one_asked_for_by_hand(console, mia, clock):
    due, by_hand = add_job(mia.machine, every=10), add_job(mia.machine)
    mia.machine.post(f"/api/crons/{by_hand['id']}/run")
    clock.shift(11)
    console.sweep()
    for job in (due, by_hand):
        mia.machine.post(f"/api/crons/{job['id']}", json={"at": "2099-01-01T09:00"})
    assert [run["jobId"] for run in start_runs(mia.machine)] == [by_hand["id"]]


def test_a_daily_beat_finds_its_active_hours():
    noon = datetime(2027, 1, 4, 12, tzinfo=UTC)
    assert Schedule("", 86_400, None, "UTC", "01:00-05:00").after(noon) == noon + timedelta(hours=37)
