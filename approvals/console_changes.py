"""Approval for a change that outlives the turn which makes it, such as a wider mode or a cron job."""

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
    """The API call that wants the change, which `ravi approvals run` repeats."""

    turn: Turn
    path: str
    body: Any
    approval_id: str


class Change(NamedTuple):
    tool: str
    title: str
    target_id: str
    target: str
    # All that is shown is what the approval is bound to.
    facts: dict[str, str]
    text: str = ""


def check_approval(
    api_call: ApiCall,
    change: Change,
    doubt: tuple[str, str] | None = None,
    *,
    holder: Membership | None = None,
) -> ConsoleError | None:
    """Why it cannot be made yet. `doubt` is a reason to ask even if nothing was read, as a code and a sentence.

    The operator decides, unless another `holder` is given.

    Call it in the transaction that makes the change, and raise the answer after that has been committed.
    """
    turn = api_call.turn
    action = digest("change", turn.asker, change)
    if not doubt and reads.has_read(turn):
        doubt = (_AFTER_READ, reads.explanation(turn))
    if not (doubt or api_call.approval_id or lifecycle.unfinished(action)):
        return None
    hold(action)
    reason, sentence = doubt or _ASKED_BEFORE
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
