"""Dates and times as people type them."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_YEAR_FIRST = re.compile(r"\d{4}")
_NAMED_OFFSET = re.compile(r"(?:utc|gmt)(?=[+-])")
_EXAMPLE = "Write it like 2027-01-04, 2027-01-04T09:30, 2027-01-04T09:30+01:00 or today."


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def zone(name: str) -> ZoneInfo:
    if found := _zone_names().get(name.strip().lower().replace(" ", "_")):
        return ZoneInfo(found)
    raise ValueError(f"{name!r} is not a time zone. Write it like Europe/Lisbon or UTC.")


def _day_word(word: str, today: date) -> date | None:
    if word in _DAYS_FROM_TODAY:
        return today + timedelta(days=_DAYS_FROM_TODAY[word])
    for number, name in enumerate(_WEEKDAYS):
        if word in {name, name[:3]}:
            return today + timedelta(days=(number - today.weekday()) % 7)
    return None


def _known_zone(name: str | None, offset: int | None) -> tzinfo | int | None:
    if name and offset is None:
        # EST, CST, IST and the like each name several zones.
        raise ValueError(name)
    return UTC if offset == 0 else offset


def _parse(text: str, default: datetime, *, dayfirst: bool = False) -> datetime:
    return parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=_known_zone)


def moment(text: str, where: tzinfo, *, end_of_day: bool = False) -> datetime:
    """A day alone means its start, or with `end_of_day` its end. No offset means the time in `where`."""
    now = datetime.now(where)
    # dateutil reads "UTC+1" the POSIX way, as one hour behind.
    typed = _NAMED_OFFSET.sub("", " ".join(text.lower().split()))
    if typed == "now":
        return now.replace(microsecond=0)
    first, _, rest = typed.partition(" ")
    if (day := _day_word(first, now.date())) and not _YEAR_FIRST.search(rest):
        typed = f"{day} {rest}"
    typed = typed.upper()
    try:
        # Parsing against two defaults shows which parts were typed.
        found = _parse(typed, datetime(now.year, 1, 1, 0))  # noqa: DTZ001
        other = _parse(typed, datetime(now.year, 3, 3, 1))  # noqa: DTZ001
        swapped = found if _YEAR_FIRST.match(typed) else _parse(typed, found, dayfirst=True)
        if found.date() != other.date() or not 1970 <= found.year <= 2999:
            raise ValueError(typed)
        found.utcoffset()
    except (ValueError, OverflowError, ArithmeticError):
        raise ValueError(f"{text!r} is not a date. {_EXAMPLE}") from None
    if swapped.date() != found.date():
        raise ValueError(f"{text!r} could be {found:%Y-%m-%d} or {swapped:%Y-%m-%d}. Write the one you mean.")
    if found.hour != other.hour:
        found = datetime.combine(found.date() + timedelta(days=end_of_day), time(), found.tzinfo)
    return found if found.tzinfo else found.replace(tzinfo=where)
