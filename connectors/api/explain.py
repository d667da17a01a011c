"""The API behind `ravi connectors explain`."""

from typing import Annotated

from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents.models import Agent, LocalId
from agents_directory.turns.authentication import MachineEndpoint
from connectors.access import explanations, gates, modes
from connectors.tools import registry
from ravi_console.core.api import Schema, parse, replies
from ravi_console.core.text import Label


class WhatIf(Schema):
    tool: Label
    agent: LocalId | None = None
    speaker: Annotated[str, Field(pattern=f"^({'|'.join(explanations.SPEAKERS)})$")] = "me"
    connector: Label = ""
    after_read: bool = False


class ExplainView(MachineEndpoint):
    @extend_schema(
        summary="What would happen for an agent, a speaker and a tool",
        parameters=[OpenApiParameter(str(field.alias)) for field in WhatIf.model_fields.values()],
        responses=replies(dict),
    )
    def get(self, request: Request) -> Response:
        turn, machine, asked = self.turn, self.machine, parse(WhatIf, request.query_params.dict())
        modes.require_operator_in_private(turn)
        agent = None
        if asked.agent:
            named = {"machine": machine, "local_id": asked.agent}
            agent = Agent.objects.filter(**named).first() or Agent(**named, membership=turn.membership)
        connection = gates.operators_connection(turn, asked.connector) if asked.connector else None
        tool = registry.find(asked.tool)
        found = explanations.explain(
            turn.membership, machine, agent, asked.speaker, tool, connection, after_read=asked.after_read
        )
        return Response(
            {
                "outcome": found.outcome,
                "summary": found.headline,
                "decidedBy": found.reasons[0][1],
                "reasons": [{"reason": sentence, "setting": setting} for sentence, setting in found.reasons],
                "notes": found.notes,
            }
        )
