"""`VisibleCalendar`: Google Calendar as an agent may see it, with events across calendars and free/busy times."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from django.core.cache import cache

from connectors.errors import GoogleRefused, GoogleUnavailable
from connectors.google.requester import Requester, Resource
from connectors.google.services import api
from connectors.mail.html.to_text import html_to_text
from connectors.mail.text import clean_line, clean_text
from connectors.policy.secrets import OPENING_CHARS, SecretFilter, Text
from ravi_console.core.threads import side_by_side

MAX_DESCRIPTION_CHARS = 2000
MAX_ATTENDEES = 50
_MAX_PAGES = 50
_REMEMBER_ZONE_SECONDS = 600
_FREEBUSY_SPAN = timedelta(days=60)  # Google refuses about 90 days and more.


@dataclass(frozen=True)
class Span:
    """A period of time, and the time zone in which the answer is given."""

    start: datetime
    end: datetime
    zone: ZoneInfo

    def describe(self) -> Resource:
        """Return the period as the fields of a tool's result."""
        return {"timeMin": self.local(self.start), "timeMax": self.local(self.end), "timeZone": self.zone.key}

    def local(self, moment: datetime | str) -> str:
        """Write a moment as ISO 8601 in this time zone."""
        parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        return parsed.astimezone(self.zone).isoformat().replace("+00:00", "Z")


def _texts(item: Resource) -> tuple[Text, Text, Text]:
    """Return an event's title, location and description as plain text, each with the context for masking it."""
    text = item.get("description", "")
    # Descriptions are HTML in which a line break still counts.
    description = html_to_text(text.replace("\n", "<br>")) if "<" in text else clean_text(text)
    title, opening = clean_line(item.get("summary", "")), description[:OPENING_CHARS]
    return (
        (title, opening),
        (clean_line(item.get("location", "")), f"{title}\n{opening}"),
        (description, title),
    )


def _event(item: Resource, calendar_id: str, span: Span, secrets: SecretFilter) -> Resource:
    """Turn one of Google's events into the JSON that an agent is given, with its secrets masked."""
    # Masked before it is cut, so that the cut cannot leave a part of a secret.
    title, location, description = (secrets.mask(*text) for text in _texts(item))
    is_cut = len(description) > MAX_DESCRIPTION_CHARS
    # All-day events are dates. Taken through a time zone, they would move to another day.
    all_day = "date" in item["start"]
    start, end = (item[k]["date"] if all_day else span.local(item[k]["dateTime"]) for k in ("start", "end"))
    attendees = item.get("attendees", [])
    declined = any(a.get("self") and a.get("responseStatus") == "declined" for a in attendees)
    details = {
        "location": location,
        "description": description[:MAX_DESCRIPTION_CHARS] + (" [cut]" if is_cut else ""),
        "organizer": clean_line(item.get("organizer", {}).get("email", "")),
        "attendees": [
            {
                "email": clean_line(a.get("email", "")),
                "responseStatus": a.get("responseStatus", "needsAction"),
            }
            for a in attendees[:MAX_ATTENDEES]
        ],
        "moreAttendees": max(len(attendees) - MAX_ATTENDEES, 0),
    }
    return {
        "id": item["id"],
        "calendarId": calendar_id,
        "summary": title,
        "start": start,
        "end": end,
        "allDay": all_day,
        "status": item.get("status", "confirmed"),
        "recurring": "recurringEventId" in item,
        "busy": item.get("transparency") != "transparent" and not declined,
    } | {key: value for key, value in details.items() if value}


@dataclass
class _Feed:
    """One calendar's events in order, read a page at a time."""

    calendar_id: str
    # Google's token for the page being read ("" for the first), and how many of its events were given out.
    token: str
    skip: int
    waiting: list[Resource] = field(default_factory=list)
    next_token: str | None = None
    error: str = ""


class _Agenda:
    """Merges several calendars' events by start time.

    A position maps the id of each unfinished calendar to its feed's [token, skip].
    """

    # Fixed, because a position counts events within a page.
    _PAGE_SIZE = 250

    def __init__(self, requester: Requester, span: Span, q: str, shows: Callable[[Resource], bool]) -> None:
        self._requester, self._span, self._q, self._shows = requester, span, q, shows
        self.errors: list[Resource] = []

    def _load(self, feed: _Feed) -> None:
        """Fetch pages until the feed has an event to give, or has ended. A page can be empty with more to come."""
        for _ in range(_MAX_PAGES):
            page = self._requester.read(
                api().events.list(
                    calendarId=feed.calendar_id,
                    timeMin=self._span.start.isoformat(),
                    timeMax=self._span.end.isoformat(),
                    timeZone=self._span.zone.key,
                    q=self._q or None,
                    singleEvents=True,
                    orderBy="startTime",
                    maxResults=self._PAGE_SIZE,
                    pageToken=feed.token or None,
                )
            )
            if page is None:
                feed.error = "notFound"
                return
            feed.waiting = [item for item in page.get("items", []) if self._shows(item)][feed.skip :]
            feed.next_token = page.get("nextPageToken")
            if feed.waiting or not feed.next_token:
                return
            feed.token, feed.skip = feed.next_token, 0
        raise GoogleUnavailable

    def _try_load(self, feed: _Feed, *, alone: bool) -> None:
        """Load a feed, and note a failure on it so that the other calendars still answer. If it is `alone`, raise."""
        try:
            self._load(feed)
        except (GoogleUnavailable, GoogleRefused) as error:
            if alone:
                raise
            feed.error = "unavailable" if error.retryable else "forbidden"

    def _start(self, feed: _Feed) -> datetime:
        """Return when the feed's next event starts."""
        start = feed.waiting[0]["start"]
        if "date" in start:
            return datetime.combine(date.fromisoformat(start["date"]), time(), self._span.zone)
        return datetime.fromisoformat(start["dateTime"])

    def page(self, position: Resource, size: int) -> tuple[list[tuple[str, Resource]], Resource]:
        """Return up to `size` of Google's events, each with its calendar's id, and the position after them."""
        feeds = [_Feed(calendar_id, token, skip) for calendar_id, (token, skip) in position.items()]
        load = partial(self._try_load, alone=len(feeds) == 1)
        side_by_side(load, feeds)
        events: list[tuple[str, Resource]] = []
        while len(events) < size and (going := [feed for feed in feeds if feed.waiting]):
            feed = min(going, key=self._start)
            events.append((feed.calendar_id, feed.waiting.pop(0)))
            feed.skip += 1
            if not feed.waiting and feed.next_token:
                feed.token, feed.skip = feed.next_token, 0
                load(feed)
        self.errors = [{"calendarId": feed.calendar_id, "reason": feed.error} for feed in feeds if feed.error]
        return events, {feed.calendar_id: [feed.token, feed.skip] for feed in feeds if feed.waiting}


def _merged(periods: list[Resource], span: Span) -> list[Resource]:
    """Join overlapping busy periods, and write them in the span's time zone."""
    merged: list[list[datetime]] = []
    for start, end in sorted(
        (datetime.fromisoformat(p["start"]), datetime.fromisoformat(p["end"])) for p in periods
    ):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return [{"start": span.local(start), "end": span.local(end)} for start, end in merged]


def _free_busy(requester: Requester, span: Span, calendar_ids: Sequence[str]) -> list[Resource]:
    """Return each calendar's busy periods and whether they are known. A long span is asked for in parts."""
    busy: dict[str, list[Resource]] = {calendar_id: [] for calendar_id in calendar_ids}
    reasons: dict[str, set[str]] = {calendar_id: set() for calendar_id in calendar_ids}
    # In UTC, where every day is as long as the next.
    first = span.start.astimezone(UTC)

    def ask(part: int) -> Resource:
        start = first + part * _FREEBUSY_SPAN
        end = min(start + _FREEBUSY_SPAN, span.end)
        body = {"timeMin": start.isoformat(), "timeMax": end.isoformat(), "items": [{"id": i} for i in busy]}
        return requester.read(api().freebusy.query(body=body)) or {}

    for reply in side_by_side(ask, range(math.ceil((span.end - first) / _FREEBUSY_SPAN))):
        answers = {key.lower(): value for key, value in reply.get("calendars", {}).items()}
        for calendar_id in busy:
            # A calendar that Google leaves out, such as a group, is unknown too.
            answer = answers.get(calendar_id.lower(), {"errors": [{"reason": "noAnswer"}]})
            busy[calendar_id] += answer.get("busy", [])
            reasons[calendar_id] |= {error.get("reason", "unknown") for error in answer.get("errors", [])}
    return [
        {"id": i, "busy": _merged(busy[i], span), "known": not reasons[i]}
        | ({"errors": [{"reason": reason} for reason in sorted(reasons[i])]} if reasons[i] else {})
        for i in busy
    ]


class VisibleCalendar:
    """The account's calendars. Like `VisibleMailbox`, it filters and masks before it returns anything."""

    def __init__(self, requester: Requester, secrets: SecretFilter, *, hide_mail_events: bool) -> None:
        self._requester, self._secrets, self._hide_mail_events = requester, secrets, hide_mail_events

    def time_zone(self) -> str:
        """Return the primary calendar's time zone. It comes from events.list, which needs no further scope."""

        def ask() -> str:
            page = self._requester.read(
                api().events.list(calendarId="primary", maxResults=1, fields="timeZone")
            )
            return str((page or {}).get("timeZone", "UTC"))

        return str(cache.get_or_set(f"zone:{self._requester.connection_id}", ask, _REMEMBER_ZONE_SECONDS))

    def _shows(self, item: Resource, terms: Sequence[str]) -> bool:
        """Return whether the agent may get this event in a search for `terms`.

        It may not if the event is cancelled, comes from mail that may be hidden, or would confirm a guess at a
        secret.
        """
        if "start" not in item or item.get("status") == "cancelled":
            return False
        if self._hide_mail_events and item.get("eventType") == "fromGmail":
            return False
        if not terms:
            return True
        people = [item.get("organizer", {}), *item.get("attendees", [])]
        names = " ".join(person.get(key, "") for person in people for key in ("displayName", "email"))
        return not self._secrets.would_confirm(terms, shown=[*_texts(item), (names, "")])

    def events(
        self, span: Span, q: str, position: Resource, size: int
    ) -> tuple[list[Resource], list[Resource], Resource]:
        """Return a page of events, the calendars that could not be read, and the next page's position if any."""
        agenda = _Agenda(self._requester, span, q, partial(self._shows, terms=q.split()))
        found, rest = agenda.page(position, size)
        events = [_event(item, calendar_id, span, self._secrets) for calendar_id, item in found]
        return events, agenda.errors, rest

    def free_busy(self, span: Span, calendar_ids: Sequence[str]) -> list[Resource]:
        return _free_busy(self._requester, span, calendar_ids)
