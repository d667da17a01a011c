"""Removing a machine, and handing it to another operator.

Both are context managers. They end what this app keeps for the machine, and the caller ends what the apps above it
keep (approvals, consents, jobs) in the `with` block, which is under the same lock and in the same transaction.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from agents_directory.chats import links
from agents_directory.chats.models import ChatLink, LinkRequest
from agents_directory.machines import enrollment, install_codes
from agents_directory.machines.models import Machine
from agents_directory.requests import lifecycle as requests
from agents_directory.turns.models import Notice, OpenTurn
from agents_directory.work.models import Work
from organizations import audit
from organizations.access import require_admin
from organizations.models import Event, Membership
from ravi_console.core import wakeups
from ravi_console.core.errors import Conflict

State = Machine.State
REMOVED = "The machine was removed."
HANDED_OVER = "The machine was handed to another operator."


def _reload_unchanged(machine: Machine) -> None:
    """Read the machine again, and raise Conflict if it has been removed or handed over since it was loaded."""
    operator_id = machine.membership_id
    machine.refresh_from_db()
    if machine.membership_id != operator_id:
        raise Conflict("This machine has just been handed to someone else.")
    if machine.state == State.REMOVED or machine.membership.ended_at:
        raise Conflict("This machine has been removed.")


def _end_requests_links_and_work(machine: Machine, actor: str, reason: str) -> None:
    """End the machine's listings, requests, chat links, notices and work, and wake its daemon's poll."""
    requests.end_for_machine(machine, reason)
    for link in ChatLink.objects.filter(machine=machine).select_related("membership", "machine"):
        links.unlink(link, actor=actor, reason=reason)
    for model in (LinkRequest, Notice, Work):
        model.objects.filter(machine=machine).delete()
    wakeups.wake(machine.pk)


@contextmanager
def remove(actor: Membership, machine: Machine) -> Iterator[None]:
    """Remove a machine for good, as its operator or an admin.

    Its logins and open turns stay as rows, so that whoever presents their tokens is told why they no longer work.
    """
    with enrollment.lock_machines(actor.organization_id):
        _reload_unchanged(machine)
        if actor != (operator := machine.membership):
            require_admin(actor)
        was_active = machine.state == State.ACTIVE
        Machine.objects.filter(pk=machine.pk).update(state=State.REMOVED, online_until=None)
        if was_active:
            # The computer could come back with a new key, so make all of the operator's new machines wait.
            Membership.objects.filter(pk=operator.pk).update(machines_held=True)
        yield
        by = actor.user.email
        _end_requests_links_and_work(machine, by, REMOVED)
        held = f"New machines of {operator.user.email} wait for an admin"
        audit.record(
            Event.MACHINE_REMOVED,
            operator,
            actor=by,
            subject=machine.name,
            target_id=machine.pk,
            reason=held if was_active else "It was waiting for approval",
        )


@contextmanager
def hand_over(admin: Membership, machine: Machine, new_operator: Membership) -> Iterator[None]:
    """Make another member the machine's operator, as an admin.

    The machine keeps its login, agents, modes and shared accounts. It can use neither member's own accounts.
    """
    with enrollment.lock_machines(admin.organization_id):
        install_codes.require_can_assign(admin, new_operator)
        _reload_unchanged(machine)
        if new_operator == (old_operator := machine.membership):
            raise Conflict(f"{new_operator.user.email} is its operator already.")
        if same_computer := enrollment.find_by_key(new_operator, machine.key_hash):
            if same_computer.logins.exists():
                raise Conflict(
                    f"{new_operator.user.email} has a login on that computer, and must end it first."
                )
            enrollment.forget_key(same_computer)
        yield
        _end_requests_links_and_work(machine, admin.user.email, HANDED_OVER)
        OpenTurn.objects.filter(login__machine=machine).delete()
        Machine.objects.filter(pk=machine.pk).update(membership=new_operator, assigned_by=admin)
        machine.agents.update(membership=new_operator)
        # Expire the access token: the client then refreshes it, and learns who its operator is.
        machine.logins.update(access_expires_at=timezone.now())
        for member, reason in (
            (old_operator, f"Handed to {new_operator.user.email}"),
            (new_operator, f"Taken over from {old_operator.user.email}"),
        ):
            audit.record(
                Event.MACHINE_CHANGED,
                member,
                actor=admin.user.email,
                subject=machine.name,
                target_id=machine.pk,
                reason=reason,
            )
