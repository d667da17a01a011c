"""The API that reads and sets an agent's mode."""

from typing import Annotated, Any

from drf_spectacular.utils import extend_schema
from pydantic import BeforeValidator, Field, StrictBool
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents.models import LocalId
from approvals.api import ApprovableEndpoint
from connectors.access import modes
from connectors.policy.accounts import MODE_TITLES, Mode
from ravi_console.core.api import Schema, json_body, parse, replies


def _as_typed(value: Any) -> Any:
    return value.strip().lower().replace("-", "_") if isinstance(value, str) else value


class _Named(Schema):
    agent: LocalId


class SetMode(Schema):
    mode: Annotated[Mode, BeforeValidator(_as_typed)]
    execute: StrictBool = False


class ModeState(Schema):
    agent_id: str
    provider: str
    mode: Mode
    previous_mode: Mode
    changed: bool
    label: str
    affects: str
    known: Annotated[bool, Field(description="Whether the machine has ever named this agent")]


def _state(local_id: str, mode: Mode, before: Mode, *, known: bool = True) -> Response:
    words = {"label": MODE_TITLES[mode], "affects": modes.AFFECTS[mode], "known": known}
    return Response(
        {
            "agentId": local_id,
            "provider": "google",
            "mode": mode,
            "previousMode": before,
            "changed": mode != before,
            **words,
        }
    )


class ModeView(ApprovableEndpoint):
    @extend_schema(summary="An agent's mode", responses=replies(ModeState))
    def get(self, request: Request, agent: str) -> Response:
        modes.require_operator_in_private(self.turn)
        found = self.machine.agents.filter(local_id=parse(_Named, {"agent": agent}).agent).first()
        mode = modes.mode_of(found)
        return _state(agent, mode, mode, known=bool(found))

    @extend_schema(summary="Change an agent's mode", request=SetMode, responses=replies(ModeState))
    def post(self, request: Request, agent: str) -> Response:
        local_id, body = parse(_Named, {"agent": agent}).agent, parse(SetMode, json_body(request))
        before = modes.change(self.api_call, self.machine, local_id, body.mode, execute=body.execute)
        return _state(local_id, body.mode, before)
