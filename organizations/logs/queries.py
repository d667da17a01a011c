"""Queries on the audit log whose cost does not grow with its size.

Both indexes are (organization or member, event, time), so the rows of one event between two times are one
contiguous range of an index. Whatever the filter, we read the newest rows of each event's range and merge
them. No row is read only to be filtered out.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from organizations.models import AuditEvent

_TABLE = AuditEvent._meta.db_table
_NEWEST_FIRST = "ORDER BY at DESC, id DESC"
_BATCH = 500

Sql = tuple[str, list[Any]]


class Position(NamedTuple):
    """A row's place in the log's order, for paging."""

    at: datetime
    id: int


@dataclass(frozen=True)
class Selection:
    """Which rows of the log to read."""

    organization_id: str
    # The caller has checked that this member is the organization's.
    member_id: str = ""
    # None is every event.
    events: frozenset[str] | None = None
    start: datetime | None = None
    # The first moment that is left out.
    end: datetime | None = None
    older_than: Position | None = None

    @property
    def owner(self) -> tuple[str, str]:
        """Return the first column of the index to use, and the value to look up in it."""
        return ("member_id", self.member_id) if self.member_id else ("organization_id", self.organization_id)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)


def events_in(selection: Selection) -> list[str]:
    """Return the names of the selection's events that occur in the log, by skipping along the index.

    The names come from the table and not from `Event`, so that a retired event is still shown and erased.
    """
    column, owner = selection.owner
    first = f"SELECT event FROM {_TABLE} WHERE {column} = %s AND event > {{}} ORDER BY event LIMIT 1"
    sql = (
        f"WITH RECURSIVE seen(name) AS (SELECT ({first.format('%s')}) UNION ALL "
        f"SELECT ({first.format('name')}) FROM seen WHERE name IS NOT NULL) "
        "SELECT name FROM seen WHERE name IS NOT NULL"
    )
    with connection.cursor() as cursor:
        cursor.execute(sql, [owner, "", owner])
        return [name for (name,) in cursor if selection.events is None or name in selection.events]


def _range_sql(selection: Selection, event: str, columns: str, limit: int) -> Sql:
    """Return the SQL and parameters that select the newest `limit` rows of one event within the selection."""
    column, owner = selection.owner
    stored = connection.ops.adapt_datetimefield_value
    where = f"{column} = %s AND event = %s"
    values: list[Any] = [owner, event]
    if selection.start:
        where += " AND at >= %s"
        values.append(stored(selection.start))
    # One upper bound only: given two, SQLite may seek to the looser.
    if (last := selection.older_than) and not (selection.end and selection.end <= last.at):
        where += " AND at <= %s AND (at < %s OR id < %s)"
        values += [stored(last.at), stored(last.at), last.id]
    elif selection.end:
        where += " AND at < %s"
        values.append(stored(selection.end))
    return f"SELECT {columns} FROM {_TABLE} WHERE {where} {_NEWEST_FIRST} LIMIT {limit:d}", values


def _union(template: str, parts: list[Sql]) -> Sql:
    """Wrap each query in `template`, and join them with UNION ALL."""
    sql = " UNION ALL ".join(template.format(part, n=n) for n, (part, _) in enumerate(parts))
    return sql, [value for _, values in parts for value in values]


def newest(selection: Selection, events: list[str], limit: int) -> QuerySet[AuditEvent]:
    """Return the newest `limit` rows of these events within the selection."""
    if not events:
        return AuditEvent.objects.none()
    tops, values = _union(
        "SELECT * FROM ({}) top", [_range_sql(selection, event, "at, id", limit) for event in events]
    )
    ids = RawSQL(f"SELECT id FROM ({tops}) tops {_NEWEST_FIRST} LIMIT {limit:d}", values)
    return AuditEvent.objects.filter(id__in=ids).order_by("-at", "-id")


def counts(ranges: list[tuple[Selection, str]], most: int) -> list[int]:
    """Return the number of rows for each pair of a selection and an event, counting no further than `most`."""
    parts = [_range_sql(selection, event, "1 AS one", most) for selection, event in ranges]
    with connection.cursor() as cursor:
        cursor.execute(*_union("SELECT {n}, COUNT(*) FROM ({}) top", parts))
        return [count for _, count in sorted(cursor.fetchall())]


def _of_event(selection: Selection, event: str, fields: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
    """Yield all of one event's rows, newest first, reading them in batches."""
    while True:
        rows = list(newest(selection, [event], _BATCH).values_list("at", "id", *fields))
        if not connection.in_atomic_block:
            # A slow download must not keep a connection from the pool.
            connection.close_if_unusable_or_obsolete()
        yield from rows
        if len(rows) < _BATCH:
            return
        selection = replace(selection, older_than=Position(*rows[-1][:2]))


def everything(selection: Selection, *fields: str) -> Iterator[tuple[Any, ...]]:
    """Yield `(at, id, *fields)` for every selected row, newest first.

    It holds one batch for each event in memory, and keeps no transaction open.
    """
    streams = [_of_event(selection, event, fields) for event in events_in(selection)]
    return iter(heapq.merge(*streams, reverse=True))
