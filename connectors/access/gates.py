"""Which account a turn gets, and whether a tool can run on it at all."""

import re

from django.db.models import Q

from agents_directory.turns.turn import Turn
from connectors import errors
from connectors.access.errors import OwnersSessionShared, SessionShared
from connectors.access.layers import Layers, limits_of
from connectors.google.tokens import reauth_required
from connectors.models import LIVE, AccessMode, AgentRules, Connection, Limits, Status
from connectors.policy.accounts import Account, Situation, whose_account
from connectors.policy.permission import Level, Reason, Ruling, decide
from connectors.tools.base import Tool
from organizations.models import Membership
from ravi_console.core.errors import PayloadInvalid
from ravi_console.core.prepared import Select, Slot
from ravi_console.core.urls import ID_PATTERN

_CONNECTIONS = Select(
    Connection.objects.filter(
        Q(status__in=LIVE) | Q(keeps_place=True), membership=Slot("member"), is_shared=False
    )
)
_RULES_OF_GRANT = Select(AgentRules.objects.filter(grants=Slot("grant")).only("connection"))


def situation(turn: Turn) -> Situation:
    return Situation(turn.speaker, turn.audience, turn.session_shared)


def unless_refused(account: Account) -> Account:
    match account:
        case Account.NOT_THE_OWNER:
            raise errors.SpeakerNotOwner
        case Account.OTHERS_WOULD_SEE:
            raise errors.GroupBlocked
        case Account.NOT_THE_OWNER_IN_A_GROUP:
            raise errors.NotTheOwnerInAGroup
        case Account.OWNERS_SESSION_IS_SHARED:
            raise OwnersSessionShared(reason="shared_session")
        case Account.SESSION_IS_SHARED:
            raise SessionShared(reason="shared_session")
        case Account.CANNOT_SHARE_HERE:
            raise PayloadInvalid("--shared works only in a chat, with an agent whose mode is Shared account.")
        case Account.CANNOT_NAME_A_CONNECTION:
            raise PayloadInvalid(
                "--connector names one of the operator's accounts, and this request uses someone else's."
            )
    return account


def operator_of(turn: Turn) -> Membership:
    """For what only the operator's own private turns may do, whatever the agent's mode."""
    unless_refused(whose_account(situation(turn)))
    if turn.machine and not turn.machine.is_personal:
        raise errors.NotTheOperatorsOwnMachine(reason="assigned_machine")
    return turn.membership


def limits_with_google_on(member: Membership) -> Limits:
    limits = limits_of(member)
    if not limits.google_enabled:
        raise errors.DisabledByOrganization
    return limits


def in_order_of_choice(member: Membership) -> list[Connection]:
    """The default, then the newest, usable or not. It includes a disconnected one that keeps its place."""
    rows = _CONNECTIONS.all(member=member.pk)
    for connection in rows:
        connection.membership = member
    return sorted(rows, key=lambda c: (c.is_default, c.created_at), reverse=True)


def still_connected(connections: list[Connection]) -> list[Connection]:
    return [connection for connection in connections if connection.status in LIVE]


def live_connections(member: Membership) -> list[Connection]:
    """Usable ones first, of those the default, then the newest."""
    return sorted(still_connected(in_order_of_choice(member)), key=lambda c: c.status != Status.ACTIVE)


def named(connections: list[Connection], wanted: str) -> Connection | None:
    """By id or address."""
    key = wanted.strip().lower()
    return next((c for c in connections if key in {c.pk, c.email.lower()}), None)


def as_id(wanted: str) -> str:
    """Empty if it could be no id."""
    return wanted if re.fullmatch(ID_PATTERN, wanted) else ""


def connections_for(turn: Turn, loaded: list[Connection] | None = None) -> list[Connection]:
    """The accounts that this turn may use, in the order of choice. An MCP grant has only those chosen for it.

    `loaded` is the operator's `in_order_of_choice`, if the caller has it already.
    """
    connections = in_order_of_choice(operator_of(turn)) if loaded is None else loaded
    if turn.machine:
        return connections
    granted = {rules.connection_id for rules in _RULES_OF_GRANT.all(grant=turn.grant_id)}
    return [connection for connection in connections if connection.pk in granted]


def named_connection(turn: Turn, wanted: str) -> Connection:
    if connection := named(still_connected(connections_for(turn)), wanted):
        return connection
    raise errors.ConnectionUnavailable


def require_not_blocked(ruling: Ruling, connection: Connection) -> None:
    if ruling.level == Level.BLOCK:
        reason = ruling.reasons[0]
        if reason is Reason.GOOGLE_OFF:
            raise errors.DisabledByOrganization
        raise errors.ToolBlocked(reason.sentence, reason=reason.code, settingsLink=connection.url)


def is_granted(tool: Tool, connection: Connection) -> bool:
    return tool.scope in connection.scopes and not (
        tool.writes and connection.access_mode == AccessMode.READ_ONLY
    )


def can_use(tool: Tool, layers: Layers) -> bool:
    """At once, or with approval."""
    return is_granted(tool, layers.connection) and decide(layers.facts(tool)).level != Level.BLOCK


def require_granted(tool: Tool, connection: Connection) -> None:
    """What the person allowed on Google's page."""
    if connection.status != Status.ACTIVE:
        raise reauth_required(connection.pk)
    if is_granted(tool, connection):
        return
    if tool.writes and connection.access_mode == AccessMode.READ_ONLY:
        raise errors.ReadOnly(accessMode="read_only", reconnectLink=connection.url)
    raise errors.ScopeMissing(reason="missing_scope", missingScope=tool.scope, reconnectLink=connection.url)
