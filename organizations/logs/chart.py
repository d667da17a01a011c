"""The Activity page's chart: uses of a member's accounts by day, laid out for an SVG that is 100 units high."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple

from organizations.logs import queries
from organizations.models import Event

DAYS = 14
# Counting stops here for each day and event, so a runaway agent cannot slow the page that shows it.
MOST = 2000
_SERIES = {
    Event.TOOL_RAN.value: "ran",
    Event.TOOL_REFUSED.value: "refused",
    Event.TOOL_FAILED.value: "failed",
    Event.TOOL_UNKNOWN.value: "failed",
}
_LABELS = {"ran": "Ran", "refused": "Refused", "failed": "Failed or unknown"}
_THINNEST = 2


class Count(NamedTuple):
    """A number of uses. `capped` means that counting stopped there, and is shown as a plus sign."""

    number: int
    capped: bool

    def __str__(self) -> str:
        return f"{self.number:,}{'+' if self.capped else ''}"


class Bar(NamedTuple):
    series: str
    y: float
    height: float


@dataclass(frozen=True)
class Day:
    date: date
    x: int
    counts: list[Count]
    total: Count
    bars: list[Bar]


@dataclass(frozen=True)
class Chart:
    days: list[Day]
    legend: list[tuple[str, str, Count]]
    total: Count
    busiest: Day
    width: int = DAYS * 10


def _sum(counts: list[Count]) -> Count:
    return Count(sum(count.number for count in counts), any(count.capped for count in counts))


def _bars(counts: dict[str, Count], peak: int) -> list[Bar]:
    """Stack one day's counts from the bottom up, scaled to the busiest day's total, `peak`."""
    bars, top = [], 100.0
    for series, count in counts.items():
        if count.number:
            height = round(max(_THINNEST, count.number / peak * (100 - 2 * _THINNEST)), 1)
            top = round(top - height, 1)
            bars.append(Bar(series, top, height))
    return bars


def of(selection: queries.Selection, events: list[str], last: date) -> Chart | None:
    """Return the chart of the selection's 14 days up to `last`, or None if they hold no use."""
    days = [last - timedelta(back) for back in reversed(range(DAYS))]
    cells = [
        (day, event)
        for day in days
        for event in events
        if event in _SERIES and not (selection.start and day < selection.start.date())
    ]
    if not cells:
        return None
    ranges = [
        (replace(selection, start=queries.midnight(day), end=queries.midnight(day + timedelta(1))), event)
        for day, event in cells
    ]
    table = {day: dict.fromkeys(_LABELS, Count(0, False)) for day in days}
    for (day, event), number in zip(cells, queries.counts(ranges, MOST + 1), strict=True):
        series = _SERIES[event]
        table[day][series] = _sum([table[day][series], Count(min(number, MOST), number > MOST)])
    totals = {day: _sum(list(row.values())) for day, row in table.items()}
    if not (peak := max(totals.values()).number):
        return None
    drawn = [
        Day(day, place * 10 + 1, list(row.values()), totals[day], _bars(row, peak))
        for place, (day, row) in enumerate(table.items())
    ]
    legend = [(key, label, _sum([row[key] for row in table.values()])) for key, label in _LABELS.items()]
    return Chart(drawn, legend, _sum(list(totals.values())), max(drawn, key=lambda day: day.total))
