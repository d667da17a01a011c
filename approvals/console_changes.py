"""Approval for a change that a turn makes in the Console itself, such as a wider mode, a cron job or a project.

Such a change outlives its turn. So it needs approval once the turn has read something that could steer the agent.
"""

from typing import Any, NamedTuple

from agents_directory.turns import reads
from agents_directory.turns.turn import Turn
from approvals import lifecycle
from organizations.models import Membership
from ravi_console.core.crypto import digest
from ravi_console.core.db import hold
from ravi_console.core.errors import ConsoleError

_AFTER_READ = "write_after_read"
_ASKED_BEFORE = ("asked_before", "This was put to you in the last day, and did not go ahead.")


class ApiCall(NamedTuple):
    """The API call that asks for a change. The approval stores it, and `ravi approvals run` repeats it."""

    turn: Turn
    path: str
    body: Any
    approval_id: str


class Change(NamedTuple):
    """A change as the approval page shows it."""

    tool: str
    title: str
    target_id: str
    target: str
    # Every field is part of the digest, so the approval is bound to all that the page shows.
    facts: dict[str, str]
    text: str = ""


def check_approval(
    api_call: ApiCall,
    change: Change,
    reason_to_ask: tuple[str, str] | None = None,
    *,
    holder: Membership | None = None,
) -> ConsoleError | None:
    """Return None if the change may be made now, spending its approval if it needs one, or else the error to raise.

    It needs approval if the turn has read something, if the caller gives a `reason_to_ask` (a code and a sentence),
    or if it was asked for in the last day and did not go ahead. The operator decides, unless a `holder` is given.

    Call this in the transaction that makes the change. Raise the error only after that has committed, or a new
    approval would be rolled back with it.
    """
    turn = api_call.turn
    action = digest("change", turn.asker, change)
    if not reason_to_ask and reads.has_read(turn):
        reason_to_ask = (_AFTER_READ, reads.explanation(turn))
    if not (reason_to_ask or api_call.approval_id or lifecycle.unfinished(action)):
        return None
    hold(action)
    reason, sentence = reason_to_ask or _ASKED_BEFORE
    request = lifecycle.Request(
        holder=holder or turn.membership,
        digest=action,
        tool=change.tool,
        target_id=change.target_id,
        account=change.target[:320],
        title=change.title,
        turn=turn,
        reason=reason,
        explanations=[sentence],
        template="approvals/change.html",
        content={
            "preview": {"facts": list(change.facts.items()), "text": change.text},
            "repeat": {"path": api_call.path, "body": api_call.body},
        },
    )
    spent = lifecycle.spend(request, api_call.approval_id)
    return spent if isinstance(spent, ConsoleError) else None
