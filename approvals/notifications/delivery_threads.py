"""A thread for each destination that has something to deliver, so that a slow one delays only itself."""

import threading
from collections.abc import Callable

import structlog
from django.db import connections

log = structlog.get_logger()
_changed = threading.Condition()
# A destination is here while its thread runs, with the delivery that comes next.
_next: dict[str, Callable[[], object] | None] = {}


def _take(destination: str) -> Callable[[], object] | None:
    with _changed:
        delivery, _next[destination] = _next[destination], None
        if not delivery:
            del _next[destination]
            _changed.notify_all()
        return delivery


def _drain(destination: str) -> None:
    while delivery := _take(destination):
        try:
            delivery()
        except Exception:
            log.exception("notification_failed")
        finally:
            connections.close_all()


def deliver(destination: str, delivery: Callable[[], object]) -> None:
    """It replaces a delivery that has not begun: the newer one counts all that is waiting."""
    with _changed:
        if destination not in _next:
            # Not a daemon, so that stopping the Console lets a claimed notification go out.
            threading.Thread(target=_drain, args=[destination], name="notification", daemon=False).start()
        _next[destination] = delivery


def wait_until_idle(seconds: float) -> bool:
    with _changed:
        return _changed.wait_for(lambda: not _next, seconds)
