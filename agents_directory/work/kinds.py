"""What each kind of work declares."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, StrictBool

from agents_directory.work.models import Work
from ravi_console.core.api import Schema
from ravi_console.core.text import label


class Outcome(Schema):
    ok: StrictBool
    error: Annotated[str, AfterValidator(lambda text: label(text, 500))] = ""
    reply: Annotated[str, Field(max_length=16_000, description="The answer to a request")] = ""
    exit_code: Annotated[int, Field(ge=-255, le=255)] | None = None
    skipped: Annotated[StrictBool, Field(description="There was nothing to do")] = False
    again: Annotated[StrictBool, Field(description="It never began, so it may be offered again")] = False


class Kind(NamedTuple):
    """Both functions run in the transaction that changes the row."""

    # How many one machine runs at a time.
    at_once: int
    # What the daemon needs to know, as it is at that moment. None if the work is no longer wanted.
    start: Callable[[Work], dict[str, Any] | None]
    finish: Callable[[Work, Outcome], None] = lambda work, outcome: None
    # Whether it may run again when its daemon is lost halfway.
    repeatable: bool = False


# The app that owns a kind adds it here.
KINDS: dict[str, Kind] = {}
