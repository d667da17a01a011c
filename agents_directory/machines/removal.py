"""A machine parts with its operator: it is removed, or handed to another."""

from django.db.models import Q
from django.utils import timezone

from agents_directory.chats import links
from agents_directory.chats.models import ChatLink, LinkRequest
from agents_directory.machines import admission, install_codes
from agents_directory.machines.models import Machine
from agents_directory.requests.lifecycle import end_for_machine
from agents_directory.turns.kinds import Speaker
from agents_directory.turns.models import Notice, OpenTurn
from agents_directory.turns.turn import Turn
from agents_directory.work.models import Work
from approvals import lifecycle
from connectors.access import consents
from connectors.accounts import sharing
from connectors.models import Consent, ConsentRequest, Share
from organizations import audit
from organizations.access import require_admin
from organizations.models import Event, Membership
from ravi_console.core import wakeups
from ravi_console.core.errors import Conflict

State = Machine.State


def _reload(machine: Machine) -> None:
    operator_id = machine.membership_id
    machine.refresh_from_db()
    if machine.membership_id != operator_id:
        raise Conflict("This machine has just been handed to someone else.")
    if machine.state == State.REMOVED or machine.membership.ended_at:
        raise Conflict("This machine has been removed.")


def _clear(machine: Machine, actor: str, reason: str) -> None:
    """Ends all that was given to it, or asked of it, in its operator's name."""
    end_for_machine(machine, reason)
    agents = machine.agents.values("pk")
    agentless = [Turn(machine.membership, machine, speaker=speaker).asker for speaker in Speaker]
    lifecycle.withdraw(Q(agent_id__in=agents) | Q(target_id__in=agents) | Q(asker_key__in=agentless))
    for consent in Consent.objects.filter(agent__machine=machine).select_related(
        "membership", "agent__machine"
    ):
        consents.withdraw(consent, actor=actor, reason=reason)
    for link in ChatLink.objects.filter(machine=machine).select_related("membership", "machine"):
        links.unlink(link, actor=actor, reason=reason)
    ConsentRequest.objects.filter(agent__machine=machine).delete()
    machine.jobs.all().delete()
    machine.kept_versions.all().delete()
    for model in (LinkRequest, Notice, Work):
        model.objects.filter(machine=machine).delete()
    wakeups.wake(machine.pk)


def remove(actor: Membership, machine: Machine) -> None:
    """Its logins and turns stay as rows, so that their tokens are told why they no longer work."""
    with admission.alone(actor.organization_id):
        _reload(machine)
        if actor != (operator := machine.membership):
            require_admin(actor)
        was_in = machine.state == State.ACTIVE
        Machine.objects.filter(pk=machine.pk).update(state=State.REMOVED, online_until=None)
        if was_in:
            # Its key is only a file, so the hold is on the person.
            Membership.objects.filter(pk=operator.pk).update(machines_held=True)
        by = actor.user.email
        _clear(machine, by, "The machine was removed.")
        for share in Share.objects.filter(agent__machine=machine):
            sharing.unshare(actor, share.connection, share.agent_id)
        held = f"New machines of {operator.user.email} wait for an admin"
        audit.record(
            Event.MACHINE_REMOVED,
            operator,
            actor=by,
            subject=machine.name,
            target_id=machine.pk,
            reason=held if was_in else "It was waiting for approval",
        )


def hand_over(admin: Membership, machine: Machine, heir: Membership) -> None:
    """It keeps its login, agents, modes and shared accounts, and gets nobody's own accounts."""
    with admission.alone(admin.organization_id):
        install_codes.require_can_name(admin, heir)
        _reload(machine)
        if heir == (before := machine.membership):
            raise Conflict(f"{heir.user.email} is its operator already.")
        if twin := admission.known(heir, machine.key_hash):
            if twin.logins.exists():
                raise Conflict(f"{heir.user.email} has a login on that computer, and must end it first.")
            admission.forget_key(twin)
        _clear(machine, admin.user.email, "The machine was handed to another operator.")
        OpenTurn.objects.filter(login__machine=machine).delete()
        Machine.objects.filter(pk=machine.pk).update(membership=heir, assigned_by=admin)
        machine.agents.update(membership=heir)
        # The client then refreshes, and so learns whose it is.
        machine.logins.update(access_expires_at=timezone.now())
        for member, reason in (
            (before, f"Handed to {heir.user.email}"),
            (heir, f"Taken over from {before.user.email}"),
        ):
            audit.record(
                Event.MACHINE_CHANGED,
                member,
                actor=admin.user.email,
                subject=machine.name,
                target_id=machine.pk,
                reason=reason,
            )
