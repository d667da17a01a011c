"""The executor: the one path that every tool call takes, whether it came by REST, MCP or `ravi`."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from agents_directory.turns.turn import Turn
from approvals.errors import ApprovalInvalid
from approvals.models import Approval, State
from connectors.access import gates
from connectors.execution import refusals, repeats
from connectors.execution.actions import Answer, Call, ReadAction
from connectors.execution.writes import WriteAction


def execute(call: Call) -> dict[str, Any]:
    """Run a tool call and return the reply for its caller, or raise a ConsoleError that says why not."""
    with refusals.reporting(call) as progress:
        if earlier := repeats.earlier_answer(call):
            return _reply(call.turn, call.tool.id, earlier)

        # 1. Whose account?
        progress.whose = call.account_request.whose
        # 2. Do the organization's, the holder's and the agent's rules let it through?
        access = gates.admit(call.account_request, *call.tool.counts_as(call.given))
        progress.connection = access.layers.connection
        action = WriteAction(call, access) if call.tool.writes else ReadAction(call, access)
        # 3. If it needs approval, spend one, or ask for one and stop here.
        action.authorize()
        # 4. A task calls Google, through a mailbox that hides and masks.
        answer = action.run()
        # 5. Audit.
        action.record_success(answer)
    return _reply(call.turn, call.tool.id, answer)


def _reply(turn: Turn, tool_id: str, answer: Answer) -> dict[str, Any]:
    refusals.forget_if_approved(turn)
    account = {"account": answer.account} if answer.account else {}
    return {"result": answer.result, "capability": tool_id, "refreshed": answer.refreshed, **account}


def _asked_for_by(turn: Turn, approval_id: str) -> QuerySet[Approval]:
    return Approval.objects.filter(pk=approval_id, asker_key=turn.asker)


def is_undecided(turn: Turn, approval_id: str) -> bool:
    """Whether this asker's approval is still waiting for its holder."""
    waiting = _asked_for_by(turn, approval_id).filter(state=State.PENDING, expires_at__gt=timezone.now())
    return waiting.exists()


def api_call_to_repeat(turn: Turn, approval_id: str) -> dict[str, Any] | None:
    """The path and body to send again, if the approval is for an API call (such as a new cron job), not a tool."""
    approval = _asked_for_by(turn, approval_id).first()
    return ((approval and approval.content()) or {}).get("repeat")


def resume(turn: Turn, approval_id: str) -> dict[str, Any]:
    """Run the tool call that an approval stored, as if its asker had repeated it word for word."""
    if write := repeats.write_made_with(turn, approval_id):
        return _reply(turn, write.tool, repeats.outcome(write))
    approval = _asked_for_by(turn, approval_id).first()
    content = approval.content() if approval else None
    if not approval or not content or "call" not in content:
        raise ApprovalInvalid
    # With the key, a client that asks twice at once is told the outcome both times.
    key = f"resume:{approval_id}"
    return execute(Call(turn, approval.tool, **content["call"], approval_id=approval_id, idempotency_key=key))
