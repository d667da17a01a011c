"""How long an organization keeps its audit log, and the sweep that erases older entries."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from organizations import audit
from organizations.logs import queries
from organizations.models import AuditEvent, Event, Membership, Organization

SHORTEST = 30
PERIODS = {
    None: "for ever",
    2557: "for 7 years",
    1096: "for 3 years",
    366: "for 1 year",
    180: "for 180 days",
    90: "for 90 days",
    SHORTEST: f"for {SHORTEST} days",
}
BATCH = 500
_SECONDS_PER_SWEEP = 10
# SQLite has one writer, and tool calls wait for it.
_PAUSE = 0.05

# Erases one batch of an organization's rows from before a time, and returns whether more may be due.
Eraser = Callable[[str, datetime], bool]


def in_words(days: int | None) -> str:
    return PERIODS.get(days, f"for {days} days")


def cutoff(days: int) -> datetime:
    """Return the time before which rows are erased. It is never less than `SHORTEST` days ago."""
    return timezone.now() - timedelta(max(days, SHORTEST))


def shortens(organization: Organization, days: int) -> bool:
    """Return whether `days` is shorter than the organization's present period."""
    return organization.retention_days is None or days < organization.retention_days


@transaction.atomic
def change(owner: Membership, days: int | None) -> None:
    """Set and audit the retention period. None means for ever."""
    organization = Organization.objects.select_for_update(no_key=True).get(pk=owner.organization_id)
    if days != organization.retention_days:
        reason = f"Kept {in_words(days)}, and until now {in_words(organization.retention_days)}"
        organization.retention_days = days
        organization.save(update_fields=["retention_days"])
        audit.record(Event.RETENTION_CHANGED, owner, subject=organization.name, reason=reason)


def _erase_entries(organization_id: str, before: datetime) -> bool:
    old = queries.Selection(organization_id, end=before)
    ids = list(queries.newest(old, queries.events_in(old), BATCH).values_list("id", flat=True))
    if ids:
        AuditEvent.objects.filter(id__in=ids).delete()
    return len(ids) == BATCH


def _erase_batches(organization_id: str, erasers: Sequence[Eraser]) -> bool:
    """Run each eraser once for this organization, and return whether more may be due.

    The period is read again each time, so that lengthening it stops the erasing.
    """
    days = Organization.objects.values_list("retention_days", flat=True).get(pk=organization_id)
    if days is None:
        return False
    more_due = [erase(organization_id, cutoff(days)) for erase in erasers]
    return any(more_due)


def erase_old(*other_tables: Eraser) -> None:
    """Erase, for up to ten seconds, the audit rows that are past their organization's period.

    `other_tables` are erasers for other records that the same period covers.
    """
    deadline, erasers = time.monotonic() + _SECONDS_PER_SWEEP, (_erase_entries, *other_tables)
    due = list(Organization.objects.exclude(retention_days=None).values_list("pk", flat=True))
    while (due := [pk for pk in due if _erase_batches(pk, erasers)]) and time.monotonic() < deadline:
        time.sleep(_PAUSE)
