"""Dates and times as people type them."""

import re
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_YEAR_FIRST = re.compile(r"\d{4}")
_OFFSET = re.compile(
    r"(?:(?<=[\d ])(?:z|utc|gmt)|(?:utc|gmt)?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?)$"
)
_TIME_ALONE = re.compile(r"(?:at )?[\d:]* ?(?:[ap]m)?")
_EXAMPLE = "Write it like 2027-01-04, 2027-01-04T09:30, 2027-01-04T09:30+01:00 or today."


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def zone(name: str) -> ZoneInfo:
    """Find a time zone by its IANA name, in any case. Raises ValueError."""
    if found := _zone_names().get(name.strip().lower().replace(" ", "_")):
        return ZoneInfo(found)
    raise ValueError(f"{name!r} is not a time zone. Write it like Europe/Lisbon or UTC.")


def _day_word(word: str, today: date, *, past: bool) -> date | None:
    """The date that a word such as "tomorrow" or "fri" stands for, or None for any other word."""
    if word in _DAYS_FROM_TODAY:
        return today + timedelta(days=_DAYS_FROM_TODAY[word])
    for number, name in enumerate(_WEEKDAYS):
        if word in {name, name[:3]}:
            ahead = (number - today.weekday()) % 7
            return today + timedelta(days=ahead - 7 if past and ahead else ahead)
    return None


def _split_offset(typed: str) -> tuple[str, tzinfo | None]:
    """Split a UTC offset off the end of a date.

    dateutil cannot be left to do this: it takes a day's -05:00 for a time, and UTC+1 for an hour behind.
    """
    found = _OFFSET.search(typed)
    if not found:
        return typed, None
    sign, hours, minutes = found["sign"], found["hours"] or 0, found["minutes"] or 0
    rest = typed[: found.start()].strip()
    # In 2027-01-04 the last part is the day, and in 4-1-2027 the year.
    if sign == "-" and not any(mark in typed for mark in (":", " -", "utc", "gmt")):
        return typed, None
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return rest, timezone(-offset if sign == "-" else offset)


def _no_zone_name(name: str | None, offset: int | None) -> None:
    """A `tzinfos` callback for dateutil that refuses every zone abbreviation."""
    if name or offset is not None:
        # EST, CST, IST and the like each name several zones.
        raise ValueError(name)


def _parse(text: str, default: datetime, *, dayfirst: bool = False) -> datetime:
    return parser.parse(text.upper(), default=default, dayfirst=dayfirst, tzinfos=_no_zone_name)


def _read(typed: str, today: date, *, past: bool) -> tuple[datetime, datetime, bool]:
    """Parse a date with no offset. Returns it, its reading with the day first, and whether no time was given."""
    first, _, rest = typed.partition(" ")
    if day := _day_word(first.rstrip(","), today, past=past):
        typed = f"{day} {rest}" if _TIME_ALONE.fullmatch(rest) or first in _DAYS_FROM_TODAY else rest
    # Parsing against two defaults shows which parts were typed. Both years have a 29 February.
    found, other = (_parse(typed, datetime(*default)) for default in ((2000, 1, 1, 0), (2004, 3, 3, 1)))  # noqa: DTZ001
    if (found.month, found.day) != (other.month, other.day):
        raise ValueError(typed)
    day_alone = found.hour != other.hour
    if found.year != other.year:
        # With no year: the last such day when looking back, and otherwise the nearest.
        found = found.replace(year=today.year)
        days_ahead = (found.date() - today).days
        shift = -(days_ahead > 0) if past else (days_ahead < -182) - (days_ahead > 182)
        found = found.replace(year=today.year + shift)
    if not 1970 <= found.year <= 2999:
        raise ValueError(typed)
    return found, found if _YEAR_FIRST.match(typed) else _parse(typed, found, dayfirst=True), day_alone


def moment(text: str, where: tzinfo, *, end_of_day: bool = False, past: bool = False) -> datetime:
    """Parse a date or time as a person typed it. Raises ValueError if it is none, or is ambiguous.

    Without an offset it is a time in `where`. A day alone means its start, or with `end_of_day` its end.
    With `past`, "Monday" is the last one rather than the next.
    """
    typed = " ".join(text.lower().split())
    if typed == "now":
        return datetime.now(where).replace(microsecond=0)
    try:
        typed, offset = _split_offset(typed)
        found, swapped, day_alone = _read(typed, datetime.now(offset or where).date(), past=past)
    except (ValueError, OverflowError, ArithmeticError):
        raise ValueError(f"{text!r} is not a date. {_EXAMPLE}") from None
    if swapped.date() != found.date():
        raise ValueError(f"{text!r} could be {found:%Y-%m-%d} or {swapped:%Y-%m-%d}. Write the one you mean.")
    return (found + timedelta(days=day_alone and end_of_day)).replace(tzinfo=offset or where)
