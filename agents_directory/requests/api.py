"""Requests between machines, with the plain pulls that the upstream daemon uses."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from django.db.models import Q, QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field, StringConstraints, model_validator
from rest_framework.request import Request
from rest_framework.response import Response

import agents_directory.requests.handing  # noqa: F401
from agents_directory.agents.api import OperatorsEndpoint, installation
from agents_directory.machines import presence
from agents_directory.machines.models import Machine
from agents_directory.requests import lifecycle
from agents_directory.requests.models import OPEN, AgentRequest, Status
from agents_directory.requests.wire import described, for_an_agent, source_of
from agents_directory.turns import reads
from ravi_console.core import wakeups
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import Conflict, NotFound
from ravi_console.core.text import label

MOST_LISTED = 200
_ENDINGS = (Status.ANSWERED, Status.FAILED, Status.EXPIRED)


class Box(Schema):
    box: Literal["sent", "received"] = "sent"
    state: Literal["open", "closed", "all"] = "open"


class Waiting(Schema):
    wait: Annotated[float, Field(ge=0, le=25)] = 0


class Reply(Schema):
    reply: Annotated[str, StringConstraints(min_length=1, max_length=16_000)] | None = None
    failure: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)] | None = (
        None
    )

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.reply is None) == (self.failure is None):
            raise ValueError("Give either `reply` or `failure`.")
        return self


def _in_box(machine: Machine, box: str) -> Q:
    """By member too, since a machine can be handed to another."""
    member = machine.membership_id
    return Q(sender=machine, asker=member) if box == "sent" else Q(target=machine, operator=member)


class RequestEndpoint(OperatorsEndpoint):
    @property
    def reader(self) -> Machine:
        return self.own_machine if self.turn.opened else self.machine

    def find(self, request_id: str, whose: Q) -> AgentRequest:
        if found := lifecycle.with_parties().filter(whose, pk=request_id).first():
            return found
        raise NotFound("This machine has no such request.")

    def told(self, rows: Iterable[AgentRequest]) -> list[dict[str, Any]]:
        """What another machine wrote can steer whoever reads it, as a mail can."""
        describe = for_an_agent if self.turn.agent else described
        shown = [describe(row, self.machine.pk) for row in rows]
        reads.note_read(self.turn, *{source for row in shown if (source := source_of(row))})
        return shown

    def one(self, request: AgentRequest, status: int = 200) -> Response:
        return Response({"request": self.told([request])[0]}, status=status)

    def several(self, rows: Iterable[AgentRequest]) -> Response:
        return Response({"installation": installation(self.machine), "requests": self.told(rows)})


class RequestsView(RequestEndpoint):
    @extend_schema(
        summary=f"List the latest {MOST_LISTED} requests",
        operation_id="requests_list",
        parameters=[OpenApiParameter(name) for name in Box.model_fields],
        responses=replies(dict),
    )
    def get(self, request: Request) -> Response:
        wanted = parse(Box, request.query_params.dict())
        rows = lifecycle.with_parties().filter(_in_box(self.reader, wanted.box)).order_by("-created_at")
        if wanted.state != "all":
            rows = rows.filter(Q(status__in=OPEN) if wanted.state == "open" else ~Q(status__in=OPEN))
        return self.several(rows[:MOST_LISTED])


class RequestView(RequestEndpoint):
    @extend_schema(
        summary="Show a request",
        parameters=[OpenApiParameter("wait", description="Seconds to hold the answer while it is open.")],
        responses=replies(dict),
    )
    def get(self, request: Request, request_id: str) -> Response:
        machine, wait = self.reader, parse(Waiting, request.query_params.dict()).wait
        found = self.find(request_id, _in_box(machine, "sent") | _in_box(machine, "received"))
        if found.status in OPEN and wait:
            request.META[wakeups.HOLD] = (machine.pk, wait)
        elif found.status in _ENDINGS and self.turn.opened and self.turn.key == found.turn_key:
            AgentRequest.objects.filter(pk=found.pk).update(collected=True)
        return self.one(found)


class CancelView(RequestEndpoint):
    @extend_schema(summary="Cancel a request that has not been taken", request=None, responses=replies(dict))
    def post(self, request: Request, request_id: str) -> Response:
        lifecycle.cancel(found := self.find(request_id, _in_box(self.own_machine, "sent")))
        return self.one(found)


class ReplyView(RequestEndpoint):
    @extend_schema(summary="Answer a request, or say why not", request=Reply, responses=replies(dict))
    def post(self, request: Request, request_id: str) -> Response:
        found, body = (
            self.find(request_id, _in_box(self.login.machine, "received")),
            parse(Reply, json_body(request)),
        )
        status = Status.FAILED if body.failure else Status.ANSWERED
        if not lifecycle.end(found, status, reply=body.reply, failure=label(body.failure or "", 500)):
            raise Conflict("That request is no longer open.", reason="not_open", status=found.status)
        return self.one(found)


class _Pull(RequestEndpoint):
    def rows(self, box: str) -> QuerySet[AgentRequest]:
        presence.heard(machine := self.login.machine, presence.REPORTING)
        return lifecycle.with_parties().filter(_in_box(machine, box)).order_by("created_at")


class PullView(_Pull):
    @extend_schema(summary="Take the pending requests, each once", request=None, responses=replies(dict))
    def post(self, request: Request) -> Response:
        pending = self.rows("received").filter(status=Status.PENDING)[:MOST_LISTED]
        return self.several([row for row in pending if lifecycle.take(row)])


class RepliesPullView(_Pull):
    @extend_schema(
        summary="Collect the endings of sent requests, each once", request=None, responses=replies(dict)
    )
    def post(self, request: Request) -> Response:
        new = self.rows("sent").filter(status__in=_ENDINGS, collected=False)
        return self.several(
            [row for row in new[:MOST_LISTED] if new.filter(pk=row.pk).update(collected=True)]
        )
