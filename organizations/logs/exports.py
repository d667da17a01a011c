"""Exports the audit log as CSV or JSON Lines, streamed as it is read."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from organizations.logs import queries
from organizations.models import Event, Membership

COLUMNS = ("id", "time", "member", "event", "what", "actor", "subject", "tool", "reason", "target_id")
_ROWS_PER_CHUNK = 500
# A spreadsheet runs a cell that starts like a formula, also after blanks. Where the list separator is a
# semicolon or a tab, it starts a new cell there, whatever our quotes say.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"\ufeff\u200b]*[=+\-@\uff1d\uff0b\uff0d\uff20])")

Row = tuple[int | str, ...]


def _rows(selection: queries.Selection) -> Iterator[Row]:
    members = Membership.objects.filter(organization=selection.organization_id)
    emails, labels = dict(members.values_list("pk", "user__email")), dict(Event.choices)
    fields = ("member_id", "event", "actor", "subject", "tool", "reason", "target_id")
    for at, pk, member, event, *rest in queries.everything(selection, *fields):
        if member not in emails:  # They joined a moment ago.
            emails[member] = members.values_list("user__email", flat=True).get(pk=member)
        time = at.isoformat(timespec="microseconds").replace("+00:00", "Z")
        yield (pk, time, emails[member], event, labels.get(event, event), *rest)


def _csv(rows: Iterable[Row]) -> str:
    """Return the rows as CSV, with an apostrophe before anything that a spreadsheet would run as a formula."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        [*row[:2], *(_FORMULA.sub("'", str(cell)) for cell in row[2:])] for row in rows
    )
    return text.getvalue()


def _json_lines(rows: Iterable[Row]) -> str:
    # ASCII only: some readers end a line at U+2028.
    return "".join(json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n" for row in rows)


class Format(NamedTuple):
    name: str
    content_type: str
    head: str
    write: Callable[[Iterable[Row]], str]


FORMATS = {
    # Without the byte order mark, Excel misreads UTF-8.
    "csv": Format("CSV", "text/csv; charset=utf-8", "\ufeff" + ",".join(COLUMNS) + "\r\n", _csv),
    "jsonl": Format("JSON Lines", "application/x-ndjson", "", _json_lines),
}


def chunks(selection: queries.Selection, kind: Format) -> Iterator[bytes]:
    """Yield the exported file, a few hundred rows at a time."""
    yield kind.head.encode()
    rows = _rows(selection)
    while text := kind.write(islice(rows, _ROWS_PER_CHUNK)):
        yield text.encode()
