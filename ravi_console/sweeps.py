"""Timed work. Each sweep reads what is due from the tables, so running one twice or late does no harm."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog
from django.contrib.sessions.backends.db import SessionStore
from django.db import close_old_connections, connection

from agents_directory.machines import device_codes, logins
from agents_directory.turns import reads
from approvals import lifecycle
from connectors import connecting, connections, tasks
from connectors.mcp import grants

log = structlog.get_logger()


def _flush_write_ahead_log() -> None:
    """SQLite overwrites erased rows in the database, but their old pages stay in its log until this."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


# Seconds between runs → the sweeps. Each line runs apart, so that a slow Google delays no erasing.
SWEEPS: dict[int, list[Callable[[], None]]] = {
    1: [tasks.settle_sends],
    30: [connections.finish_revoking],
    60: [
        lifecycle.expire_and_erase,
        device_codes.forget_expired,
        logins.forget_expired,
        reads.forget_expired,
        connecting.forget_expired,
        grants.forget_expired,
        SessionStore.clear_expired,
        _flush_write_ahead_log,
    ],
}


def run(every: int) -> None:
    for sweep in SWEEPS[every]:
        try:
            sweep()
        except Exception:
            log.exception("sweep_failed", sweep=f"{sweep.__module__}.{sweep.__name__}")
            close_old_connections()


@contextmanager
def running() -> Iterator[None]:
    """Run the sweeps in this process."""
    stop = threading.Event()

    def loop(every: int) -> None:
        while not stop.is_set():
            run(every)
            stop.wait(every)

    for every in SWEEPS:
        threading.Thread(target=loop, args=[every], name=f"sweep-{every}s", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
