"""Tells whoever repeats a write how the first one ended, from the ledger alone.

This comes before every check of accounts and rules. A mail that went out must be reported as sent
whatever has changed since, because a refusal would invite its asker to send it again.
"""

from contextlib import nullcontext

from agents_directory.turns.kinds import Speaker
from agents_directory.turns.turn import Turn
from approvals.errors import ApprovalSpent
from connectors.access import gates
from connectors.execution import ledger
from connectors.execution.actions import Answer, Call
from connectors.execution.tasks import CALL_SECONDS
from connectors.models import Connection, Write, named
from connectors.policy.accounts import Account, Mode, Situation, whose_account
from connectors.tools.registry import write_kind
from ravi_console.core.crypto import digest
from ravi_console.core.errors import PayloadInvalid
from ravi_console.core.tasks import web_thread


def key_hash(call: Call) -> str | None:
    """The call's Idempotency-Key as the ledger stores it: hashed together with the asker."""
    return digest("idempotency", call.turn.asker, call.idempotency_key) if call.idempotency_key else None


def request_digest(call: Call, connection_id: str) -> str:
    """A digest that two calls share if they ask for the same write on this connection."""
    return call.digest(connection_id, call.given.model_dump())


def earlier_answer(call: Call) -> Answer | None:
    """The outcome of the earlier write that has this call's Idempotency-Key, or None if there is none.

    Raises if the call names an approval that the same write has spent already.
    """
    if not call.tool.writes:
        return None
    hashed = key_hash(call)
    if hashed and (write := ledger.with_key(hashed)) and _may_hear_of(call.turn, write):
        return replay(call, write)
    write = write_made_with(call.turn, call.approval_id) if call.approval_id else None
    if write and hashed and write.idempotency_hash == hashed:
        # A call with the same key entered the ledger between the two lookups.
        return replay(call, write)
    if write and _is_same_write(call, write):
        raise approval_spent(write)
    return None


def write_made_with(turn: Turn, approval_id: str) -> Write | None:
    """The write on which this asker spent the approval, unless it surely failed."""
    write = ledger.with_approval(approval_id, turn.asker)
    return write if write and _may_hear_of(turn, write) else None


def approval_spent(write: Write) -> ApprovalSpent:
    """The error for using an approval twice. It says how the write that spent it ended."""
    return ApprovalSpent(
        f"{ApprovalSpent.message} {ledger.describe(write).sentence}",
        approvalId=write.approval_id,
        **(write.result or {}),
        sendState=write.state,
    )


def replay(call: Call, write: Write) -> Answer:
    """Answer a call whose Idempotency-Key belongs to this earlier write. Raises if it asks for something else."""
    used_for, noun = "This Idempotency-Key was already used for", write_kind(write.kind).noun
    if not (_may_hear_of(call.turn, write) and _is_same_write(call, write)):
        raise PayloadInvalid(f"{used_for} a different {noun}.")
    if _names_another_account(call, write.connection):
        raise PayloadInvalid(f"{used_for} this {noun} on another account. {ledger.describe(write).sentence}")
    return outcome(write)


def outcome(write: Write) -> Answer:
    """An earlier write's answer, after waiting for it if it is still under way. Raises if it did not succeed."""
    used = write.connection
    with nullcontext() if write.ended_at else web_thread(used.account_id):
        result = ledger.outcome(write, seconds=CALL_SECONDS)
    all_theirs = [] if used.is_shared else Connection.objects.in_order_of_choice(used.membership)
    return Answer(result, False, gates.address_if_several(used, all_theirs))


def _is_same_write(call: Call, write: Write) -> bool:
    return write.request_digest == request_digest(call, write.connection_id)


def _names_another_account(call: Call, used: Connection) -> bool:
    """Whether a repeated call asks for a different account than the one that the earlier write used."""
    if call.connection:
        return not named([used], call.connection)
    # Only the operator chooses between their own account and the shared one. For others, the mode does.
    return call.turn.speaker in {Speaker.TERMINAL, Speaker.OPERATOR} and call.shared != used.is_shared


def _may_hear_of(turn: Turn, write: Write) -> bool:
    """Whether this turn may be told about its asker's earlier write.

    The asker is the same, but may now be asking in a group, or on a machine that has changed hands.
    """
    if write.connection.is_shared:
        return True
    # Assume the mode that lets people use their own accounts, so that a change of mode hides no outcome.
    match whose_account(Situation(turn.speaker, turn.audience, turn.session_shared, Mode.PERSON_ASKING)):
        case Account.OWN:
            holder = turn.membership if not turn.machine or turn.machine.is_personal else None
        case Account.ASKERS:
            holder = turn.person
        case _:
            holder = None
    return holder is not None and holder.pk == write.connection.membership_id
