"""Words as people type them: any case, with or without separators."""

import re
from collections.abc import Collection

from ravi_cli.errors import usage_error

_YES, _NO = {"true", "yes", "on", "1"}, {"false", "no", "off", "0"}


def _bare(text: str) -> str:
    return re.sub(r"[-_\s]", "", text).lower()


def one_of(text: str, choices: Collection[str], what: str) -> str:
    for choice in choices:
        if _bare(choice) == _bare(text):
            return choice
    raise usage_error(f"{text!r} is not {what}.", f"Choose from: {', '.join(choices)}.")


def yes_or_no(text: str) -> bool:
    if _bare(text) not in _YES | _NO:
        raise usage_error(f"{text!r} is neither true nor false.")
    return _bare(text) in _YES


def clears(text: str) -> bool:
    """Whether a value given to `set` means none."""
    return text.strip().lower() in {"", "-", "null", "clear"}


def line(text: str, limit: int, what: str) -> str:
    cleaned = " ".join(text.split())
    if len(cleaned) > limit or not cleaned.isprintable():
        raise usage_error(f"{what} is one line of at most {limit} printable characters.")
    return cleaned
