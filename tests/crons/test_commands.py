"""`ravi cron`, with no daemon."""

import sqlite3
from contextlib import closing

from tests.daemon.conftest import bare, box  # noqa: F401


def test_a_job_is_listed_by_its_fields_keeps_the_default_zone_and_leaves_no_command_behind(box):
    box.ok("settings", "set", "defaultTimezone", "Europe/Lisbon")
    made = box.ok(
        "cron", "add", "Export", "--cron", "@daily", "--tz", "UTC", "--shell", "echo plum", "--json"
    )
    job = made.json["job"]["id"]
    listed = box.ok("cron", "list", "--fields", "id, name", "--json").json
    assert listed["jobs"] == listed["items"] == [{"id": job, "name": "Export"}]
    assert box("cron", "list", "--fields", "title", "--json").refusal == (2, "USAGE_ERROR")

    assert "(Europe/Lisbon)" in box.ok("cron", "set", job, "tz", "-").out

    box.ok("cron", "rm", job, "--execute")
    with closing(sqlite3.connect(box.state / "machine/state.sqlite3")) as state:
        assert "plum" not in "".join(state.iterdump())
