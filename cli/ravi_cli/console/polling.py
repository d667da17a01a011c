"""Waiting for a person to do something in the browser."""

import time
from collections.abc import Callable, Iterator

from ravi_cli.console.client import Console
from ravi_cli.errors import CliError, Json

_PASSING_TROUBLE = {"RATE_LIMITED", "SERVER_UNAVAILABLE"}
_LONGEST_BACKOFF = 60


def poll(check: Callable[[], Json | None], *, seconds: float, pauses: Iterator[float]) -> Json | None:
    """The first answer that `check` gives, or None when time is up. Rides out a busy or absent Console."""
    deadline = time.monotonic() + seconds
    pause = 0.0
    while True:
        try:
            if (answer := check()) is not None:
                return answer
            pause = next(pauses)
        except CliError as error:
            if error.code not in _PASSING_TROUBLE and (error.status or 0) < 500:
                raise
            pause = max(min(max(pause * 2, next(pauses)), _LONGEST_BACKOFF), error.retry_after)
        if (remaining := deadline - time.monotonic()) <= 0:
            return None
        time.sleep(min(pause, remaining))


def wait_while_pending(console: Console, path: str, *, seconds: float) -> Json | None:
    def check() -> Json | None:
        state = console.call("GET", path)
        return None if state.get("status") == "pending" else state

    return poll(check, seconds=seconds, pauses=_easing())


def _easing() -> Iterator[float]:
    """Quick while the person is probably looking at the page, gentle afterwards."""
    pause = 0.5
    while True:
        yield pause
        pause = min(pause * 1.05, 2)
