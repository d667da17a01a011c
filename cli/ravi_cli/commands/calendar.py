"""`ravi calendar`: events and busy times. A calendar that could not be read is unknown, never free."""

from datetime import timedelta

import click

from ravi_cli import times
from ravi_cli.actions.tools import Tools, cursor_option, mention_next_page, tool_options
from ravi_cli.errors import Json
from ravi_cli.terminal.command import Group, with_options
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.output import one_line, say, show

_range_options = with_options(
    click.option("--from", "start", metavar="WHEN", help="Such as today, 2027-01-04 or 2027-01-04T09:00."),
    click.option("--to", "end", metavar="WHEN", help="Where the range ends."),
    click.option(
        "--calendar", "calendars", multiple=True, metavar="ID", help="Repeatable. Default: primary."
    ),
    click.option("--tz", "zone", metavar="ZONE", help="Such as Europe/Lisbon. Default: this machine's."),
)


@click.group(cls=Group, example="ravi calendar events --from today")
def calendar() -> None:
    """Read calendars."""


@calendar.command(example="ravi calendar events --from 2027-01-04 --to 2027-01-09 --q standup")
@_range_options
@click.option("--q", "query", help="Only events that mention this.")
@click.option("--max", "limit", type=click.IntRange(min=1), help="Events on a page.")
@cursor_option
@tool_options
def events(
    tools: Tools,
    start: str | None,
    end: str | None,
    calendars: tuple[str, ...],
    zone: str | None,
    query: str | None,
    limit: int | None,
    cursor: str | None,
) -> None:
    """List events."""
    search = {"q": query, "maxResults": limit, "pageToken": cursor}
    tools.read("gcal.event.list", _range_parameters(start, end, calendars, zone) | search, _show_events)


@calendar.command(example="ravi calendar freebusy --from today --calendar primary --calendar ana@example.com")
@_range_options
@tool_options
def freebusy(
    tools: Tools, start: str | None, end: str | None, calendars: tuple[str, ...], zone: str | None
) -> None:
    """Show busy times, without event details."""
    tools.read("gcal.freebusy.query", _range_parameters(start, end, calendars, zone), _show_busy)


def _range_parameters(
    start: str | None, end: str | None, calendars: tuple[str, ...], zone: str | None
) -> Json:
    return {
        "timeMin": start,
        "timeMax": end,
        "calendarIds": calendars or None,
        "timeZone": zone or times.local_zone(),
    }


def _show_events(result: Json) -> None:
    _say_range(result)
    found, failures = result.get("events", []), result.get("errors") or []
    rows = [
        {
            "WHEN": _format_days(event)
            if event.get("allDay")
            else _format_span(event.get("start"), event.get("end")),
            "EVENT": _title(event),
            "WHERE": event.get("location"),
            "CALENDAR": event.get("calendarId"),
        }
        for event in found
    ]
    if rows:
        headings = ["WHEN", "EVENT"]
        headings += ["WHERE"] if any(row["WHERE"] for row in rows) else []
        headings += ["CALENDAR"] if len({row["CALENDAR"] for row in rows}) > 1 else []
        show_table(headings, [[row[name] for name in headings] for row in rows], shrink=["EVENT", "WHERE"])
    elif not failures:
        say("No events.")
    for failure in failures:
        _show_unknown(failure.get("calendarId"), [failure])
    mention_next_page(result)


def _title(event: Json) -> str:
    title, status = event.get("summary") or "(no title)", event.get("status")
    return f"[{status}] {title}" if status and status != "confirmed" else title


def _show_busy(result: Json) -> None:
    _say_range(result)
    for entry in result.get("calendars", []):
        name, busy = one_line(entry.get("id")), entry.get("busy")
        if entry.get("errors") or busy is None:
            _show_unknown(name, entry.get("errors") or [])
        elif busy:
            show(
                "\n  ".join(
                    [f"{name}: busy", *(_format_span(slot.get("start"), slot.get("end")) for slot in busy)]
                )
            )
        else:
            show(f"{name}: free")


def _show_unknown(calendar_id: object, errors: list[Json]) -> None:
    """Print that a calendar could not be read, and why."""
    reasons = ", ".join(str(error.get("reason")) for error in errors) or "no answer"
    show(one_line(f"{calendar_id}: unknown, because the calendar could not be read ({reasons})"))


def _say_range(result: Json) -> None:
    start = times.parse(result.get("timeMin"))
    if start:
        zone = result.get("timeZone") or start.tzname()
        say(one_line(f"{_format_span(result['timeMin'], result.get('timeMax'))} ({zone})"))


def _format_span(start_text: object, end_text: object) -> str:
    """Format a start and an end.

    They keep the Console's UTC offset, which is that of the zone that was asked for.
    """
    start, end = times.parse(start_text), times.parse(end_text)
    if not (start and end):
        return one_line(f"{start_text} to {end_text}")
    until = f"-{end:%H:%M}" if start.date() == end.date() else f" to {end:%a %Y-%m-%d %H:%M}"
    return f"{start:%a %Y-%m-%d %H:%M}{until}"


def _format_days(event: Json) -> str:
    """Format the days of an all-day event."""
    first, after = times.parse(event.get("start")), times.parse(event.get("end"))
    if not (first and after):
        return _format_span(event.get("start"), event.get("end"))
    last = after - timedelta(days=1)  # An all-day event's end is exclusive.
    return f"{first:%a %Y-%m-%d} " + (f"to {last:%a %Y-%m-%d}" if last > first else "all day")
