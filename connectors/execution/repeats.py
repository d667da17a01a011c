"""Tell whoever repeats a write how it ended, from the ledger alone.

This comes before every check of accounts and rules. A mail that went out must be reported as sent
whatever has changed since, because a refusal would invite its asker to send it again.
"""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from agents_directory.turns.kinds import Speaker
from agents_directory.turns.turn import Turn
from approvals.errors import ApprovalSpent
from connectors.access import gates, picking
from connectors.access.layers import CALL_SECONDS
from connectors.execution import ledger
from connectors.execution.call import Call
from connectors.models import Connection, Send
from connectors.policy.accounts import Account, Mode, whose_account
from connectors.tools.base import Parameters, Tool
from ravi_console.core.api import parse
from ravi_console.core.crypto import digest
from ravi_console.core.errors import PayloadInvalid
from ravi_console.core.tasks import web_thread

_ANOTHER_MAIL = "This Idempotency-Key was already used for a different mail."


def key_hash(request: Call) -> str | None:
    key = request.idempotency_key
    return digest("idempotency", request.turn.asker, key) if key else None


def request_digest(request: Call, connection_id: str, given: Parameters) -> str:
    return digest("action", connection_id, request.tool_id, request.turn.asker, given.model_dump())


def earlier_answer(request: Call, tool: Tool) -> dict[str, Any] | None:
    """None if this write repeats no other, by its key or by its approval."""
    hashed = key_hash(request)
    if hashed and (send := ledger.with_key(hashed)) and _may_hear_of(request.turn, send):
        return replay(request, parse(tool.parameters, request.parameters), send)
    send = spent_on(request.turn, request.approval_id) if request.approval_id else None
    if send and _is_same_write(request, parse(tool.parameters, request.parameters), send):
        raise already_used(send)
    return None


def spent_on(turn: Turn, approval_id: str) -> Send | None:
    """The write that this asker made with the approval, unless it surely failed."""
    send = ledger.with_approval(approval_id, turn.asker)
    return send if send and _may_hear_of(turn, send) else None


def already_used(send: Send) -> ApprovalSpent:
    return ApprovalSpent(
        f"{ApprovalSpent.message} {ledger.in_words(send)[1]}",
        approvalId=send.approval_id,
        **(send.result or {}),
        sendState=send.state,
    )


def replay(request: Call, given: Parameters, send: Send) -> dict[str, Any]:
    """The answer to a request whose Idempotency-Key belongs to this earlier write."""
    if not (_may_hear_of(request.turn, send) and _is_same_write(request, given, send)):
        raise PayloadInvalid(_ANOTHER_MAIL)
    if _names_another_account(request, send.connection):
        ended = ledger.in_words(send)[1]
        raise PayloadInvalid(
            f"This Idempotency-Key was already used for this mail on another account. {ended}"
        )
    return outcome(send)


def outcome(send: Send) -> dict[str, Any]:
    with nullcontext() if send.ended_at else web_thread(send.connection.account_id):
        result = ledger.outcome(send, seconds=CALL_SECONDS)
    return {"result": result, "refreshed": False, "account": picking.address_to_show(send.connection)}


def _is_same_write(request: Call, given: Parameters, send: Send) -> bool:
    return send.request_digest == request_digest(request, send.connection_id, given)


def _names_another_account(request: Call, used: Connection) -> bool:
    if request.connection:
        return not gates.named([used], request.connection)
    # Only the operator chooses between their own account and the shared one. For others, the mode does.
    return request.turn.speaker in {Speaker.TERMINAL, Speaker.OPERATOR} and request.shared != used.is_shared


def _may_hear_of(turn: Turn, send: Send) -> bool:
    """The asker is the same, but may now be asking in a group, or on a machine that has changed hands."""
    if send.connection.is_shared:
        return True
    # The mode that lets people use their own accounts, since a change of mode must not hide an outcome.
    match whose_account(replace(gates.situation(turn), mode=Mode.PERSON_ASKING)):
        case Account.OWN:
            holder = turn.membership if not turn.machine or turn.machine.is_personal else None
        case Account.ASKERS:
            holder = turn.person
        case _:
            holder = None
    return holder is not None and holder.pk == send.connection.membership_id
