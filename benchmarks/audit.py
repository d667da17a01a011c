"""A million audit rows on a real Console: pages under each filter, and the server's memory in an export."""

import os
import re
import statistics
import sys
import time
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import django

from benchmarks import report
from benchmarks.console import Console, serving
from benchmarks.person import Person
from benchmarks.processes import cpu_seconds
from benchmarks.web import expect

ROWS, MEMBERS = 1_000_000, 200
# Nine rows in ten are one member's, on one day. The rest are spread over 100 days: half hers, half others'.
CROWDED = ROWS * 9 // 10


def _seed() -> tuple[str, str]:
    """Returns the busy member, who is signed in, and one with no rows."""
    from django.db import connection, transaction
    from django.utils import timezone

    from organizations.logs.reading import midnight
    from organizations.models import AuditEvent, Event, Membership, User

    busy = Membership.objects.latest("created_at")
    organization = busy.organization
    users = User.objects.bulk_create(User(email=f"m{n}@{organization.slug}.example") for n in range(MEMBERS))
    idle, *others = Membership.objects.bulk_create(
        Membership(user=user, organization=organization, role="developer") for user in users
    )
    sqlite, today = connection.vendor == "sqlite", midnight(timezone.now().date())
    at = "strftime('%%Y-%%m-%%d %%H:%%M:%%f', %s + n * %s, 'unixepoch') || '001'"

    def one_of(values: list[str], by: str) -> str:
        cases = " ".join(f"WHEN {n} THEN '{value}'" for n, value in enumerate(values))
        return f"CASE {by} %% {len(values)} {cases} END"

    def insert(count: int, member: str, event: str, days_ago: int, days: int) -> None:
        cursor.execute(
            f"INSERT INTO {AuditEvent._meta.db_table} "
            "(organization_id, member_id, at, event, actor, subject, target_id, tool, reason) "
            f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count}) "
            f"SELECT %s, {member}, {at if sqlite else 'to_timestamp(%s + n * %s)'}, {event}, "
            "'Agent desk on desk-1', 'Search mail (mia@acme.example)', 'c_0123456789abcdef', "
            "'gmail.message.list', 'Always allowed' FROM numbers",
            [organization.pk, (today - timedelta(days_ago)).timestamp(), days * 86_000 / count],
        )

    uses = one_of(["tool.ran"] * 7 + ["tool.refused", "tool.failed"], "n")
    anything = one_of([event for event in Event.values if not event.startswith("log.")], "n")
    rest = (ROWS - CROWDED) // 4
    with connection.cursor() as cursor:
        with transaction.atomic():
            insert(2 * rest, one_of([member.pk for member in others], "n"), anything, 100, 100)
            insert(rest, f"'{busy.pk}'", anything, 100, 100)
            insert(rest, f"'{busy.pk}'", uses, 14, 14)
            insert(CROWDED, f"'{busy.pk}'", uses, 2, 1)
        # PostgreSQL's autovacuum would have done this while the log grew.
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if sqlite else "ANALYZE")
    return busy.pk, idle.pk


def _page(console: Console, person: Person, name: str, target: str, repeat: int = 10) -> None:
    """The web process's own time is given too, since other work on the machine hardly changes it."""
    expect(person._visit(target).status in {200, 302}, f"{target} to open")
    times, before = [], cpu_seconds(console.pids) or 0
    for _ in range(repeat):
        start = time.perf_counter()
        person._visit(target)
        times.append((time.perf_counter() - start) * 1000)
    cpu, median = ((cpu_seconds(console.pids) or 0) - before) * 1000 / repeat, statistics.median(times)
    met = "yes" if median < 100 else "**no**"
    print(f"| {name} | {median:.0f} | {max(times):.0f} | {cpu:.0f} | {met} |", flush=True)


def _resident_megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def _export(console: Console, person: Person, extension: str) -> None:
    form = {"csrfmiddlewaretoken": person._cookies["csrftoken"].value, "format": extension}
    request = Request(f"{console.url}/audit/export", urlencode(form).encode(), person._browser.headers)
    before = peak = _resident_megabytes(console.pids[0])
    start, lines, size = time.perf_counter(), 0, 0
    with build_opener(ProxyHandler({})).open(request) as reply:
        while chunk := reply.read(1 << 20):
            lines, size = lines + chunk.count(b"\n"), size + len(chunk)
            peak = max(peak, _resident_megabytes(console.pids[0]))
    expect(lines > ROWS, "every row", lines)
    print(
        f"Export to {extension}: {lines:,} lines, {size / 2**20:.0f} MB in {time.perf_counter() - start:.0f} s. "
        f"The server held {before:.0f} MB before and at most {peak:.0f} MB.",
        flush=True,
    )


def _measure(console: Console) -> None:
    person = Person(console)
    os.environ.update(console.environment, DJANGO_SETTINGS_MODULE="ravi_console.settings")
    django.setup()
    start = time.perf_counter()
    busy, idle = _seed()
    print(f"{ROWS:,} rows seeded in {time.perf_counter() - start:.0f} s.\n")
    print("| Page | Median ms | Slowest | CPU ms | Under 100 ms |\n| --- | --: | --: | --: | --- |")
    filters = {
        "no filter": "",
        "a common kind": "kind=ran",
        "a rare kind": "kind=people",
        "a kind with no rows": "kind=log",
        "the crowded day": "since=2d&until=2d",
        "a rare kind on the crowded day": "kind=approvals&since=2d&until=2d",
        "dates with no rows": "until=2001-01-01",
        "deep in the pages": f"before={int(time.time() - 2 * 86_400) * 10**6}-1",
    }
    members = {"the busy member": f"member={busy}", "a member with no rows": f"member={idle}"}
    for path in ("/", "/connectors", "/members"):
        _page(console, person, f"`{path}`", path)
    for path, queries in (("/activity", filters), ("/audit", filters | members)):
        for name, query in queries.items():
            _page(console, person, f"`{path}`, {name}", f"{path}?{query}")
    print()
    for extension in () if "--no-export" in sys.argv else ("csv", "jsonl"):
        _export(console, person, extension)
    print(report.machine())


def main() -> None:
    with serving("http://127.0.0.1:1") as console:
        _measure(console)


if __name__ == "__main__":
    main()
