"""The API for agents: searching the directory of listed agents, and deleting one of the machine's own."""

from typing import Annotated

from django.db.models import Q
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents import directory
from agents_directory.agents.models import Agent, Listing, LocalId
from agents_directory.machines.models import Machine
from agents_directory.turns import reads
from agents_directory.turns.authentication import MachineEndpoint
from agents_directory.turns.kinds import Source
from approvals.models import pending
from connectors.access import modes
from connectors.models import Share
from connectors.policy.accounts import MODE_TITLES, Mode
from crons import jobs, safeguards, versions
from library.models import Pin
from ravi_console.core.api import Schema, parse, replies
from ravi_console.core.errors import ConsoleError
from ravi_console.core.text import Label


class ExternalDenied(ConsoleError):
    code = "LIBRARY_REQUEST_EXTERNAL_DENIED"
    status = 403
    exit_code = 3
    message = "Only the operator's own private turns can reach other machines' agents."
    hint = "Do not try it again in this conversation."


class Query(Schema):
    q: Label = ""
    project: Label = ""
    ids_only: Annotated[
        bool, Field(description="Only agents whose id is `q`, without what others wrote of them")
    ] = False
    full: Annotated[
        bool,
        Field(description="For a turn token: also what others wrote of the agents, which counts as a read"),
    ] = False
    machine: Annotated[
        Label, Field(description="A machine's name that the caller knows, which is then shown however long")
    ] = ""
    limit: Annotated[int, Field(ge=1, le=500)] = 500
    offset: Annotated[int, Field(ge=0, le=1_000_000)] = 0


class OperatorEndpoint(MachineEndpoint):
    @property
    def own_machine(self) -> Machine:
        """The calling machine.

        Raises ExternalDenied unless this is the operator's own private turn. An agent that serves someone else must
        not carry that conversation to other machines.
        """
        if not self.turn.is_operators_own:
            raise ExternalDenied
        return self.machine


class DirectoryView(OperatorEndpoint):
    @extend_schema(
        summary="Find agents",
        description="Agents whose id is exactly `q` come first, all of them, whatever the limit.",
        parameters=[
            OpenApiParameter(str(field.alias), description=field.description or "")
            for field in Query.model_fields.values()
        ],
        responses=replies(dict),
    )
    def get(self, request: Request) -> Response:
        # A call with the machine's login (the upstream client) reads as the operator, whoever wrote the turn.
        machine = self.own_machine if self.turn.opened else self.machine
        member, query = self.turn.membership, parse(Query, request.query_params.dict())
        rows = directory.visible_to(member, machine)
        if query.project:
            rows = rows.filter(project=directory.project_named(member, query.project))
        named = directory.has_id_or_alias(query.q)
        exact = directory.serialize_listings(rows.filter(named), machine) if query.q else []
        page, total = exact[query.offset :], len(exact)
        if not query.ids_only:
            rest = directory.search(rows, query.q).exclude(named) if query.q else rows
            start, end = (max(0, edge - len(exact)) for edge in (query.offset, query.offset + query.limit))
            page, total = page + directory.serialize_listings(rest[start:end], machine), total + rest.count()
        # Text that others wrote counts as a read, after which writes need approval. So an agent with a turn
        # token gets that text only when it asks for it.
        full = not query.ids_only and (query.full or not self.turn.opened)
        if not full:
            page = [directory.entry_without_free_text(entry, query.machine, query.q) for entry in page]
        elif self.turn.agent and not all(entry["self"] for entry in page):
            reads.note_read(self.turn, Source.DIRECTORY)  # Any member can write a description.
        can = {"ask": self.turn.is_operators_own}
        return Response({"agents": page, "total": total, "full": full, "can": can})


class _AgentPath(Schema):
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


def _deleted_with(agent: Agent) -> GoesWithAgent:
    """Return a summary of everything that deleting this agent would delete or end."""
    assert agent.machine
    return GoesWithAgent.model_construct(
        jobs=[
            AgentJob.model_construct(
                id=job.pk, kind=job.kind, name=job.name, when=str(job.schedule), runs_as=job.runs_as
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
        """Return the machine's agent with this id, or None. Only the operator may ask, with the machine's login."""
        modes.require_operator_in_private(self.turn)
        return self.login.machine.agents.filter(local_id=parse(_AgentPath, {"agent": local_id}).agent).first()

    @extend_schema(summary="What deleting an agent would delete", responses=replies(GoesWithAgent))
    def get(self, request: Request, agent: str) -> Response:
        found = self._find(agent)
        return Response((_deleted_with(found) if found else GoesWithAgent()).model_dump(by_alias=True))

    @extend_schema(
        summary="Delete an agent, with its cron jobs, heartbeat, mode, consents, shares and pins",
        responses=replies(dict),
    )
    def delete(self, request: Request, agent: str) -> Response:
        if found := self._find(agent):
            with safeguards.lock_machine_jobs(self.machine):
                versions.note_agent_deleted(found)
                modes.delete_agent(found, actor=str(self.turn))
        return Response({"deleted": bool(found)})
