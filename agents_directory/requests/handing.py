"""Requests as work for our daemon, which acknowledges what it takes."""

from typing import Any

from agents_directory.requests import lifecycle
from agents_directory.requests.models import AgentRequest, Status
from agents_directory.requests.wire import described, for_an_agent, source_of
from agents_directory.turns import reads
from agents_directory.work.kinds import KINDS, Kind, Outcome
from agents_directory.work.models import Work


def _request(work: Work) -> AgentRequest | None:
    return lifecycle.with_parties().filter(pk=work.subject).first()


def _start_answering(work: Work) -> dict[str, Any] | None:
    request = _request(work)
    return described(request, work.machine_id) if request and lifecycle.take(request) else None


def _finish_answering(work: Work, outcome: Outcome) -> None:
    if not (request := _request(work)):
        return
    if outcome.again:
        lifecycle.move(request, [Status.DELIVERED], status=Status.PENDING, delivered_at=None)
    elif outcome.ok and outcome.reply:
        lifecycle.end(request, Status.ANSWERED, reply=outcome.reply)
    else:
        lifecycle.end(request, Status.FAILED, failure=outcome.error or "The agent gave no answer.")


def _start_informing(work: Work) -> dict[str, Any] | None:
    """Not if the asking turn waited, and was given the ending itself."""
    request = _request(work)
    if not request or request.collected or request.asker_id != request.sender.membership_id:
        return None
    ending = for_an_agent(request, work.machine_id)
    if source := source_of(ending):
        reads.note_read_in(request.turn_key, source)
    return {"turnKey": request.turn_key, "request": ending}


KINDS[lifecycle.ANSWERING] = Kind(at_once=3, start=_start_answering, finish=_finish_answering)
KINDS[lifecycle.INFORMING] = Kind(at_once=8, start=_start_informing, repeatable=True)
