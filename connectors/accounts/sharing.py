"""Shared accounts: an organization's mailbox, which an admin shares with chosen agents."""

from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from agents_directory.turns.kinds import Audience
from agents_directory.turns.turn import Turn
from approvals import lifecycle
from approvals.notifications import delivery_threads
from connectors.access.errors import NotShared, shared_unavailable
from connectors.models import LIVE, Connection, Limits, Share, Status
from organizations import audit
from organizations.models import AuditEvent, Event, Membership
from ravi_console.core.crypto import new_secret
from ravi_console.core.db import hold, one_at_a_time
from ravi_console.core.errors import Conflict, PayloadInvalid
from ravi_console.core.pages import absolute

_ENDING_SHOWN_FOR, _ENDINGS_SHOWN = timedelta(days=7), 5


def accounts_of(organization_id: str) -> QuerySet[Connection]:
    """The organization's shared accounts."""
    return Connection.objects.filter(is_shared=True, membership__organization=organization_id)


def shared_connection(turn: Turn, limits: Limits) -> Connection:
    """The account that is shared with the turn's agent for this kind of chat. Raises if there is none to use."""
    shares = Share.objects.select_related("connection__membership")
    share = shares.filter(pk=turn.agent.pk).first() if turn.agent and limits.shared_allowed else None
    if not share:
        raise NotShared
    # A chat that is not known could be either kind.
    in_private = turn.audience in {Audience.OPERATORS_CHAT, Audience.PRIVATE_CHAT}
    allowed = (
        share.private_chats
        if in_private
        else share.groups and (turn.audience == Audience.GROUP or share.private_chats)
    )
    if not allowed:
        raise NotShared(reason="conversation_not_shared")
    connection = share.connection
    if connection.status != Status.ACTIVE or connection.is_paused:
        raise shared_unavailable()
    return connection


def _record(admin: Membership, connection: Connection, what: str, actor: str = "") -> None:
    audit.record(
        Event.SHARING_CHANGED,
        admin,
        actor=actor,
        subject=connection.email,
        target_id=connection.pk,
        reason=what,
    )


class AgentHasAnotherAccount(Exception):
    """Sharing would end the agent's present share, and the admin has not agreed to that."""

    def __init__(self, earlier: Share) -> None:
        self.earlier = earlier


def _email_manager(connection: Connection, admin: Membership) -> None:
    context = {"connection": connection, "admin": admin, "link": absolute(reverse("activity"))}
    message = EmailMessage(
        f"An agent no longer uses {connection.email}",
        render_to_string("notifications/share_ended_mail.txt", context),
        to=[connection.membership.user.email],
        headers={"Auto-Submitted": "auto-generated"},
    )
    transaction.on_commit(lambda: delivery_threads.deliver(f"share-ended:{new_secret()}", message.send))


def _end(admin: Membership, ending: Share, *, actor: str = "", why: str = "") -> None:
    """End a share. It is audited for the account's manager, so that it shows on their own pages."""
    connection, manager = ending.connection, ending.connection.membership
    lifecycle.withdraw(Q(agent_id=ending.agent_id, target_id=connection.pk))
    audit.record(
        Event.SHARE_ENDED,
        manager,
        actor=actor or ("" if admin == manager else admin.user.email),
        subject=connection.email,
        target_id=connection.pk,
        reason=f"No longer shared with {ending.agent}{why}",
    )
    if settings.SENDS_EMAIL and not actor and admin != manager and not manager.ended_at:
        _email_manager(connection, admin)
    ending.delete()


def recently_ended(manager: Membership) -> QuerySet[AuditEvent]:
    """The audit entries of this manager's shares that someone else has ended lately."""
    entries = AuditEvent.objects.filter(
        member=manager, event=Event.SHARE_ENDED, at__gt=timezone.now() - _ENDING_SHOWN_FOR
    )
    return entries.exclude(actor="").order_by("-at")[:_ENDINGS_SHOWN]


def share(
    admin: Membership,
    connection: Connection,
    agent: Agent,
    *,
    private_chats: bool,
    groups: bool,
    replacing: str = "",
) -> str:
    """Share the account with the agent, and return what was done in words.

    An agent has one shared account. Another one that it has is ended only if `replacing` is that account's id.
    """
    if not (private_chats or groups):
        raise PayloadInvalid("Choose private chats, groups or both.")
    if agent.machine and agent.machine.state != agent.machine.State.ACTIVE:
        raise Conflict("That machine has been removed, or waits for approval.")
    new = Share(agent=agent, connection=connection, private_chats=private_chats, groups=groups)
    done = f"Shared with {agent} for {new.places}"
    with one_at_a_time(connection.lock_name):
        # Another account could be being shared with the same agent at this moment.
        hold(f"share:{agent.pk}")
        earlier = Share.objects.filter(agent=agent).select_related("connection__membership").first()
        if earlier and earlier.connection == connection:
            if earlier.places != new.places:
                done += f", instead of {earlier.places}"
        elif earlier and earlier.connection.status in LIVE:
            if replacing != earlier.connection_id:
                raise AgentHasAnotherAccount(earlier)
            done += f", in place of {earlier.connection.email}"
            _end(admin, earlier, why=f", which now has {connection.email}")
        new.save()
        _record(admin, connection, done)
    return done


def unshare(admin: Membership, connection: Connection, agent_id: str, *, actor: str = "") -> None:
    with one_at_a_time(connection.lock_name):
        hold(f"share:{agent_id}")
        for one in connection.shares.filter(agent=agent_id):
            _end(admin, one, actor=actor)


def unshare_for_machine(actor: Membership, machine: Machine) -> None:
    """Take every shared account away from the machine's agents."""
    for one in Share.objects.filter(agent__machine=machine):
        unshare(actor, one.connection, one.agent_id)


def set_paused(admin: Membership, connection: Connection, *, paused: bool, actor: str = "") -> None:
    if not paused and connection.membership.ended_at:
        raise Conflict("Its manager has left. Choose a new one first.")
    with one_at_a_time(connection.lock_name):
        Connection.objects.filter(pk=connection.pk).update(paused=paused)
        _record(admin, connection, "Paused" if paused else "Resumed", actor)


def set_manager(admin: Membership, connection: Connection, manager: Membership) -> None:
    """Give a shared account a new manager. Its open approvals end, so the new one is asked afresh."""
    if manager == connection.membership:
        return
    with one_at_a_time(connection.lock_name):
        # Losing its manager paused it, and only Resume undoes that.
        still_paused = {"paused": True} if connection.is_paused else {}
        Connection.objects.filter(pk=connection.pk).update(membership=manager, **still_paused)
        lifecycle.withdraw(Q(target_id=connection.pk))
        _record(admin, connection, f"Managed by {manager.user.email}")
