"""Parses the dates that people type into the log's filters. Days are in UTC, as everywhere in the log."""

import calendar
import re
import time
from contextlib import suppress
from datetime import date, timedelta

_DAYS_BACK = {"today": 0, "yesterday": 1}
_AGO = re.compile(r"([0-9]{1,4}) ?(d|days?|w|weeks?)( ago)?")
_MONTHS = ("%Y %m", "%b %Y", "%B %Y")
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


class UnclearDate(ValueError):
    pass


def _possible_dates(words: str, formats: tuple[str, ...]) -> list[date]:
    """Return each different date that the words could mean in one of these formats."""
    found = set()
    for pattern in formats:
        with suppress(ValueError):
            found.add(date(*time.strptime(words, pattern)[:3]))
    return sorted(day for day in found if 1970 <= day.year < 3000)


def in_words(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def span(typed: str, today: date) -> tuple[date, date]:
    """Return the first and last day of the typed day or month.

    Raise `UnclearDate` unless it has one meaning.
    """
    words = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b|[-/.,]", " ", typed.lower()).split())
    if words in _DAYS_BACK:
        days = [today - timedelta(_DAYS_BACK[words])]
    elif ago := _AGO.fullmatch(words):
        days = [today - timedelta(int(ago[1]) * (7 if ago[2].startswith("w") else 1))]
    elif months := _possible_dates(words, _MONTHS):
        first = months[0]
        return first, first.replace(day=calendar.monthrange(first.year, first.month)[1])
    elif not (days := _possible_dates(words, _DAYS)):
        this_year = [day for day in _possible_dates(f"{words} {today.year}", _DAYS) if day <= today]
        if re.search("[a-z]", words):
            days = this_year or _possible_dates(f"{words} {today.year - 1}", _DAYS)
    if not days:
        raise UnclearDate(f"Write a date such as {today}, {today.day} {today:%b}, yesterday or 7 days ago.")
    if len(days) > 1:
        raise UnclearDate(f"That could be {in_words(days[0])} or {in_words(days[1])}. Write one of those.")
    return days[0], days[0]
