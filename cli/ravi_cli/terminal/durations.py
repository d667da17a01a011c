"""Parses and formats lengths of time, such as 90s or 2h."""

import re

from ravi_cli.errors import usage_error

_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_TYPED = re.compile(
    r"([0-9]{1,9}) *(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?|(d)(?:ays?)?)?"
)


def parse(text: str, *, most: int, needs_unit: bool = False) -> int:
    """Return a typed length of time in seconds, from 1 to `most`.

    A bare number means seconds, unless `needs_unit`.
    """
    found = _TYPED.fullmatch(text.strip().lower())
    unit = next(filter(None, found.groups()[1:]), "") if found else ""
    if not found or (needs_unit and not unit):
        raise usage_error(f"{text!r} is not a length of time.", "Write it like 90s, 30m, 2h or 1d.")
    if not 1 <= (seconds := int(found[1]) * _UNITS[unit or "s"]) <= most:
        raise usage_error(f"{text!r} is not between 1s and {in_words(most)}.")
    return seconds


def in_words(seconds: int) -> str:
    """Format seconds in the largest unit that divides them exactly, such as 2h or 90s."""
    return next(f"{seconds // size}{unit}" for unit, size in _UNITS.items() if seconds % size == 0)
