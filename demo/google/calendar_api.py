"""Calendar's events.list, freebusy.query and calendarList.list."""

import heapq
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import dropwhile, islice
from typing import Any
from zoneinfo import ZoneInfo

from demo.google.events import Calendar, Event, Occurrence
from demo.google.mime import words_of
from demo.google.protocol import ApiError, Json, Position, page_token, position_of
from demo.google.state import Call

LONGEST_FREEBUSY = timedelta(days=90)
MOST_FREEBUSY_CALENDARS = 50
BEFORE_EVERYTHING = (-(2**62), 0)
# What a reader still sees of a private event.
PUBLIC_FIELDS = ("status", "visibility", "transparency")


def list_calendars(call: Call) -> Json:
    start = _start_of_page(call)
    size = 0 if call.empty_page else call.request.page_size(default=100, most=250)
    calendars = list(call.account.calendars.values())
    first = start[1]
    page: Json = {
        "kind": "calendar#calendarList",
        "items": [
            {
                "kind": "calendar#calendarListEntry",
                "id": calendar.id,
                "summary": calendar.summary,
                "timeZone": calendar.time_zone,
                "accessRole": calendar.access_role,
                "selected": True,
                **({"primary": True} if calendar is call.account.primary_calendar else {}),
            }
            for calendar in calendars[first : first + size]
        ],
    }
    if first + size < len(calendars):
        page["nextPageToken"] = page_token((0, first + size))
    return page


def list_events(call: Call) -> Json:
    request, calendar = call.request, call.account.calendar(call.args["id"])
    if calendar is None:
        raise ApiError(404, "notFound", "Not Found")
    after, before = (_time(text) if (text := request.get(name)) else None for name in ("timeMin", "timeMax"))
    _check_range(after, before)
    single = request.flag("singleEvents")
    if request.get("orderBy") == "startTime" and not single:
        raise ApiError(400, "badRequest", "The requested ordering is not available for the particular query.")
    zone = _zone(request.get("timeZone") or calendar.time_zone)
    start, size = _start_of_page(call), request.page_size(default=250, most=2500)

    def occurrences(event: Event) -> Iterator[Occurrence]:
        within = event.occurrences(after, before)
        return within if single else (Occurrence(event, event.start, event.end) for _ in islice(within, 1))

    def position(occurrence: Occurrence) -> Position:
        # Google promises no order without orderBy, so events then come in the order they were added.
        seconds = int(occurrence.start.timestamp())
        serial = occurrence.event.serial
        return (seconds, serial) if request.get("orderBy") == "startTime" else (serial * 10**12 + seconds, 0)

    events = [event for event in calendar.events if _wanted(call, calendar, event)]
    merged = heapq.merge(*map(occurrences, events), key=position)
    found = (
        [] if call.empty_page else list(islice(dropwhile(lambda o: position(o) < start, merged), size + 1))
    )
    page: Json = {
        "kind": "calendar#events",
        "summary": calendar.summary,
        "timeZone": calendar.time_zone,
        "accessRole": calendar.access_role,
        "items": [_resource(calendar, occurrence, zone, single) for occurrence in found[:size]],
    }
    if call.empty_page or len(found) > size:
        page["nextPageToken"] = page_token(position(found[size]) if found else start)
    return page


def query_freebusy(call: Call) -> Json:
    query = call.request.json()
    after, before = _time(query.get("timeMin")), _time(query.get("timeMax"))
    _check_range(after, before)
    if before - after > LONGEST_FREEBUSY:
        raise ApiError(400, "timeRangeTooLong", "The requested time range is too long.")
    zone = _zone(query.get("timeZone") or "UTC")
    items = query.get("items", [])
    if not isinstance(items, list) or not all(isinstance(item, dict) and "id" in item for item in items):
        raise ApiError(400, "badRequest", "Bad Request")
    calendars = {}
    for index, calendar_id in enumerate(str(item["id"]) for item in items):
        colleague = call.google.find_account(calendar_id)
        calendar = call.account.calendar(calendar_id) or (colleague.primary_calendar if colleague else None)
        error = calendar.freebusy_error if calendar else "notFound"
        if index >= MOST_FREEBUSY_CALENDARS:
            error = "tooManyCalendarsRequested"
        # A calendar that failed has an empty `busy` too, which is easy to mistake for free.
        spans = _busy(calendar, after, before) if calendar and not error else []
        calendars[calendar_id] = {
            **({"errors": [{"domain": "global", "reason": error}]} if error else {}),
            "busy": [{"start": _stamp(start, zone), "end": _stamp(end, zone)} for start, end in spans],
        }
    return {
        "kind": "calendar#freeBusy",
        "timeMin": _stamp(after, UTC),
        "timeMax": _stamp(before, UTC),
        "calendars": calendars,
    }


def _busy(calendar: Calendar, after: datetime, before: datetime) -> list[tuple[datetime, datetime]]:
    spans = sorted(
        (max(each.start, after), min(each.end, before))
        for event in calendar.events
        if _blocks_time(event)
        for each in event.occurrences(after, before)
    )
    merged: list[tuple[datetime, datetime]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _blocks_time(event: Event) -> bool:
    fields = event.fields
    declined = any(
        person.get("self") and person.get("responseStatus") == "declined"
        for person in fields.get("attendees", ())
    )
    return (
        not declined and fields.get("status") != "cancelled" and fields.get("transparency") != "transparent"
    )


def _wanted(call: Call, calendar: Calendar, event: Event) -> bool:
    request = call.request
    if event.fields.get("status") == "cancelled" and not request.flag("showDeleted"):
        return False
    types = request.query.get("eventTypes")
    if types and event.fields.get("eventType", "default") not in types:
        return False
    if not request.get("q"):
        return True
    fields = _visible_fields(calendar, event)
    text = words_of(" ".join(str(fields.get(name, "")) for name in ("summary", "description", "location")))
    return all(f" {word} " in text for word in words_of(request.get("q")).split())


def _visible_fields(calendar: Calendar, event: Event) -> Json:
    private = event.fields.get("visibility") in ("private", "confidential")
    if calendar.access_role == "freeBusyReader" or (private and calendar.access_role == "reader"):
        return {name: value for name, value in event.fields.items() if name in PUBLIC_FIELDS}
    return {"organizer": {"email": calendar.id, "self": True}, **event.fields}


def _resource(calendar: Calendar, occurrence: Occurrence, zone: tzinfo, single: bool) -> Json:
    event = occurrence.event

    def when(moment: datetime) -> Json:
        if event.all_day:
            return {"date": moment.date().isoformat()}
        return {"dateTime": _stamp(moment, zone), "timeZone": getattr(moment.tzinfo, "key", "UTC")}

    resource = {
        "kind": "calendar#event",
        "id": event.id,
        "iCalUID": f"{event.id}@google.com",
        "status": "confirmed",
        "eventType": "default",
        "start": when(occurrence.start),
        "end": when(occurrence.end),
        **_visible_fields(calendar, event),
    }
    if event.recurrence and single:
        start = occurrence.start
        suffix = f"{start:%Y%m%d}" if event.all_day else f"{start.astimezone(UTC):%Y%m%dT%H%M%SZ}"
        resource.update(id=f"{event.id}_{suffix}", recurringEventId=event.id, originalStartTime=when(start))
    elif event.recurrence:
        resource["recurrence"] = event.recurrence
    return resource


def _start_of_page(call: Call) -> Position:
    token = call.request.get("pageToken")
    return position_of(token) if token else BEFORE_EVERYTHING


def _time(text: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo and text[10] == "T":
            return moment.astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ApiError(400, "badRequest", "Bad Request")


def _check_range(after: datetime | None, before: datetime | None) -> None:
    if after and before and before <= after:
        raise ApiError(400, "timeRangeEmpty", "The specified time range is empty.")


def _zone(name: Any) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, OSError, TypeError, ValueError):
        raise ApiError(400, "invalid", "Invalid time zone.") from None


def _stamp(moment: datetime, zone: tzinfo) -> str:
    return moment.astimezone(zone).isoformat(timespec="seconds").replace("+00:00", "Z")
