"""Polls the Console while a person does something in the browser."""

import time
from collections.abc import Callable, Iterator

from ravi_cli.console.client import Console
from ravi_cli.errors import CliError, Json

_TEMPORARY_ERRORS = {"RATE_LIMITED", "SERVER_UNAVAILABLE"}
_LONGEST_BACKOFF = 60


def poll(check: Callable[[], Json | None], *, seconds: float, pauses: Iterator[float]) -> Json | None:
    """Call `check` until it returns something other than None, and return that. Return None after `seconds`.

    `pauses` gives the waits between calls. If the Console is busy or unreachable, back off and keep trying.
    """
    deadline = time.monotonic() + seconds
    pause = 0.0
    while True:
        try:
            if (answer := check()) is not None:
                return answer
            pause = next(pauses)
        except CliError as error:
            if error.code not in _TEMPORARY_ERRORS and (error.status or 0) < 500:
                raise
            pause = max(min(max(pause * 2, next(pauses)), _LONGEST_BACKOFF), error.retry_after)
        if (remaining := deadline - time.monotonic()) <= 0:
            return None
        time.sleep(min(pause, remaining))


def wait_while_pending(console: Console, path: str, *, seconds: float) -> Json | None:
    """GET `path` until its status is no longer "pending", and return that reply. Return None after `seconds`."""

    def check() -> Json | None:
        state = console.call("GET", path)
        return None if state.get("status") == "pending" else state

    return poll(check, seconds=seconds, pauses=_growing_pauses())


def _growing_pauses() -> Iterator[float]:
    """Yield pauses that grow from 0.5 to 2 seconds: the person most likely decides at the start."""
    pause = 0.5
    while True:
        yield pause
        pause = min(pause * 1.05, 2)
