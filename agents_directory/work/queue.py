"""The queue that hands work to daemons, so that none is lost and none runs twice, and the registry of its kinds.

A poll changes no waiting row, so it does no harm if its answer is lost. Starting leases a row to one daemon
process, and is safe to repeat. Work that was started is never offered again: if its daemon is gone, it fails. The
exceptions are work that the daemon says never began, and kinds that are `repeatable`.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from datetime import timedelta
from typing import Annotated, Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from pydantic import AfterValidator, Field, StrictBool

from agents_directory.machines.models import Machine
from agents_directory.turns.models import OpenTurn
from agents_directory.work.models import Work
from ravi_console.core import wakeups
from ravi_console.core.api import Schema
from ravi_console.core.crypto import sealer
from ravi_console.core.errors import NotFound
from ravi_console.core.text import label

# Each poll renews a lease. It is long enough for the Console to restart and the daemon to find it again.
LEASE = timedelta(minutes=3)
RESTARTED = "The machine's daemon restarted before it finished."
WENT_SILENT = "The machine stopped answering before it finished."


class Outcome(Schema):
    ok: StrictBool
    error: Annotated[str, AfterValidator(lambda text: label(text, 500))] = ""
    reply: Annotated[str, Field(max_length=16_000, description="The answer to a request")] = ""
    exit_code: Annotated[int, Field(ge=-255, le=255)] | None = None
    skipped: Annotated[StrictBool, Field(description="There was nothing to do")] = False
    again: Annotated[StrictBool, Field(description="It never began, so it may be offered again")] = False


class Kind(NamedTuple):
    """How one kind of work is started and finished. Both functions run in the transaction that changes the row."""

    # How many one machine runs at a time.
    at_once: int
    # Returns the payload for the daemon, built when the work starts, or None if the work is no longer wanted.
    start: Callable[[Work], dict[str, Any] | None]
    finish: Callable[[Work, Outcome], None] = lambda work, outcome: None
    # Whether it may run again when its daemon is lost halfway.
    repeatable: bool = False


# By the name in `Work.kind`. The module that owns a kind adds it here when it is imported.
KINDS: dict[str, Kind] = {}


def add(rows: Iterable[Work]) -> None:
    """Queue the rows and wake their machines' polls. A row is dropped if its kind and subject are waiting already."""
    added = Work.objects.bulk_create(rows, ignore_conflicts=True, batch_size=2000)
    wakeups.wake(*{work.machine_id for work in added})


def _end_running(rows: QuerySet[Work], outcome: Outcome, *, lost: bool = False) -> None:
    """Delete the running work among `rows`, and pass `outcome` to each kind's `finish`.

    Queue it again if it never began, or if its daemon was `lost` and its kind is repeatable.
    """
    for work in rows.filter(running=True):
        with transaction.atomic():
            # Filter by `rows` again: the lease may have been renewed since the row was read.
            if rows.filter(pk=work.pk).delete()[0]:
                kind = KINDS[work.kind]
                kind.finish(work, outcome)
                if outcome.again or (lost and kind.repeatable):
                    work.sealed = None
                    work.running, work.daemon, work.until = False, "", work.wanted_until or work.until
                    add([work])
                wakeups.wake(work.machine_id)


def offer(machine: Machine, daemon: str, kinds: Collection[str]) -> list[dict[str, str]]:
    """Return the work of these kinds that the daemon may start now, oldest first within each kind's limit.

    It also renews this daemon's leases, and ends the work that an earlier daemon process left running.
    """
    now, machine_work = timezone.now(), Work.objects.filter(machine=machine)
    rows = list(machine_work.values_list("kind", "pool", "running", "daemon").order_by().distinct())
    if any(running and owner != daemon for *_, running, owner in rows):
        _end_running(machine_work.exclude(daemon=daemon), Outcome(ok=False, error=RESTARTED), lost=True)
    busy: Counter[tuple[str, str]] = Counter()
    if any(running for *_, running, _ in rows):
        machine_work.filter(running=True, until__lt=now + LEASE * 0.8).update(until=now + LEASE)
        busy.update(machine_work.filter(running=True).values_list("kind", "pool"))
    ready = machine_work.filter(
        ~Exists(Work.objects.filter(kind=OuterRef("kind"), subject=OuterRef("subject"), running=True)),
        ~Exists(OpenTurn.objects.filter(key=OuterRef("after_turn"), expires_at__gt=now)),
        running=False,
        until__gt=now,
    ).order_by("created_at")
    return [
        {"id": work_id, "kind": kind}
        for kind, pool in sorted(
            {(kind, pool) for kind, pool, running, _ in rows if not running and kind in kinds}
        )
        for work_id in ready.filter(kind=kind, pool=pool).values_list("pk", flat=True)[
            : max(0, KINDS[kind].at_once - busy[kind, pool])
        ]
    ]


def start(machine: Machine, daemon: str, work_id: str) -> dict[str, Any]:
    """Lease the work to this daemon and return its payload, or raise NotFound if it cannot start.

    If the same daemon asks again, it gets the same payload.
    """
    now = timezone.now()
    with transaction.atomic():
        work = Work.objects.select_for_update().filter(pk=work_id, machine=machine, until__gt=now).first()
        if work and not work.running:
            subject_is_running = Work.objects.filter(
                kind=work.kind, subject=work.subject, running=True
            ).exists()
            payload = None if subject_is_running else KINDS[work.kind].start(work)
            if payload is not None:
                work.sealed, work.wanted_until = sealer().seal(payload, place=work.pk), work.until
                work.running, work.daemon, work.until = True, daemon, now + LEASE
                work.save()
            elif not subject_is_running:
                work.delete()
    if not work or work.daemon != daemon:
        raise NotFound("That work is no longer waiting.")
    return work.payload


def finish(machine: Machine, work_id: str, outcome: Outcome) -> None:
    """Record how running work ended, and delete it. A repeat does nothing."""
    _end_running(Work.objects.filter(pk=work_id, machine=machine), outcome)


def end_overdue() -> None:
    """End the running work whose lease has run out, and delete the waiting work that is no longer wanted."""
    overdue = Work.objects.filter(until__lt=timezone.now())
    _end_running(overdue, Outcome(ok=False, error=WENT_SILENT), lost=True)
    if overdue.exists():
        overdue.filter(running=False).delete()
