"""The list of sweeps: functions that run every few seconds, such as expiry and erasing.

Each sweep reads what is due from the tables, so running one twice or late does no harm.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import structlog
from django.contrib.sessions.backends.db import SessionStore
from django.db import close_old_connections, connection

from agents_directory.chats import link_requests
from agents_directory.machines import device_codes, health, logins
from agents_directory.requests import lifecycle as requests
from agents_directory.turns import notices, reads, sessions, tokens
from agents_directory.work import queue
from approvals import lifecycle
from approvals.notifications import dispatch
from connectors.access import consents
from connectors.accounts import connect_flow, connections
from connectors.execution import ledger, tasks
from connectors.mcp import grants
from crons import notices as job_notices
from crons import runs, versions
from library import pins  # noqa: F401
from organizations import invitations
from ravi_console import former_members, retention
from ravi_console.core import threads
from ravi_console.core.tasks import task

log = structlog.get_logger()


def _flush_write_ahead_log() -> None:
    """Empty SQLite's write-ahead log, which keeps old copies of erased rows until it is truncated."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            # A checkpoint blocks every writer while it waits for a reader, such as a backup. So wait only
            # briefly: the next sweep tries again.
            [busy_timeout] = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute("PRAGMA busy_timeout=100")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                cursor.execute(f"PRAGMA busy_timeout={busy_timeout:d}")


class Group(NamedTuple):
    """Sweeps that run one after another, every so many seconds."""

    seconds: int
    sweeps: list[Callable[[], object]]


# Each group runs apart, so that a slow Google delays only the groups that wait for it.
GROUPS = {
    "overdue sends": Group(2, [ledger.settle_overdue]),
    "unknown sends": Group(2, [tasks.look_for_unknown_writes]),
    "leavers": Group(2, [former_members.clear]),
    "invitations": Group(2, [invitations.send_waiting_mail]),
    "cron": Group(1, [runs.fire_due]),
    "notifications": Group(1, [dispatch.announce_new, job_notices.announce_new]),
    "overdue work": Group(10, [queue.end_overdue, health.mark_offline, requests.expire]),
    "revoking": Group(10, [connections.finish_revoking]),
    # Frees the memory of whichever process runs it. A fleet's workers take turns.
    "memory": Group(10, [threads.release_freed_memory]),
    "retention": Group(60, [retention.erase_old, retention.erase_ended_browser_sessions]),
    "expiry": Group(
        60,
        [
            lifecycle.expire_and_erase,
            dispatch.forget_expired,
            device_codes.forget_expired,
            logins.forget_expired,
            sessions.forget_abandoned,
            reads.forget_expired,
            connect_flow.forget_expired,
            grants.forget_expired,
            tokens.forget_expired,
            notices.forget_expired,
            versions.forget_expired,
            link_requests.forget_expired,
            consents.forget_expired,
            invitations.forget_expired,
            SessionStore.clear_expired,
            _flush_write_ahead_log,
        ],
    ),
}
_running = {name: threading.Lock() for name in GROUPS}


@task
def run(group: str) -> None:
    """Run one group's sweeps. A sweep that fails is logged, and the others still run."""
    # A group that is still running here is skipped, so a slow one takes only one of a worker's threads.
    if not _running[group].acquire(blocking=False):
        return
    try:
        for sweep in GROUPS[group].sweeps:
            try:
                sweep()
            except Exception:
                log.exception("sweep_failed", sweep=f"{sweep.__module__}.{sweep.__name__}")
            close_old_connections()
    finally:
        _running[group].release()


@contextmanager
def running() -> Iterator[None]:
    """Run the sweeps in this process, as beat does for a fleet."""
    stop = threading.Event()

    def loop(group: str) -> None:
        while not stop.is_set():
            run(group=group)
            stop.wait(GROUPS[group].seconds)

    for group in GROUPS:
        threading.Thread(target=loop, args=[group], name=group, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
