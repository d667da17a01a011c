"""Reading the log at a cost that does not grow with it.

Both indexes are (owner, event, time), so the rows of one event between two times are one stretch of an
index. Whatever the filter, we read the top of each event's stretch and merge them: no row is looked at
only to be left out.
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
    at: datetime
    id: int


@dataclass(frozen=True)
class Selection:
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
        return ("member_id", self.member_id) if self.member_id else ("organization_id", self.organization_id)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)


def events_in(selection: Selection) -> list[str]:
    """Asked of the table, by hopping along the index, so that a retired event is still shown and erased."""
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


def _stretch(selection: Selection, event: str, columns: str, limit: int) -> Sql:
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
    sql = " UNION ALL ".join(template.format(part, n=n) for n, (part, _) in enumerate(parts))
    return sql, [value for _, values in parts for value in values]


def newest(selection: Selection, events: list[str], limit: int) -> QuerySet[AuditEvent]:
    if not events:
        return AuditEvent.objects.none()
    tops, values = _union(
        "SELECT * FROM ({}) top", [_stretch(selection, event, "at, id", limit) for event in events]
    )
    ids = RawSQL(f"SELECT id FROM ({tops}) tops {_NEWEST_FIRST} LIMIT {limit:d}", values)
    return AuditEvent.objects.filter(id__in=ids).order_by("-at", "-id")


def counts(stretches: list[tuple[Selection, str]], most: int) -> list[int]:
    """How many rows each selection has of its event, counting no further than `most`."""
    parts = [_stretch(selection, event, "1 AS one", most) for selection, event in stretches]
    with connection.cursor() as cursor:
        cursor.execute(*_union("SELECT {n}, COUNT(*) FROM ({}) top", parts))
        return [count for _, count in sorted(cursor.fetchall())]


def _of_event(selection: Selection, event: str, fields: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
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
    """(at, id, *fields), newest first, holding one batch for each event and no transaction."""
    streams = [_of_event(selection, event, fields) for event in events_in(selection)]
    return iter(heapq.merge(*streams, reverse=True))
