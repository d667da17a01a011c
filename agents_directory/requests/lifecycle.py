"""The life of a request between machines: created, taken by its target, ended, and reported back to its sender.

Every step is a conditional update, so of two steps that race, only one happens.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents_directory.agents import directory, reports
from agents_directory.agents.models import Listing
from agents_directory.machines.models import Machine
from agents_directory.requests.models import OPEN, AgentRequest, Status
from agents_directory.requests.serialization import read_source_of, serialize, serialize_for_agent
from agents_directory.turns import reads
from agents_directory.turns.turn import Turn
from agents_directory.work import queue
from agents_directory.work.models import Work
from agents_directory.work.queue import KINDS, Kind, Outcome
from organizations import audit
from organizations.models import Event
from ravi_console.core import wakeups
from ravi_console.core.errors import Conflict

LIFETIME, KEPT_FOR = timedelta(hours=24), timedelta(days=7)
MOST_OPEN = 20
# The kinds of work: the target answers a request, and the sender reports how it ended to the session that asked.
ANSWER_WORK, REPORT_WORK = "request", "reply"


def with_parties() -> QuerySet[AgentRequest]:
    """Return all requests, with their machines, asker and project loaded."""
    return AgentRequest.objects.select_related("sender", "target", "asker__user", "project")


def require_askable(machine: Machine, listing: Listing) -> None:
    """Raise Conflict unless the machine may send this agent a request now.

    It locks both machines' rows, so call it in the transaction that creates the request.
    """
    if listing.machine_id == machine.pk:
        raise Conflict("That agent is on this machine. Use `ravi sessions send`.", reason="same_installation")
    if not listing.accepts_requests:
        raise Conflict("That agent is closed to requests.", reason="not_accepting")
    for each in sorted([machine, listing.machine], key=lambda row: row.pk):
        reports.lock_unchanged(each)
    if machine.requests_sent.filter(status__in=OPEN, expires_at__gt=timezone.now()).count() >= MOST_OPEN:
        message = f"This machine has {MOST_OPEN} open requests. Cancel one, or wait for an answer."
        raise Conflict(message, reason="too_many_open")


def create(turn: Turn, listing: Listing, message: str, agent_id: str, *, typed_as: str) -> AgentRequest:
    """Save and audit a request to the listed agent, and queue work for its machine.

    `agent_id` is the agent that asks, and `typed_as` is the id or alias by which it named the target.
    """
    assert turn.machine
    request = AgentRequest(
        sender=turn.machine,
        asker=turn.membership,
        sender_agent=agent_id,
        turn_key=turn.key if turn.opened else "",
        target=listing.machine,
        operator_id=listing.machine.membership_id,
        target_agent=listing.local_id,
        target_typed_as=typed_as,
        project=listing.project,
        expires_at=timezone.now() + LIFETIME,
    )
    request.sealed = request.seal(message)
    request.save(force_insert=True)
    queue.add([Work(machine=listing.machine, kind=ANSWER_WORK, subject=request.pk, until=request.expires_at)])
    subject = f"{listing.local_id} on {listing.machine.name}"
    audit.record(Event.AGENT_ASKED, turn.membership, actor=str(turn), subject=subject, target_id=request.pk)
    return request


def _transition(request: AgentRequest, only_from: Collection[str], **changes: Any) -> bool:
    """Apply `changes` if the request's status is one of `only_from`, and return whether it was.

    A request that is past its expiry can only become expired. Either way, `request` is reloaded.
    """
    rows = AgentRequest.objects.filter(pk=request.pk, status__in=only_from)
    if changes["status"] != Status.EXPIRED:
        rows = rows.filter(expires_at__gt=timezone.now())
    moved = bool(rows.update(**changes))
    request.refresh_from_db(fields=["status", "sealed", "failure", "delivered_at", "answered_at"])
    return moved


def take(request: AgentRequest) -> bool:
    """Mark a pending request as delivered to its target, and return whether this call did so.

    The request fails instead if its asker can no longer see the agent, which may have been limited to a project
    since, or the asker taken out of that project.
    """
    request.sender.membership = request.asker
    request.sender.limit_authority()
    its_listing = {"machine": request.target_id, "local_id": request.target_agent}
    hidden = not directory.visible_to(request.asker, request.sender).filter(**its_listing).exists()
    if hidden and Listing.objects.filter(**its_listing).exists():
        end(request, Status.FAILED, failure="The agent is no longer open to you.", only_from=[Status.PENDING])
        return False
    return _transition(request, [Status.PENDING], status=Status.DELIVERED, delivered_at=timezone.now())


@transaction.atomic
def end(
    request: AgentRequest,
    status: Status,
    *,
    reply: str | None = None,
    failure: str = "",
    only_from: Collection[str] = OPEN,
) -> bool:
    """Give the request its final status, and return False if it was no longer in one of `only_from`.

    If a turn asked and the request was not cancelled, queue work that reports the result to that turn's session.
    """
    answered = {"answered_at": timezone.now()} if status in {Status.ANSWERED, Status.FAILED} else {}
    sealed = request.seal(request.texts()["message"], reply)
    if not _transition(request, only_from, status=status, sealed=sealed, failure=failure, **answered):
        return False
    if request.turn_key and status != Status.CANCELLED:
        until = timezone.now() + LIFETIME
        queue.add(
            [
                Work(
                    machine_id=request.sender_id,
                    kind=REPORT_WORK,
                    subject=request.pk,
                    after_turn=request.turn_key,
                    until=until,
                )
            ]
        )
    wakeups.wake(request.sender_id)
    return True


def cancel(request: AgentRequest) -> None:
    """Cancel a request that its target has not taken yet, or raise Conflict."""
    if not end(request, Status.CANCELLED, only_from=[Status.PENDING]):
        message = f"Only a pending request can be cancelled, and this one is {request.status}."
        raise Conflict(message, reason="not_pending", status=request.status)


def end_for_machine(machine: Machine, reason: str) -> None:
    """Delete the listings and end the open requests of a machine that is being removed or handed over."""
    machine.listings.all().delete()
    for request in AgentRequest.objects.filter(Q(sender=machine) | Q(target=machine), status__in=OPEN):
        # Requests that it sent are cancelled, not failed, so that they do not count against their target's health.
        end(request, Status.CANCELLED if request.sender_id == machine.pk else Status.FAILED, failure=reason)


def end_restored() -> None:
    """Fail the open requests after a restore, and mark the ended ones as collected.

    A backup holds no request's text, and a request that was open in it may have been answered since.
    """
    AgentRequest.objects.exclude(status__in=OPEN).update(collected=True)
    for request in AgentRequest.objects.filter(status__in=OPEN):
        end(request, Status.FAILED, failure="The Console was restored from a backup. Ask again.")


def expire() -> None:
    """End the open requests that are past their expiry, and delete all requests more than a week old."""
    now = timezone.now()
    for request in AgentRequest.objects.filter(status__in=OPEN, expires_at__lte=now):
        end(request, Status.EXPIRED)
    AgentRequest.objects.filter(status__in=Status.values, expires_at__lt=now + LIFETIME - KEPT_FOR).delete()


def _request_of(work: Work) -> AgentRequest | None:
    return with_parties().filter(pk=work.subject).first()


def _start_answer_work(work: Work) -> dict[str, Any] | None:
    """Take the request and return it for the daemon, or return None if it can no longer be taken."""
    request = _request_of(work)
    return serialize(request, work.machine_id) if request and take(request) else None


def _finish_answer_work(work: Work, outcome: Outcome) -> None:
    """End the request with the agent's answer or failure, or make it pending again if the agent never began."""
    if not (request := _request_of(work)):
        return
    if outcome.again:
        _transition(request, [Status.DELIVERED], status=Status.PENDING, delivered_at=None)
    elif outcome.ok and outcome.reply:
        end(request, Status.ANSWERED, reply=outcome.reply)
    else:
        end(request, Status.FAILED, failure=outcome.error or "The agent gave no answer.")


def _start_report_work(work: Work) -> dict[str, Any] | None:
    """Return the ended request for the daemon to pass to the session that asked, and record any read in it.

    Return None if the asking turn waited and got the result itself, or if the machine has a new operator.
    """
    request = _request_of(work)
    if not request or request.collected or request.asker_id != request.sender.membership_id:
        return None
    ending = serialize_for_agent(request, work.machine_id)
    if source := read_source_of(ending):
        reads.note_read_in(request.turn_key, source)
    return {"turnKey": request.turn_key, "request": ending}


KINDS[ANSWER_WORK] = Kind(at_once=3, start=_start_answer_work, finish=_finish_answer_work)
KINDS[REPORT_WORK] = Kind(at_once=8, start=_start_report_work, repeatable=True)
