"""Parses values as people type them: choices in any case and with or without separators, booleans and single
lines.
"""

import re
from collections.abc import Collection

from ravi_cli.errors import usage_error

_YES, _NO = {"true", "yes", "on", "1"}, {"false", "no", "off", "0"}


def _normalized(text: str) -> str:
    return re.sub(r"[-_\s]", "", text).lower()


def one_of(text: str, choices: Collection[str], what: str) -> str:
    """Return the choice that `text` spells, ignoring case and separators.

    `what` describes the choices in the error.
    """
    for choice in choices:
        if _normalized(choice) == _normalized(text):
            return choice
    raise usage_error(f"{text!r} is not {what}.", f"Choose from: {', '.join(choices)}.")


def yes_or_no(text: str) -> bool:
    if _normalized(text) not in _YES | _NO:
        raise usage_error(f"{text!r} is neither true nor false.")
    return _normalized(text) in _YES


def clears(text: str) -> bool:
    """Return whether a value given to a `set` command means "remove the value"."""
    return text.strip().lower() in {"", "-", "null", "clear"}


def line(text: str, limit: int, what: str) -> str:
    """Return `text` as one printable line of at most `limit` characters, or raise. `what` names it in the error."""
    cleaned = " ".join(text.split())
    if len(cleaned) > limit or not cleaned.isprintable():
        raise usage_error(f"{what} is one line of at most {limit} printable characters.")
    return cleaned
