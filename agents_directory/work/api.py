"""The API by which a daemon polls for work, starts it and reports its outcome. It needs the machine's login."""

from typing import Annotated, Any

from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.machines import health
from agents_directory.turns.authentication import MachineEndpoint
from agents_directory.work import queue
from agents_directory.work.queue import Outcome
from ravi_console.core import wakeups
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.urls import ID_PATTERN


class FromADaemon(Schema):
    daemon: Annotated[
        str, Field(pattern=f"^{ID_PATTERN}$", max_length=64, description="New each time the daemon starts")
    ]


class Poll(FromADaemon):
    kinds: Annotated[list[str], Field(max_length=20, description="The kinds that the daemon can do")]
    # Under the 30 seconds after which many proxies give up.
    wait: Annotated[float, Field(ge=0, le=25, description="Seconds to hold an empty answer")] = 0


class Offered(Schema):
    id: str
    kind: str


class Offer(Schema):
    work: list[Offered]


class WorkStarted(Schema):
    payload: dict[str, Any]


class PollView(MachineEndpoint):
    @extend_schema(
        summary="Wait for work",
        description="An empty answer is held until there may be work. Poll again when it comes.",
        request=Poll,
        responses=replies(Offer),
    )
    def post(self, request: Request) -> Response:
        machine, poll = self.login.machine, parse(Poll, json_body(request))
        health.mark_online(machine, health.POLLING)
        work = queue.offer(machine, poll.daemon, poll.kinds)
        if not work and poll.wait:
            request.META[wakeups.HOLD] = (machine.pk, poll.wait)
        return Response({"work": work})


class StartView(MachineEndpoint):
    @extend_schema(summary="Take work. Safe to repeat", request=FromADaemon, responses=replies(WorkStarted))
    def post(self, request: Request, work_id: str) -> Response:
        machine, body = self.login.machine, parse(FromADaemon, json_body(request))
        return Response({"payload": queue.start(machine, body.daemon, work_id)})


class FinishView(MachineEndpoint):
    @extend_schema(summary="Say how work ended. Safe to repeat", request=Outcome, responses=replies(dict))
    def post(self, request: Request, work_id: str) -> Response:
        queue.finish(self.login.machine, work_id, parse(Outcome, json_body(request)))
        return Response({})
