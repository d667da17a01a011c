"""Telling a daemon that an approval was decided, so that its agent carries on without being prompted again."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from agents_directory.agents.models import Agent
from agents_directory.turns import reads
from agents_directory.turns.kinds import Source
from agents_directory.turns.models import TURN_ID_PREFIX
from agents_directory.work import queue
from agents_directory.work.models import Work
from agents_directory.work.queue import KINDS, Kind, Outcome
from approvals.models import Approval, State

KIND = "approval"
_LIFETIME = timedelta(hours=1)


def _last_daemon_turn(approval: Approval) -> str:
    """Return the key of the latest turn that asked for this approval and that our daemon opened, or ""."""
    return next((key for key in reversed(approval.turn_keys) if key.startswith(f"{TURN_ID_PREFIX}_")), "")


def schedule(approval: Approval) -> None:
    """Queue work that tells the asking agent of the decision, if our daemon ran its turn.

    The work is held until that turn ends, because the turn may be waiting for the decision and then acts on it
    itself.
    """
    approval.refresh_from_db(fields=["turn_keys"])
    if (turn := _last_daemon_turn(approval)) and (
        agent := Agent.objects.filter(pk=approval.agent_id).first()
    ):
        until = timezone.now() + _LIFETIME
        work = Work(machine_id=agent.machine_id, kind=KIND, subject=approval.pk, after_turn=turn, until=until)
        queue.add([work])


def _start_work(work: Work) -> dict[str, Any] | None:
    """Return the decision for the daemon, or None if the approval was used, has expired or was reported as denied."""
    approval = Approval.objects.get(pk=work.subject)
    denied = approval.state == State.DENIED and not approval.denial_reported
    if not (denied or approval.status == State.APPROVED):
        return None
    note = approval.note() if denied else ""
    if note and approval.holder_id != work.machine.membership_id:
        # Someone other than the operator wrote it, and it could steer the agent as a mail could.
        reads.note_read_in(work.after_turn, Source.NOTE)
    return {
        "turnKey": work.after_turn,
        "approvalId": approval.pk,
        "title": approval.title,
        "approved": not denied,
        **({"note": note} if note else {}),
    }


def _finish_work(work: Work, outcome: Outcome) -> None:
    """Mark a denial as reported once the agent has been told of it, so that a later turn may ask again."""
    if outcome.ok and work.payload.get("approved") is False:
        Approval.objects.filter(pk=work.subject, state=State.DENIED).update(denial_reported=True)


# Telling the agent twice does no harm, because an approval can be spent only once.
KINDS[KIND] = Kind(at_once=32, start=_start_work, finish=_finish_work, repeatable=True)
