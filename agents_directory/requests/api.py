"""The API for requests between machines: asking, listing, cancelling and answering.

The two pull endpoints are for the upstream daemon. Ours gets requests and their answers as work.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from django.db import transaction
from django.db.models import Q, QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field, StringConstraints, model_validator
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents import directory
from agents_directory.agents.api import OperatorEndpoint
from agents_directory.agents.models import LocalId
from agents_directory.machines import health
from agents_directory.machines.models import Machine
from agents_directory.requests import lifecycle
from agents_directory.requests.models import OPEN, AgentRequest, Status
from agents_directory.requests.serialization import read_source_of, serialize, serialize_for_agent
from agents_directory.turns import reads
from approvals import console_changes
from approvals.api import ApprovableEndpoint
from ravi_console.core import wakeups
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import Conflict, NotFound
from ravi_console.core.text import label

MOST_LISTED = 200
_REPORTED_STATUSES = (Status.ANSWERED, Status.FAILED, Status.EXPIRED)


class Box(Schema):
    box: Literal["sent", "received"] = "sent"
    state: Literal["open", "closed", "all"] = "open"


class Waiting(Schema):
    wait: Annotated[float, Field(ge=0, le=25)] = 0


class RequestReply(Schema):
    reply: Annotated[str, StringConstraints(min_length=1, max_length=16_000)] | None = None
    failure: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)] | None = (
        None
    )

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.reply is None) == (self.failure is None):
            raise ValueError("Give either `reply` or `failure`.")
        return self


class Target(Schema):
    installation_id: LocalId
    agent_id: LocalId


class Asking(Schema):
    id: LocalId


class Question(Schema):
    to: Target
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8000)]
    agent: Asking | None = None


def _in_box(machine: Machine, box: str) -> Q:
    """Return a filter for the requests that the machine has "sent" or "received".

    It matches the operator too, so that after a hand-over the new one does not see the old one's requests.
    """
    member = machine.membership_id
    return Q(sender=machine, asker=member) if box == "sent" else Q(target=machine, operator=member)


class RequestEndpoint(OperatorEndpoint):
    @property
    def reading_machine(self) -> Machine:
        """The calling machine. A turn token may read requests only in the operator's own private turn."""
        return self.own_machine if self.turn.opened else self.machine

    def find(self, request_id: str, whose: Q) -> AgentRequest:
        """Return the request if it matches the filter `whose`, or raise NotFound."""
        if found := lifecycle.with_parties().filter(whose, pk=request_id).first():
            return found
        raise NotFound("This machine has no such request.")

    def serialize_and_note_read(self, rows: Iterable[AgentRequest]) -> list[dict[str, Any]]:
        """Return the requests as JSON, and record a read if they hold text that another machine wrote.

        Such text can steer the agent that reads it, as a mail can.
        """
        describe = serialize_for_agent if self.turn.agent else serialize
        shown = [describe(row, self.machine.pk) for row in rows]
        reads.note_read(self.turn, *{source for row in shown if (source := read_source_of(row))})
        return shown

    def request_response(self, request: AgentRequest, status: int = 200) -> Response:
        return Response({"request": self.serialize_and_note_read([request])[0]}, status=status)

    def list_response(self, rows: Iterable[AgentRequest]) -> Response:
        return Response(
            {
                "installation": directory.serialize_machine(self.machine),
                "requests": self.serialize_and_note_read(rows),
            }
        )


class RequestsView(RequestEndpoint, ApprovableEndpoint):
    @extend_schema(
        summary=f"List the latest {MOST_LISTED} requests",
        operation_id="requests_list",
        parameters=[OpenApiParameter(name) for name in Box.model_fields],
        responses=replies(dict),
    )
    def get(self, request: Request) -> Response:
        wanted = parse(Box, request.query_params.dict())
        rows = (
            lifecycle.with_parties().filter(_in_box(self.reading_machine, wanted.box)).order_by("-created_at")
        )
        if wanted.state != "all":
            rows = rows.filter(Q(status__in=OPEN) if wanted.state == "open" else ~Q(status__in=OPEN))
        return self.list_response(rows[:MOST_LISTED])

    @extend_schema(
        summary="Ask an agent of another machine", request=Question, responses=replies(dict) | {201: dict}
    )
    def post(self, request: Request) -> Response:
        machine, turn, question = self.own_machine, self.turn, parse(Question, json_body(request))
        seen = directory.visible_to(turn.membership, machine).select_related(
            "machine__membership__user", "project"
        )
        listing = seen.filter(
            directory.has_id_or_alias(question.to.agent_id), machine=question.to.installation_id
        ).first()
        if not listing:
            raise NotFound("The directory has no such agent that you can ask.")
        target = f"{listing.local_id} on {listing.machine.name}"
        facts = {"Agent": target, "Run by": listing.machine.membership.user.email}
        change = console_changes.Change(
            "agent.ask", "Ask another machine's agent", listing.pk, target, facts, question.message
        )
        with transaction.atomic():
            lifecycle.require_askable(machine, listing)
            # A question can carry mail out, so a turn token may need approval. A login does not: the upstream
            # client cannot handle an approval here, and could send the text some other way.
            if not (
                refusal := console_changes.check_approval(self.api_call, change) if turn.opened else None
            ):
                agent_id = turn.agent.local_id if turn.agent else question.agent.id if question.agent else ""
                made = lifecycle.create(
                    turn, listing, question.message, agent_id, typed_as=question.to.agent_id
                )
                return self.request_response(made, 201)
        raise refusal


class RequestView(RequestEndpoint):
    @extend_schema(
        summary="Show a request",
        parameters=[OpenApiParameter("wait", description="Seconds to hold the answer while it is open.")],
        responses=replies(dict),
    )
    def get(self, request: Request, request_id: str) -> Response:
        machine, wait = self.reading_machine, parse(Waiting, request.query_params.dict()).wait
        found = self.find(request_id, _in_box(machine, "sent") | _in_box(machine, "received"))
        if found.status in OPEN and wait:
            request.META[wakeups.HOLD] = (machine.pk, wait)
        elif found.status in _REPORTED_STATUSES and self.turn.opened and self.turn.key == found.turn_key:
            AgentRequest.objects.filter(pk=found.pk).update(collected=True)
        return self.request_response(found)


class CancelView(RequestEndpoint):
    @extend_schema(summary="Cancel a request that has not been taken", request=None, responses=replies(dict))
    def post(self, request: Request, request_id: str) -> Response:
        lifecycle.cancel(found := self.find(request_id, _in_box(self.own_machine, "sent")))
        return self.request_response(found)


class ReplyView(RequestEndpoint):
    @extend_schema(summary="Answer a request, or say why not", request=RequestReply, responses=replies(dict))
    def post(self, request: Request, request_id: str) -> Response:
        found, body = (
            self.find(request_id, _in_box(self.login.machine, "received")),
            parse(RequestReply, json_body(request)),
        )
        status = Status.FAILED if body.failure else Status.ANSWERED
        if not lifecycle.end(found, status, reply=body.reply, failure=label(body.failure or "", 500)):
            raise Conflict("That request is no longer open.", reason="not_open", status=found.status)
        return self.request_response(found)


class _PullEndpoint(RequestEndpoint):
    def rows(self, box: str) -> QuerySet[AgentRequest]:
        """Return the requests that the machine has "sent" or "received", oldest first, and mark it as online."""
        health.mark_online(machine := self.login.machine, health.REPORTING)
        return lifecycle.with_parties().filter(_in_box(machine, box)).order_by("created_at")


class PullView(_PullEndpoint):
    @extend_schema(summary="Take the pending requests, each once", request=None, responses=replies(dict))
    def post(self, request: Request) -> Response:
        pending = self.rows("received").filter(status=Status.PENDING)[:MOST_LISTED]
        return self.list_response([row for row in pending if lifecycle.take(row)])


class RepliesPullView(_PullEndpoint):
    @extend_schema(
        summary="Collect the endings of sent requests, each once", request=None, responses=replies(dict)
    )
    def post(self, request: Request) -> Response:
        new = self.rows("sent").filter(status__in=_REPORTED_STATUSES, collected=False)
        return self.list_response(
            [row for row in new[:MOST_LISTED] if new.filter(pk=row.pk).update(collected=True)]
        )
