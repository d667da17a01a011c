"""Shared accounts: an organization's mailbox, shared by an admin with one agent at a time."""

from django.db.models import Q, QuerySet

from agents_directory.agents.models import Agent
from agents_directory.turns.kinds import Audience
from agents_directory.turns.turn import Turn
from approvals import lifecycle
from connectors.models import Connection, Limits, Share, Status
from connectors.others.errors import NotShared, shared_unavailable
from organizations import audit
from organizations.models import Event, Membership
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict, PayloadInvalid
from ravi_console.core.prepared import Select, Slot

_SHARE = Select(Share.objects.filter(pk=Slot("agent")).select_related("connection__membership"))


def accounts_of(organization_id: str) -> QuerySet[Connection]:
    return Connection.objects.filter(is_shared=True, membership__organization=organization_id)


def shared_connection(turn: Turn, limits: Limits) -> Connection:
    share = _SHARE.first(agent=turn.agent.pk) if turn.agent and limits.shared_allowed else None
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


def share(
    admin: Membership, connection: Connection, agent: Agent, *, private_chats: bool, groups: bool
) -> None:
    """An agent has one shared account, so this replaces any other."""
    places = [name for name, chosen in {"private chats": private_chats, "groups": groups}.items() if chosen]
    if not places:
        raise PayloadInvalid("Choose private chats, groups or both.")
    if agent.machine and agent.machine.state != agent.machine.State.ACTIVE:
        raise Conflict("That machine has been removed, or waits for approval.")
    with one_at_a_time(connection.lock_name):
        terms = {"connection": connection, "private_chats": private_chats, "groups": groups}
        Share.objects.update_or_create(agent=agent, defaults=terms)
        _record(admin, connection, f"Shared with {agent} for {' and '.join(places)}")


def unshare(admin: Membership, connection: Connection, agent_id: str, *, actor: str = "") -> None:
    with one_at_a_time(connection.lock_name):
        for one in connection.shares.filter(agent=agent_id):
            lifecycle.withdraw(Q(agent_id=agent_id, target_id=connection.pk))
            _record(admin, connection, f"No longer shared with {one.agent}", actor)
            one.delete()


def set_paused(admin: Membership, connection: Connection, *, paused: bool, actor: str = "") -> None:
    if not paused and connection.membership.ended_at:
        raise Conflict("Its manager has left. Choose a new one first.")
    with one_at_a_time(connection.lock_name):
        Connection.objects.filter(pk=connection.pk).update(paused=paused)
        _record(admin, connection, "Paused" if paused else "Resumed", actor)


def set_manager(admin: Membership, connection: Connection, manager: Membership) -> None:
    """What waited for the old manager, or was approved by them, has to be asked again."""
    if manager == connection.membership:
        return
    with one_at_a_time(connection.lock_name):
        # Losing its manager paused it, and only Resume undoes that.
        still_paused = {"paused": True} if connection.is_paused else {}
        Connection.objects.filter(pk=connection.pk).update(membership=manager, **still_paused)
        lifecycle.withdraw(Q(target_id=connection.pk))
        _record(admin, connection, f"Managed by {manager.user.email}")
