"""Delivering messages in the background, with a thread for each destination so that a slow one delays only itself."""

import threading
from collections.abc import Callable

import structlog
from django.db import connections

log = structlog.get_logger()
_changed = threading.Condition()
# A destination is here while its thread runs, with the delivery that comes next.
_next: dict[str, Callable[[], object] | None] = {}


def _take_next(destination: str) -> Callable[[], object] | None:
    """Return the destination's next delivery. If there is none, mark the destination as idle and return None."""
    with _changed:
        delivery, _next[destination] = _next[destination], None
        if not delivery:
            del _next[destination]
            _changed.notify_all()
        return delivery


def _run_deliveries(destination: str) -> None:
    """Run the destination's deliveries until none is left. One that fails is logged."""
    while delivery := _take_next(destination):
        try:
            delivery()
        except Exception:
            log.exception("notification_failed")
        finally:
            connections.close_all()


def deliver(destination: str, delivery: Callable[[], object]) -> None:
    """Call `delivery` in the destination's thread, and return at once.

    It replaces a delivery to the same destination that has not begun, because the newer message covers all that is
    waiting.
    """
    with _changed:
        if destination not in _next:
            # Not a daemon thread, so that stopping the Console lets a claimed notification go out.
            threading.Thread(
                target=_run_deliveries, args=[destination], name="notification", daemon=False
            ).start()
        _next[destination] = delivery


def wait_until_idle(seconds: float) -> bool:
    """Wait up to `seconds` for all deliveries to finish, and return whether they did."""
    with _changed:
        return _changed.wait_for(lambda: not _next, seconds)
