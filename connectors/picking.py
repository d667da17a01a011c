"""From the first decision to a connection."""

from dataclasses import replace

from agents_directory.turns.kinds import Audience
from agents_directory.turns.turn import Turn
from connectors import errors, gates
from connectors.layers import Layers
from connectors.models import Connection
from connectors.others import consents, modes, sharing
from connectors.others.errors import NotYourAccount
from connectors.policy.accounts import Account, Mode, whose_account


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


def _own(turn: Turn, wanted: str) -> Connection:
    try:
        return gates.pick_connection(turn, wanted)
    except errors.ConnectionUnavailable:
        if (
            turn.machine
            and sharing.accounts_of(turn.membership.organization_id).filter(pk=gates.as_id(wanted)).exists()
        ):
            raise NotYourAccount from None
        raise


def layers_for(turn: Turn, account: Account, wanted: str = "") -> Layers:
    limits = gates.limits_with_google_on(turn.membership)
    if account == Account.OWN:
        connection = _own(turn, wanted)
    elif account == Account.ASKERS:
        connection = consents.askers_connection(turn)
    else:
        connection = sharing.shared_connection(turn, limits)
    return Layers.load(limits, connection, turn.agent)
