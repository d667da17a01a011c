"""Fills the audit log with SQL, which takes seconds for a million rows. Import it once Django is loaded."""

from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from organizations.logs.queries import midnight
from organizations.models import AuditEvent, Event, Membership


def fill_log(rows: int, busy: Membership, others: list[str]) -> None:
    """Nine rows in ten are the busy member's, two days ago. The rest cover 100 days: half hers, half others'."""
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
            [busy.organization_id, (today - timedelta(days_ago)).timestamp(), days * 86_000 / count],
        )

    uses = one_of(["tool.ran"] * 7 + ["tool.refused", "tool.failed"], "n")
    anything = one_of([event for event in Event.values if not event.startswith("log.")], "n")
    crowded = rows * 9 // 10
    rest = (rows - crowded) // 4
    with connection.cursor() as cursor:
        with transaction.atomic():
            insert(2 * rest, one_of(others, "n"), anything, 100, 100)
            insert(rest, f"'{busy.pk}'", anything, 100, 100)
            insert(rest, f"'{busy.pk}'", uses, 14, 14)
            insert(crowded, f"'{busy.pk}'", uses, 2, 1)
        # PostgreSQL's autovacuum would have done this while the log grew.
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if sqlite else "ANALYZE")
