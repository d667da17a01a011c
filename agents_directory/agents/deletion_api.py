"""Deleting one of a machine's agents, and saying beforehand what goes with it."""

from typing import Annotated

from django.db.models import Q
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents.models import Agent, Listing, LocalId
from agents_directory.turns.api import MachineEndpoint
from approvals.models import pending
from connectors.access import modes
from connectors.models import Share
from connectors.policy.accounts import MODE_TITLES, Mode
from crons import jobs, versions
from crons.fields import schedule_of
from library.models import Pin
from ravi_console.core.api import Schema, parse, replies


class _Named(Schema):
    agent: LocalId


class AgentJob(Schema):
    id: str
    kind: str
    name: str
    when: str
    runs_as: str


class GoesWithAgent(Schema):
    jobs: Annotated[list[AgentJob], Field(description="Everyone's cron jobs, and the heartbeat")] = []
    kept_versions: Annotated[int, Field(description="Changed jobs that could still be put back")] = 0
    mode: str = MODE_TITLES[Mode.OWNER]
    consents: int = 0
    shared_accounts: int = 0
    pins: int = 0
    waiting_approvals: int = 0
    listed: bool = False


def _goes_with(agent: Agent) -> GoesWithAgent:
    assert agent.machine
    return GoesWithAgent.model_construct(
        jobs=[
            AgentJob.model_construct(
                id=job.pk, kind=job.kind, name=job.name, when=str(schedule_of(job)), runs_as=job.runs_as
            )
            for job in jobs.of_machine(agent.machine).filter(agent=agent).defer("text")
        ],
        kept_versions=versions.of_agent(agent).count(),
        mode=MODE_TITLES[modes.mode_of(agent)],
        consents=agent.consents.count(),
        shared_accounts=Share.objects.filter(agent=agent).count(),
        pins=Pin.objects.filter(agent=agent).count(),
        waiting_approvals=pending().filter(Q(agent_id=agent.pk) | Q(target_id=agent.pk)).count(),
        listed=Listing.objects.filter(agent=agent).exists(),
    )


class AgentView(MachineEndpoint):
    def _find(self, local_id: str) -> Agent | None:
        modes.require_operator(self.turn)
        return self.login.machine.agents.filter(local_id=parse(_Named, {"agent": local_id}).agent).first()

    @extend_schema(summary="What deleting an agent would delete", responses=replies(GoesWithAgent))
    def get(self, request: Request, agent: str) -> Response:
        found = self._find(agent)
        return Response((_goes_with(found) if found else GoesWithAgent()).model_dump(by_alias=True))

    @extend_schema(
        summary="Delete an agent, with its cron jobs, heartbeat, mode, consents, shares and pins",
        responses=replies(dict),
    )
    def delete(self, request: Request, agent: str) -> Response:
        if found := self._find(agent):
            with jobs.editing(self.machine):
                versions.note_agent_deleted(found)
                modes.delete_agent(found, actor=str(self.turn))
        return Response({"deleted": bool(found)})
