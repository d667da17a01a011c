"""The filters that may follow `|` in a placeholder.

A filter leaves alone a value that it has no meaning for.
"""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

LONGEST_VALUE = 2000


def as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "Yes" if value else "No"
        case str():
            return value[:LONGEST_VALUE]
        case list() if all(isinstance(each, str) for each in value[:100]):
            return ", ".join(each[:LONGEST_VALUE] for each in value[:100])[:LONGEST_VALUE]
    return json.dumps(value, ensure_ascii=False)[:LONGEST_VALUE]


def _numeric(write: Callable[[float, str], str]) -> Callable[[Any, str], Any]:
    return lambda value, arg: (
        write(value, arg) if type(value) in (int, float) and abs(value) < 1e18 else value
    )


def _date(value: Any, _: str) -> Any:
    try:
        day = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return value
    return f"{day.day} {day:%b %Y}"


def _truncate(value: Any, length: str) -> str:
    text = as_text(value)
    return text if len(text) <= int(length) else text[: int(length) - 1] + "…"


class Filter(NamedTuple):
    example: str
    apply: Callable[[Any, str], Any]
    # The pattern of what follows its colon.
    argument: str = ""


FILTERS = {
    "upper": Filter("upper", lambda value, _: as_text(value).upper()),
    "lower": Filter("lower", lambda value, _: as_text(value).lower()),
    "truncate": Filter("truncate:80", _truncate, "[1-9][0-9]{0,2}"),
    "default": Filter("default:Unknown", lambda value, text: value if as_text(value) else text, ".{1,120}"),
    "number": Filter(
        "number:2", _numeric(lambda n, places: f"{n:,.{places}f}" if places else f"{n:,}"), "[0-6]?"
    ),
    "percent": Filter("percent", _numeric(lambda n, places: f"{n:.{places or 0}%}"), "[0-6]?"),
    "money": Filter("money:USD", _numeric(lambda n, currency: f"{currency} {n:,.2f}"), "[A-Z]{3}"),
    "date": Filter("date", _date),
}
