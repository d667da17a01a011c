"""Finding the agents of other machines."""

from typing import Annotated, Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents import directory
from agents_directory.machines.models import Machine
from agents_directory.turns import reads
from agents_directory.turns.api import MachineEndpoint
from agents_directory.turns.kinds import Source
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


def installation(machine: Machine) -> dict[str, Any]:
    return {"id": machine.pk, "name": machine.name}


class OperatorsEndpoint(MachineEndpoint):
    @property
    def own_machine(self) -> Machine:
        """An agent that serves someone else does not carry that conversation to other machines."""
        if not self.turn.is_operators_own:
            raise ExternalDenied
        return self.machine


class DirectoryView(OperatorsEndpoint):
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
        # The upstream client's reads are the operator's, whoever wrote the turn.
        machine = self.own_machine if self.turn.opened else self.machine
        member, query = self.turn.membership, parse(Query, request.query_params.dict())
        rows = directory.visible_to(member, machine)
        if query.project:
            rows = rows.filter(project=directory.project_named(member, query.project))
        named = directory.called(rows, query.q)
        exact = directory.entries(named, machine) if query.q else []
        page, total = exact[query.offset :], len(exact)
        if not query.ids_only:
            rest = directory.search(rows, query.q).exclude(pk__in=named.values("pk")) if query.q else rows
            start, end = (max(0, edge - len(exact)) for edge in (query.offset, query.offset + query.limit))
            page, total = page + directory.entries(rest[start:end], machine), total + rest.count()
        # An agent that holds a turn token is spared the free text, and so the approvals, until it asks for it.
        full = not query.ids_only and (query.full or not self.turn.opened)
        if not full:
            page = [directory.entry_without_free_text(entry, query.machine, query.q) for entry in page]
        elif self.turn.agent and not all(entry["self"] for entry in page):
            reads.note_read(self.turn, Source.DIRECTORY)  # Any member can write a description.
        can = {"ask": self.turn.is_operators_own}
        return Response({"agents": page, "total": total, "full": full, "can": can})
