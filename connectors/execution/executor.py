"""The one path for every action: whose account, allow or ask or block, approval, task, audit."""

from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from agents_directory.turns import notices, tokens
from agents_directory.turns.turn import Turn
from approvals.errors import ApprovalInvalid, ApprovalRequired, TooManyWaiting
from approvals.models import Approval, State
from connectors.access import pausing, picking
from connectors.access.errors import about_shared_account
from connectors.errors import MailNotFound, Refusal
from connectors.execution import repeats
from connectors.execution.call import Call, record
from connectors.execution.reads import Reading
from connectors.execution.writes import Writing
from connectors.models import Connection
from connectors.policy.accounts import Account
from connectors.tools import registry
from connectors.tools.base import MailParameters
from organizations.models import Event
from ravi_console.core.api import parse
from ravi_console.core.errors import ConsoleError, PayloadInvalid

LAST_USED_PRECISION = timedelta(minutes=1)


def execute(request: Call) -> dict[str, Any]:
    """Returns `result`, `capability`, `refreshed` and, among several, `account`. Or raises a ConsoleError."""
    tool, turn = registry.find(request.tool_id), request.turn
    account = connection = None
    try:
        if tool.writes and (answer := repeats.earlier_answer(request, tool)):
            return _finish(turn, tool.id, answer)
        account = picking.account_for(
            turn, wanted=request.connection, shared=request.shared, stated_mode=request.stated_mode
        )
        given = parse(tool.parameters, request.parameters)
        picked = picking.pick(turn, account, request.connection, stated_mode=request.stated_mode)
        layers, connection = picked.layers, picked.layers.connection
        pausing.require_running(layers.limits, connection)
        picked.require_not_held_back()
        _note_use(connection)
        if isinstance(given, MailParameters):
            answer = Writing(request, tool, layers).run(given)
        else:
            answer = Reading(request, tool, layers).run(given)
    except ConsoleError as error:
        if isinstance(error, Refusal | TooManyWaiting):
            record(Event.TOOL_REFUSED, turn, tool, connection, error.public_message)
        told = about_shared_account(error) if account == Account.SHARED else error
        if account != Account.OWN:
            # "The owner" would be the operator, and this is no business of theirs.
            told.reply_to = "same_chat"
        # An approval's link has gone to its holder already.
        if account != Account.SHARED and told.has_link and not isinstance(told, ApprovalRequired):
            holder = turn.person if account == Account.ASKERS else turn.membership
            assert holder, "nobody is given a link before they have linked their chat"
            notices.add(turn, holder, told.describe()["chatLine"])
        if not isinstance(told, MailNotFound | PayloadInvalid):
            tokens.note_refusal(
                turn, f"{tool.title}: {told.public_message}", told.details.get("approvalId", "")
            )
        raise told from None
    return _finish(turn, tool.id, {"account": picked.address} | answer)


def _finish(turn: Turn, tool_id: str, answer: dict[str, Any]) -> dict[str, Any]:
    waited_for = turn.opened and turn.opened.refused_approval
    if waited_for and Approval.objects.filter(pk=waited_for, state=State.CONSUMED).exists():
        tokens.forget_refusal(turn)
    named = {"account": answer["account"]} if answer["account"] else {}
    return {"result": answer["result"], "capability": tool_id, "refreshed": answer["refreshed"], **named}


def _asked_from(turn: Turn, approval_id: str) -> QuerySet[Approval]:
    return Approval.objects.filter(pk=approval_id, asker_key=turn.asker)


def is_undecided(turn: Turn, approval_id: str) -> bool:
    return _asked_from(turn, approval_id).filter(state=State.PENDING, expires_at__gt=timezone.now()).exists()


def call_to_repeat(turn: Turn, approval_id: str) -> dict[str, Any] | None:
    """For an approval that is about some other change than a tool's."""
    approval = _asked_from(turn, approval_id).first()
    return ((approval and approval.content()) or {}).get("repeat")


def resume(turn: Turn, approval_id: str) -> dict[str, Any]:
    """Run the action that an approval stored, as if its asker had repeated it word for word."""
    if send := repeats.spent_on(turn, approval_id):
        return _finish(turn, send.tool, repeats.outcome(send))
    approval = _asked_from(turn, approval_id).first()
    content = approval.content() if approval else None
    if not approval or not content or "call" not in content:
        raise ApprovalInvalid
    # With the key, a client that asks twice at once is told the outcome both times.
    return execute(
        Call(
            turn,
            approval.tool,
            **content["call"],
            approval_id=approval_id,
            idempotency_key=f"resume:{approval_id}",
        )
    )


def _note_use(connection: Connection) -> None:
    now = timezone.now()
    if not connection.last_used_at or now - connection.last_used_at > LAST_USED_PRECISION:
        Connection.objects.filter(pk=connection.pk).update(last_used_at=now)
