"""From the first decision to a connection."""

from dataclasses import dataclass, replace

from django.urls import reverse

from agents_directory.turns.kinds import Audience
from agents_directory.turns.turn import Turn
from connectors import errors
from connectors.access import consents, gates, modes
from connectors.access.errors import NotYourAccount
from connectors.access.layers import Layers
from connectors.accounts import defaults, sharing
from connectors.models import LIVE, Connection, Limits, Status
from connectors.policy.accounts import Account, Mode, whose_account
from ravi_console.core.pages import absolute


@dataclass(frozen=True)
class Picked:
    layers: Layers
    # The account's address, if the person has others and so a result has to name it.
    address: str = ""
    # The account cannot be used, and the next one may not stand in for it because its rules are wider.
    held_back: bool = False

    def require_not_held_back(self) -> None:
        if not self.held_back:
            return
        connection, page = self.layers.connection, absolute(reverse("connectors"))
        details = {"account": connection.email, "connectorId": connection.pk, "connectorsUrl": page}
        kind = errors.DefaultExpired if connection.status in LIVE else errors.DefaultDisconnected
        raise kind(
            kind.message.replace("The default account", connection.email),
            reconnectLink=connection.url if connection.status in LIVE else page,
            reason="fallback_is_wider",
            **details,
        )


def account_for(
    turn: Turn, *, wanted: str = "", shared: bool = False, stated_mode: Mode | None = None
) -> Account:
    """The upstream client decides the mode on its machine and states it. For a turn token, the stored one rules."""
    if stated_mode and not turn.opened:
        mode = stated_mode
    else:
        # It makes no difference to an answer that goes to no chat, so that call is spared the query.
        mode = Mode.OWNER if turn.audience == Audience.NO_CHAT else modes.mode_of(turn.agent)
    now = replace(gates.situation(turn), mode=mode, wants_shared=shared, names_connection=bool(wanted))
    return gates.unless_refused(whose_account(now))


def _address_among(connections: list[Connection], used: Connection) -> str:
    return used.email if any(connection != used for connection in connections) else ""


def address_to_show(used: Connection) -> str:
    """What `Picked.address` is for an account that was used earlier."""
    return "" if used.is_shared else _address_among(gates.in_order_of_choice(used.membership), used)


def default_among(connections: list[Connection], turn: Turn, limits: Limits) -> Picked:
    if not gates.still_connected(connections):
        raise errors.ConnectionRequired(connectorsUrl=absolute(reverse("connectors")))
    layers = defaults.choose(connections, lambda one: Layers.load(limits, one, turn.agent))
    if layers.connection.status == Status.ACTIVE:
        return Picked(layers)
    if defaults.first_active(connections):
        return Picked(layers, held_back=True)
    # Every account is unusable, so the call fails on the first one that can be reconnected.
    expired = gates.still_connected(connections)[0]
    return Picked(Layers.load(limits, expired, turn.agent))


def _own(
    turn: Turn, limits: Limits, connections: list[Connection], wanted: str, *, client_picks: bool
) -> Picked:
    if not wanted:
        return default_among(connections, turn, limits)
    if not (connection := gates.named(gates.still_connected(connections), wanted)):
        shared = sharing.accounts_of(turn.membership.organization_id)
        if turn.machine and shared.filter(pk=gates.as_id(wanted)).exists():
            raise NotYourAccount
        raise errors.ConnectionUnavailable
    if client_picks and connection == defaults.first_active(connections):
        return default_among(connections, turn, limits)
    return Picked(Layers.load(limits, connection, turn.agent))


def pick(turn: Turn, account: Account, wanted: str = "", *, stated_mode: Mode | None = None) -> Picked:
    limits = gates.limits_with_google_on(turn.membership)
    if account == Account.OWN:
        # The upstream client falls back on its machine, and its call then looks as if it had named that
        # account. So only a person at their terminal is taken to have meant the account that it falls back to.
        client_picks = stated_mode is not None and not turn.opened and not turn.is_terminal
        theirs = gates.in_order_of_choice(gates.operator_of(turn))
        picked = _own(turn, limits, gates.connections_for(turn, theirs), wanted, client_picks=client_picks)
        return replace(picked, address=_address_among(theirs, picked.layers.connection))
    if account == Account.SHARED:
        return Picked(Layers.load(limits, sharing.shared_connection(turn, limits), turn.agent))
    connection, theirs = consents.askers_connection(turn)
    return Picked(Layers.load(limits, connection, turn.agent), _address_among(theirs, connection))
