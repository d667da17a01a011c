"""Telling a daemon that an approval was decided, so that its agent finishes without being asked again."""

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
_WORTH_TELLING = timedelta(hours=1)


def _last_turn(approval: Approval) -> str:
    return next((key for key in reversed(approval.turn_keys) if key.startswith(f"{TURN_ID_PREFIX}_")), "")


def schedule(approval: Approval) -> None:
    """Not before the turn that asked has ended: it may be waiting, and then does the job itself."""
    approval.refresh_from_db(fields=["turn_keys"])
    if (turn := _last_turn(approval)) and (agent := Agent.objects.filter(pk=approval.agent_id).first()):
        until = timezone.now() + _WORTH_TELLING
        work = Work(machine_id=agent.machine_id, kind=KIND, subject=approval.pk, after_turn=turn, until=until)
        queue.add([work])


def _start(work: Work) -> dict[str, Any] | None:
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


def _finish(work: Work, outcome: Outcome) -> None:
    """Being woken is being told, so a later turn may ask afresh."""
    if outcome.ok and work.payload.get("approved") is False:
        Approval.objects.filter(pk=work.subject, state=State.DENIED).update(denial_reported=True)


# Waking twice does no harm: an approval is spent once.
KINDS[KIND] = Kind(at_once=32, start=_start, finish=_finish, repeatable=True)
