"""Calendars, their events, and the expansion of repeats."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, tzinfo
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr  # type: ignore[import-untyped,unused-ignore]

from demo.google.protocol import Json


@dataclass(frozen=True)
class Occurrence:
    event: "Event"
    start: datetime
    end: datetime


@dataclass(eq=False)
class Event:
    id: str
    serial: int
    start: datetime  # Midnight in the calendar's zone for an all-day event.
    end: datetime
    all_day: bool
    recurrence: Sequence[str]
    fields: Json  # Google's own names: summary, description, status, visibility and so on.

    def occurrences(self, after: datetime | None, before: datetime | None) -> Iterator[Occurrence]:
        """Yield in order the occurrences that end after `after` and start before `before`.

        They may never run out.
        """
        for start in self._starts():
            if before and start >= before:
                return
            end = start + (self.end - self.start)
            if not after or end > after:
                yield Occurrence(self, start, end)

    def _starts(self) -> Iterator[datetime]:
        if not self.recurrence:
            return iter([self.start])
        rules = "\n".join(self.recurrence)
        # Repeats keep their wall-clock time when daylight saving changes.
        if self.all_day:
            rules = re.sub(r"(UNTIL=\d{8})T\d{6}Z", r"\1", rules)
            days = rrulestr(rules, dtstart=self.start.replace(tzinfo=None), forceset=True)
            return (day.replace(tzinfo=self.start.tzinfo) for day in days)
        rules = re.sub(r"(UNTIL=\d{8})(?![\dT])", r"\1T235959Z", rules)
        starts: Iterable[datetime] = rrulestr(rules, dtstart=self.start, forceset=True, tzids=ZoneInfo)
        return iter(starts)


@dataclass
class Calendar:
    id: str
    summary: str
    time_zone: str = "UTC"
    access_role: str = "owner"  # Or writer, reader, freeBusyReader.
    freebusy_error: str | None = None  # A reason, such as internalError, to give instead of busy times.
    events: list[Event] = field(default_factory=list)

    @property
    def zone(self) -> tzinfo:
        return UTC if self.time_zone == "UTC" else ZoneInfo(self.time_zone)

    def add(self, start: date, end: date, recurrence: Sequence[str], fields: Json) -> Event:
        if isinstance(start, datetime) != isinstance(end, datetime):
            raise ValueError("Give two dates for an all-day event, or two datetimes.")
        serial = len(self.events) + 1
        event_id = fields.pop("id", f"event{serial:05d}")
        all_day = not isinstance(start, datetime)
        event = Event(event_id, serial, self._moment(start), self._moment(end), all_day, recurrence, fields)
        next(event.occurrences(None, None), None)  # A bad rule fails here, not in a later request.
        self.events.append(event)
        return event

    def _moment(self, value: date) -> datetime:
        if not isinstance(value, datetime):
            return datetime.combine(value, time(), self.zone)
        if value.tzinfo is None:
            raise ValueError("An event's times need a time zone.")
        return value
