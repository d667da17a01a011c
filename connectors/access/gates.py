"""The gate sequence: every check between a request and a Google account, in `admit`.

The executor, explanations, the MCP tool list and the holder's own pages all call that one function, so they
cannot disagree about what is allowed. The decisions themselves are pure functions in `connectors.policy`.
"""

from dataclasses import dataclass, field
from enum import Flag, auto

from django.urls import reverse
from django.utils.functional import cached_property

from agents_directory.turns.turn import Turn
from connectors import errors
from connectors.access import consents, modes
from connectors.access.errors import NotYourAccount, OwnersSessionShared, SessionShared
from connectors.access.layers import Layers, has_google_permission, limits_of
from connectors.accounts import defaults, sharing
from connectors.google.tokens import reauth_required
from connectors.models import (
    LIVE,
    AccessMode,
    AgentRules,
    Connection,
    Grant,
    Limits,
    Status,
    id_or_empty,
    named,
    still_connected,
)
from connectors.policy.accounts import Account, Mode, Situation, whose_account
from connectors.policy.permission import Reason, reasons_to_block
from connectors.tools.base import Tool
from organizations.models import Membership
from ravi_console.core.db import rows_with
from ravi_console.core.errors import PayloadInvalid
from ravi_console.core.pages import absolute


@dataclass(frozen=True)
class AccountRequest:
    """A turn, and what its caller said about the account to use."""

    turn: Turn
    # A connection's id or address. Without one, the member's default is used.
    connection: str = ""
    # The operator asks for the shared account instead of their own.
    shared: bool = False
    # The upstream client decides the agent's mode on its own machine, and states it in the call.
    stated_mode: Mode | None = None

    @cached_property
    def whose(self) -> Account:
        """Whose account this request uses: the operator's, the asker's or a shared one. Raises if none."""
        turn = self.turn
        if self.stated_mode and not turn.opened:
            mode = self.stated_mode
        elif turn.is_operators_own and not self.shared:
            # Every mode gives the operator their own account here, so the agent's mode need not be read.
            mode = Mode.OWNER
        else:
            mode = modes.mode_of(turn.agent)
        facts = Situation(
            turn.speaker, turn.audience, turn.session_shared, mode, self.shared, bool(self.connection)
        )
        return _unless_refused(whose_account(facts))


@dataclass(frozen=True)
class Access:
    """The account that a request was admitted to."""

    layers: Layers
    # The account's address, if its holder has several and so a result has to say which one was used.
    address: str = ""
    # The operator's other connected accounts that this turn could have named.
    alternatives: list[Layers] = field(default_factory=list)
    # True if this is the default account and it has expired or is disconnected. Another account works, but the
    # call may not fall back to it, because that one's rules are wider.
    held_back: bool = False


class Gate(Flag):
    """The gates that a caller of `admit` may skip. A tool call skips none."""

    NONE = 0
    GOOGLE_ON = auto()
    NOT_PAUSED = auto()
    # The account's tokens still work, and it is not an unusable default (see `Access.held_back`).
    ACCOUNT_WORKS = auto()
    TOOL_SETTINGS = auto()


# A holder can see and change the rules while the account is paused, and whatever agents are allowed.
FOR_SETTINGS_PAGES = Gate.NOT_PAUSED | Gate.TOOL_SETTINGS


def admit(request: AccountRequest | Layers, *tools: Tool, skip: Gate = Gate.NONE) -> Access:
    """Take a request through the gates, and return the account that it may use. Raises the first refusal.

    Pass `Layers` in place of a request when the account is known already. `tools` are all those that the
    action counts as, its own first. An admitted action may still need approval, which the executor decides.
    """
    if isinstance(request, Layers):
        access = Access(request)
        _require_google_on(request.limits, skip)
    else:
        whose, limits = request.whose, limits_of(request.turn.membership)
        _require_google_on(limits, skip)
        access = _choose_connection(request, whose, limits)
    layers, connection = access.layers, access.layers.connection
    try:
        if Gate.NOT_PAUSED not in skip:
            _require_not_paused(layers.limits.paused, connection.is_shared, connection.membership.paused)
        if Gate.ACCOUNT_WORKS not in skip and access.held_back:
            raise _default_is_unusable(connection)
        if tools:
            if Gate.TOOL_SETTINGS not in skip:
                _require_not_blocked(layers, tools)
            if Gate.ACCOUNT_WORKS not in skip and connection.status != Status.ACTIVE:
                raise reauth_required(connection.pk)
            _require_google_permission(tools[0], connection)
    except errors.Refusal as refusal:
        refusal.connection = connection
        raise
    return access


def can_use(layers: Layers, tool: Tool) -> bool:
    """Whether a tool is available, at once or with approval. A pause or an expired token does not count."""
    try:
        admit(layers, tool, skip=Gate.NOT_PAUSED | Gate.ACCOUNT_WORKS)
    except errors.Refusal:
        return False
    return True


# Whose account?


def _unless_refused(account: Account) -> Account:
    """Return the outcome of `whose_account` if it is an account. If it is a refusal, raise its error."""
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


def _require_personal_machine(turn: Turn) -> None:
    if turn.machine and not turn.machine.is_personal:
        raise errors.NotTheOperatorsOwnMachine(reason="assigned_machine")


def require_operators_own_turn(turn: Turn) -> Membership:
    """Return the operator if this is their own private turn, whatever the agent's mode. Otherwise raise.

    Listing, connecting and disconnecting the operator's accounts need this.
    """
    _unless_refused(whose_account(Situation(turn.speaker, turn.audience, turn.session_shared)))
    _require_personal_machine(turn)
    return turn.membership


def operators_connection(turn: Turn, id_or_address: str) -> Connection:
    """The operator's connected account of this name, for their own private turn on a machine."""
    if connection := named(Connection.objects.live(require_operators_own_turn(turn)), id_or_address):
        return connection
    raise errors.ConnectionUnavailable


# Which of that person's connections?


def _choose_connection(request: AccountRequest, whose: Account, limits: Limits) -> Access:
    turn = request.turn
    if whose == Account.OWN:
        return _choose_among_operators(request, limits)
    if whose == Account.SHARED:
        return Access(Layers.load(limits, sharing.shared_connection(turn, limits), turn.agent))
    connection, all_theirs = consents.askers_connection(turn)
    return Access(Layers.load(limits, connection, turn.agent), address_if_several(connection, all_theirs))


def address_if_several(used: Connection, all_theirs: list[Connection]) -> str:
    """The address of the account that was used, or "" if its holder has no other."""
    return used.email if any(connection != used for connection in all_theirs) else ""


def _usable_by(turn: Turn, connections: list[Connection], limits: Limits) -> dict[Connection, Layers]:
    """Those of the operator's connections that this turn may use, in the same order, each with its rules.

    An MCP grant may use only the connections that it has rules for. They are read in the same query as that
    permission, so a grant that is removed during a call can never look like one without limits.
    """
    if turn.machine:
        rows = rows_with(AgentRules, agent_id=turn.agent.pk) if turn.agent else []
    else:
        rows = list(AgentRules.objects.filter(grants=turn.grant_id))
    rules = {row.connection_id: row for row in rows}
    if turn.grant_id and not rules and not Grant.objects.filter(pk=turn.grant_id).exists():
        raise errors.ConnectionUnavailable
    return {
        one: Layers(limits, one, rules.get(one.pk)) for one in connections if turn.machine or one.pk in rules
    }


def _choose_among_operators(request: AccountRequest, limits: Limits) -> Access:
    """Choose the operator's connection that the request names, or else their default."""
    turn = request.turn
    _require_personal_machine(turn)
    all_theirs = Connection.objects.in_order_of_choice(turn.membership)
    layers = _usable_by(turn, all_theirs, limits)
    connections = list(layers)
    connected, first_active = still_connected(connections), defaults.first_active(connections)

    chosen, held_back = _named_connection(request, connected) if request.connection else None, False
    # The upstream client falls back to the next account by itself, and its call then looks as if it had named
    # that account. So only a person at their terminal is taken to have meant it.
    client_fell_back = request.stated_mode is not None and not turn.opened and not turn.is_terminal
    if not chosen or (client_fell_back and chosen == first_active):
        if not connected:
            raise errors.ConnectionRequired(connectorsUrl=absolute(reverse("connectors")))
        # If no account is active, the call fails on the first one that can be reconnected.
        chosen = defaults.choose(connections, layers.__getitem__).connection if first_active else connected[0]
        held_back = first_active is not None and chosen.status != Status.ACTIVE
    alternatives = [layers[one] for one in connected if one != chosen]
    return Access(layers[chosen], address_if_several(chosen, all_theirs), alternatives, held_back)


def _named_connection(request: AccountRequest, connected: list[Connection]) -> Connection:
    if connection := named(connected, request.connection):
        return connection
    shared = sharing.accounts_of(request.turn.membership.organization_id)
    if request.turn.machine and shared.filter(pk=id_or_empty(request.connection)).exists():
        raise NotYourAccount
    raise errors.ConnectionUnavailable


def _default_is_unusable(connection: Connection) -> errors.ReauthRequired:
    page, can_reconnect = absolute(reverse("connectors")), connection.status in LIVE
    error = errors.DefaultExpired if can_reconnect else errors.DefaultDisconnected
    return error(
        error.message.replace("The default account", connection.email),
        reconnectLink=connection.url if can_reconnect else page,
        reason="fallback_is_wider",
        account=connection.email,
        connectorId=connection.pk,
        connectorsUrl=page,
    )


# May the account be used now, and for this tool?


def _require_google_on(limits: Limits, skip: Gate = Gate.NONE) -> None:
    if not limits.google_enabled and Gate.GOOGLE_ON not in skip:
        raise errors.DisabledByOrganization


def limits_with_google_on(member: Membership) -> Limits:
    """The member's organization's limits. Raises if they turn Google off, so that nothing can be connected."""
    _require_google_on(limits := limits_of(member))
    return limits


def _require_not_paused(organization_paused: bool | None, is_shared: bool, holder_paused: bool) -> None:
    if organization_paused:
        raise errors.OrganizationPaused(reason="paused_by_org")
    # A shared account belongs to the organization, so its manager's personal pause does not stop it.
    if holder_paused and not is_shared:
        raise errors.Paused(reason="paused", settingsLink=absolute("/"))


def require_still_usable(connection_id: str) -> None:
    """Read the account's state again: it may have been paused or disconnected since this call was admitted."""
    columns = ("status", "membership__organization__limits__paused", "is_shared", "membership__paused")
    status, organization_paused, is_shared, holder_paused = Connection.objects.values_list(*columns).get(
        pk=connection_id
    )
    _require_not_paused(organization_paused, is_shared, holder_paused)
    if status not in LIVE:
        raise reauth_required(connection_id)


def _require_not_blocked(layers: Layers, tools: tuple[Tool, ...]) -> None:
    """Raise if the organization, the connection or the agent blocks one of these tools. Needing approval passes."""
    if reasons := reasons_to_block(layers.facts(*tools)):
        if reasons[0] is Reason.GOOGLE_OFF:
            raise errors.DisabledByOrganization
        raise errors.ToolBlocked(
            reasons[0].sentence, reason=reasons[0].code, settingsLink=layers.connection.url
        )


def _require_google_permission(tool: Tool, connection: Connection) -> None:
    if has_google_permission(tool, connection):
        return
    if tool.writes and connection.access_mode == AccessMode.READ_ONLY:
        raise errors.ReadOnly(accessMode="read_only", reconnectLink=connection.url)
    raise errors.ScopeMissing(reason="missing_scope", missingScope=tool.scope, reconnectLink=connection.url)
