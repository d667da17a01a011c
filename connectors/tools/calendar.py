"""The tools that read Google Calendar."""

from datetime import datetime, timedelta, timezone, tzinfo
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from connectors import dates
from connectors.google import calendar, scopes
from connectors.google.gmail.mailbox import VisibleMailbox
from connectors.google.requester import Resource
from connectors.policy.permission import ALWAYS_ALLOW
from connectors.tools import cursors, families
from connectors.tools.base import Cursor, Parameters, ReadTool, ZoneName
from ravi_console.core.api import Schema
from ravi_console.core.errors import PayloadInvalid

DEFAULT_SPAN = timedelta(days=7)
_SOME_ZONE = timezone(timedelta(0), "unknown")


def _a_date(text: str) -> str:
    if text:
        dates.moment(text, _SOME_ZONE)
    return text


When = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100), AfterValidator(_a_date)]
CalendarId = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=255, pattern=r"^[A-Za-z0-9_][A-Za-z0-9_@#.+'-]*$"),
]


class _Period(Parameters):
    """The parameters that choose a period and calendars."""

    longest_days: ClassVar[int]

    time_min: Annotated[When, Field(description="2027-01-04, 2027-01-04T09:30 or today (the default)")] = ""
    time_max: Annotated[When, Field(description="A day alone is included. Default: a week on")] = ""
    time_zone: Annotated[ZoneName | None, Field(description="Default: the calendar's")] = None
    calendar_ids: Annotated[list[CalendarId], Field(min_length=1, max_length=50)] = ["primary"]

    def _bounds(self, zone: tzinfo) -> tuple[datetime, datetime]:
        start = dates.moment(self.time_min or "today", zone)
        return start, dates.moment(
            self.time_max, zone, end_of_day=True
        ) if self.time_max else start + DEFAULT_SPAN

    @property
    def has_offsets(self) -> bool:
        """Whether both ends were given with a UTC offset, so that the calendar's own zone is not needed."""
        return all(bound.tzinfo is not _SOME_ZONE for bound in self._bounds(_SOME_ZONE))

    def _checked(self, zone: tzinfo, *, slack: timedelta = timedelta(0)) -> tuple[datetime, datetime]:
        """The period's start and end in this zone. Raises if it is backwards or too long by more than `slack`."""
        start, end = self._bounds(zone)
        if end + slack <= start:
            raise PayloadInvalid(
                f"The period ends ({end:%Y-%m-%d %H:%M}) before it starts ({start:%Y-%m-%d %H:%M})."
            )
        if end - slack - start > timedelta(days=self.longest_days):
            raise PayloadInvalid(f"Ask for at most {self.longest_days} days at a time.")
        return start, end

    @model_validator(mode="after")
    def _is_a_period(self) -> Self:
        # The calendar's zone is not known yet, and could move one end by up to a day.
        self._checked(_SOME_ZONE, slack=timedelta(days=0 if self.has_offsets else 1))
        return self

    def span(self, zone_name: str) -> calendar.Span:
        zone = dates.zone(zone_name)
        return calendar.Span(*self._checked(zone), zone)


class ListEvents(_Period):
    longest_days = 3660

    q: Annotated[str, Field(max_length=500, description="Words to find")] = ""
    max_results: Annotated[int, Field(ge=1, le=250)] = 50
    page_token: Cursor = ""


class _InPeriod(Schema):
    time_min: str
    time_max: str
    time_zone: str


class Event(Schema):
    id: str
    calendar_id: str
    summary: str
    start: str
    end: str
    all_day: bool
    status: str
    recurring: bool
    busy: bool
    location: str | None = None
    description: str | None = None
    organizer: str | None = None
    attendees: list[dict[str, str]] | None = None
    more_attendees: int | None = None


class EventPage(_InPeriod):
    events: list[Event]
    errors: list[dict[str, str]] | None = None
    next_page_token: str | None = None
    untrusted: bool


def _list_events(mailbox: VisibleMailbox, given: ListEvents) -> Resource:
    """Return one page of the period's events, with a `nextPageToken` if more follow."""
    request = ("events", mailbox.connection_id, given.model_dump(exclude={"page_token", "max_results"}))
    if given.page_token:
        # The cursor keeps the period, so that "today" does not move between pages.
        period, position = cursors.unseal(given.page_token, *request)
        start, end = (datetime.fromisoformat(period[key]) for key in ("timeMin", "timeMax"))
        span = calendar.Span(start, end, dates.zone(period["timeZone"]))
    else:
        span = given.span(given.time_zone or mailbox.calendar.time_zone())
        position = {calendar_id: ["", 0] for calendar_id in given.calendar_ids}
    events, errors, rest = mailbox.calendar.events(span, given.q, position, given.max_results)
    optional = {
        "errors": errors,
        "nextPageToken": rest and cursors.seal([span.describe(), rest], *request),
    }
    return {
        **span.describe(),
        "events": events,
        **{k: v for k, v in optional.items() if v},
        "untrusted": True,
    }


class FreeBusy(_Period):
    longest_days = 366


class CalendarBusy(Schema):
    id: str
    busy: list[dict[str, str]]
    known: bool
    errors: list[dict[str, Any]] | None = None


class BusyTimes(_InPeriod):
    calendars: list[CalendarBusy]


def _free_busy(mailbox: VisibleMailbox, given: FreeBusy) -> Resource:
    span = given.span(given.time_zone or ("UTC" if given.has_offsets else mailbox.calendar.time_zone()))
    return {**span.describe(), "calendars": mailbox.calendar.free_busy(span, given.calendar_ids)}


LIST_EVENTS = ReadTool(
    id="gcal.event.list",
    title="Read your calendar",
    family=families.READ_CALENDAR,
    description="List events in order. An all-day event ends on the day before its `end`.",
    scope=scopes.READ_CALENDAR,
    parameters=ListEvents,
    result=EventPage,
    run=_list_events,
)
FREE_BUSY = ReadTool(
    id="gcal.freebusy.query",
    title="See when you’re free or busy",
    family=families.READ_CALENDAR,
    description="Busy times, without event details. A calendar with errors is unknown, not free.",
    scope=scopes.READ_CALENDAR,
    parameters=FreeBusy,
    result=BusyTimes,
    run=_free_busy,
    shared_default=ALWAYS_ALLOW,
)
