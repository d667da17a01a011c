"""Limits on how many approvals may wait for one holder.

Those that guests ask for are counted apart, so that guests cannot crowd out the operator.
"""

from agents_directory.turns.kinds import Speaker
from agents_directory.turns.turn import Turn
from approvals.errors import TooManyWaiting
from approvals.models import Approval, pending
from organizations.models import Membership
from ravi_console.core.db import hold

PER_GUEST = 10
PER_AGENT = 25
# A machine names its own agents, and could make up more.
PER_MACHINE = 100


def is_guest(turn: Turn, holder: Membership) -> bool:
    """Return whether the turn's speaker is a guest: not the holder, the operator or one of the operator's routines."""
    own = turn.speaker in {Speaker.TERMINAL, Speaker.OPERATOR, Speaker.ROUTINE}
    return not own and turn.person != holder


def check_room(new: Approval) -> TooManyWaiting | None:
    """Return TooManyWaiting if this new approval would exceed a limit, or else None.

    It takes a lock, so call it in the transaction that saves the approval.
    """
    hold(f"waiting:{new.holder_id}")
    waiting = list(
        pending()
        .filter(holder=new.holder_id, source_id=new.source_id, for_guest=new.for_guest)
        .exclude(digest=new.digest)
        .values_list("agent_id", "asker_key")
    )
    counts = (
        (PER_GUEST, sum(new.for_guest and asker == new.asker_key for _, asker in waiting)),
        (PER_AGENT, sum(agent == new.agent_id for agent, _ in waiting)),
        (PER_MACHINE, len(waiting)),
    )
    return next((TooManyWaiting(limit=limit) for limit, count in counts if count >= limit), None)
