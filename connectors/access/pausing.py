"""Pausing and resuming all use of one person's accounts, or of an organization's. No setting is lost."""

from django.db import transaction
from django.db.models import Q

from approvals import lifecycle
from connectors.models import Limits
from organizations import audit
from organizations.models import Event, Membership


@transaction.atomic
def set_own(members: list[Membership], *, paused: bool) -> None:
    """Pause or resume a person's own accounts.

    Pausing also ends their waiting and approved requests, so that resuming sends nothing by surprise.
    """
    for member in members:
        if Membership.objects.filter(pk=member.pk, paused=not paused).update(paused=paused):
            audit.record(Event.PAUSE_CHANGED, member, subject="Their own accounts", reason=_words(paused))
        if paused:
            lifecycle.withdraw(Q(target_id__in=member.connections.filter(is_shared=False).values("pk")))


@transaction.atomic
def set_for_organization(admin: Membership, *, paused: bool) -> None:
    """Pause or resume every account in the admin's organization. Pausing also ends its open approvals."""
    Limits.objects.get_or_create(organization_id=admin.organization_id)
    if Limits.objects.filter(pk=admin.organization_id, paused=not paused).update(paused=paused):
        audit.record(Event.PAUSE_CHANGED, admin, subject="Every account", reason=_words(paused))
    if paused:
        lifecycle.withdraw(Q(holder__organization=admin.organization_id))


def _words(paused: bool) -> str:
    return "Paused" if paused else "Resumed"
