"""Changes members' roles and ends memberships. An organization always keeps at least one owner."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from organizations import audit, invitations
from organizations.access import require_admin
from organizations.models import Event, Membership, Role
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import AccessDenied, Conflict


def grantable_by(actor: Membership) -> list[Role]:
    """Return the roles that the actor may grant. They may also change or remove members in those roles."""
    return [role for role in Role if actor.is_admin and (role != Role.OWNER or actor.role == Role.OWNER)]


def require_can_grant(actor: Membership, role: str) -> None:
    if role not in grantable_by(require_admin(actor)):
        raise AccessDenied("Only an owner can make, change or remove an owner.")


@contextmanager
def locked_and_refreshed(*memberships: Membership) -> Iterator[None]:
    """Take the members lock, and read these memberships again. Raise `Conflict` if one has ended.

    This is why two owners who demote each other at the same moment cannot both succeed.
    """
    with one_at_a_time("members"):
        for membership in memberships:
            membership.refresh_from_db(fields=["role", "ended_at"])
            if membership.ended_at:
                raise Conflict(f"{membership.user.email} is no longer a member.")
        yield


def _require_another_owner(leaving: Membership) -> None:
    """Raise `Conflict` if this member is the organization's only owner."""
    owners = Membership.objects.filter(organization=leaving.organization_id, role=Role.OWNER, ended_at=None)
    if leaving.role == Role.OWNER and not owners.exclude(pk=leaving.pk).exists():
        raise Conflict(
            "An organization needs an owner. Hand over ownership, or make someone else an owner, first."
        )


def _set_role(actor: Membership, target: Membership, role: str) -> None:
    if role == target.role:
        return
    _require_another_owner(target)
    reason, target.role = f"From {target.role} to {role}", role
    target.save(update_fields=["role"])
    invitations.revoke_ungrantable(target, still_grantable=grantable_by(target))
    audit.record(Event.ROLE_CHANGED, target, actor=actor.user.email, subject=target.user.email, reason=reason)


def change_role(actor: Membership, target: Membership, role: str) -> None:
    with locked_and_refreshed(actor, target):
        require_can_grant(actor, target.role)
        require_can_grant(actor, role)
        _set_role(actor, target, role)


def hand_over(owner: Membership, heir: Membership) -> None:
    """Make `heir` an owner, and `owner` an admin."""
    with locked_and_refreshed(owner, heir):
        require_can_grant(owner, Role.OWNER)
        if owner == heir:
            raise Conflict("You are an owner already.")
        _set_role(owner, heir, Role.OWNER)
        _set_role(owner, owner, Role.ADMIN)


def remove(actor: Membership, target: Membership) -> None:
    """End the target's membership. A member may remove themselves.

    Every access check reads this row, so their access ends at once. A sweep later erases what depended on it.
    """
    with locked_and_refreshed(actor, target):
        if actor != target:
            require_can_grant(actor, target.role)
        _require_another_owner(target)
        target.ended_at, target.needs_clearing = timezone.now(), True
        target.save(update_fields=["ended_at", "needs_clearing"])
        target.project_roles.all().delete()
        invitations.revoke_ungrantable(target, still_grantable=[])
        how = "Left" if actor == target else f"Was {target.role}"
        audit.record(
            Event.MEMBER_REMOVED, target, actor=actor.user.email, subject=target.user.email, reason=how
        )
