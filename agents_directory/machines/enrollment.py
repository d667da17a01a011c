"""Enrolling machines: which Machine row a login is for, and whether it must wait for an admin's approval.

A new machine waits if its organization approves every new machine, if that computer was removed before, or if its
operator is on hold. A member is put on hold when an active machine of theirs is removed.
"""

from contextlib import AbstractContextManager

from django.db import transaction
from django.db.models import QuerySet

from agents_directory.machines.models import Machine
from organizations import audit
from organizations.access import require_admin
from organizations.models import Event, Membership, Organization
from ravi_console.core.crypto import new_secret, secret_hash
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict

State = Machine.State


def lock_machines(organization_id: str) -> AbstractContextManager[None]:
    """Open a transaction that holds the lock on an organization's machines.

    Take it to log in, approve, remove or hand over a machine, so that no login slips past a removal.
    """
    return one_at_a_time(f"machines:{organization_id}")


def _held_memberships(member: Membership) -> QuerySet[Membership]:
    """Return this person's memberships of the organization that are on hold.

    Ended ones count, or leaving and joining again would lift a hold.
    """
    held = Membership.objects.filter(organization=member.organization_id, machines_held=True)
    return held.filter(user=member.user_id)


def why_new_machines_wait(member: Membership) -> str:
    """Return why this member's new machines wait for an admin, or "" if they do not."""
    if _held_memberships(member).exists():
        return f"A machine of {member.user.email} was removed, so their new machines wait for an admin."
    if member.organization.approve_new_machines:
        return f"The admins of {member.organization.name} approve each new machine."
    return ""


def was_removed(organization_id: str, key_hash: str) -> bool:
    """Return whether a machine with this key was ever removed from the organization."""
    removed = Machine.objects.filter(key_hash=key_hash, state=State.REMOVED)
    return removed.filter(membership__organization=organization_id).exists()


def find_by_key(operator: Membership, key_hash: str) -> Machine | None:
    """Return the operator's machine that has this key, unless it was removed."""
    return operator.machines.filter(key_hash=key_hash).exclude(state=State.REMOVED).first()


def forget_key(machine: Machine) -> None:
    """Give the machine a random key and delete its listings, so that another Machine can replace it on its computer."""
    Machine.objects.filter(pk=machine.pk).update(key_hash=secret_hash(new_secret()))
    machine.listings.all().delete()


def new_machine(operator: Membership, key_hash: str) -> Machine:
    """Return an unsaved Machine, either active or waiting for an admin."""
    waits = why_new_machines_wait(operator) or was_removed(operator.organization_id, key_hash)
    return Machine(membership=operator, key_hash=key_hash, state=State.WAITING if waits else State.ACTIVE)


def approve(admin: Membership, machine: Machine) -> None:
    """Activate a machine that waits for an admin, and audit it. Raise Conflict if it is not waiting."""
    with lock_machines(require_admin(admin).organization_id):
        if not Machine.objects.filter(pk=machine.pk, state=State.WAITING).update(state=State.ACTIVE):
            raise Conflict("This machine is not waiting for approval.")
        audit.record(
            Event.MACHINE_CHANGED,
            machine.membership,
            actor=admin.user.email,
            subject=machine.name,
            target_id=machine.pk,
            reason="Approved",
        )


@transaction.atomic
def lift_hold(admin: Membership, member: Membership) -> None:
    """Take a member off hold, so that an earlier removal no longer makes their new machines wait."""
    require_admin(admin)
    if _held_memberships(member).update(machines_held=False):
        reason = "Their new machines no longer wait because of a removal"
        audit.record(
            Event.MACHINE_CHANGED, member, actor=admin.user.email, subject=member.user.email, reason=reason
        )


@transaction.atomic
def set_approval_required(admin: Membership, *, required: bool) -> None:
    """Set whether every new machine in the admin's organization waits for an admin's approval."""
    organization = Organization.objects.filter(pk=require_admin(admin).organization_id)
    if organization.exclude(approve_new_machines=required).update(approve_new_machines=required):
        reason = "Admins approve new machines" if required else "New machines need no admin's approval"
        audit.record(Event.ORGANIZATION_CHANGED, admin, subject=admin.organization.name, reason=reason)
