"""REST adapters to the executor: our `/api/tools/<id>`, and the upstream client's `/cli/exec`."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

from django.http import HttpResponse
from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from pydantic import Field, create_model
from pydantic_core import to_json
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.turns.authentication import MachineEndpoint
from agents_directory.turns.context_header import ContextInvalid
from agents_directory.turns.kinds import Audience, Speaker
from agents_directory.turns.turn import Turn
from approvals.api import ApprovableEndpoint
from approvals.models import Approval
from connectors.access.errors import ManagerMustApprove
from connectors.execution import executor
from connectors.execution.actions import Call
from connectors.policy.accounts import Mode
from connectors.tools.base import Tool
from connectors.tools.registry import TOOLS
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import PayloadInvalid

_HEADERS = [
    OpenApiParameter(name, str, OpenApiParameter.HEADER, description=description)
    for name, description in {
        "X-Ravi-Exec-Context": "Who is asking, as base64url JSON. Without it, the operator's terminal.",
        "X-Ravi-Approval": "The approval to use. Without it, the action's own is found.",
        "Idempotency-Key": "A write with a key that was used before gives the first outcome again.",
    }.items()
]


class Exec(Schema):
    capability: str
    parameters: dict[str, Any] | None = None


class Executed(Schema):
    result: dict[str, Any]
    capability: str
    refreshed: bool
    account: Annotated[str | None, Field(description="Its address, if the person has several")] = None


class AccountChoice(Schema):
    connector: str = ""
    shared: bool = False


class _ToolCallEndpoint(ApprovableEndpoint):
    """An endpoint that passes a tool call to the executor, with its approval and Idempotency-Key headers."""

    def run(self, turn: Turn, tool_id: str, parameters: Any, **choice: Any) -> HttpResponse:
        key = self.request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip()
        if len(key) > 255:
            raise PayloadInvalid("An Idempotency-Key has at most 255 characters.")
        call = Call(turn, tool_id, parameters, approval_id=self.approval_id, idempotency_key=key, **choice)
        # An answer holds only JSON values and can be large, so it is written by pydantic, which is faster than DRF.
        return HttpResponse(to_json(executor.execute(call)), content_type="application/json", charset="utf-8")


class ExecView(_ToolCallEndpoint):
    @extend_schema(
        summary="Run a tool on a connection",
        request=Exec,
        parameters=_HEADERS,
        responses=replies(Executed, link=True),
    )
    def post(self, request: Request, connection_id: str) -> HttpResponse:
        body = parse(Exec, json_body(request))
        return self.run(
            self.turn,
            body.capability,
            body.parameters or {},
            connection=connection_id,
            stated_mode=Mode.OWNER,
        )


class AgentExec(Exec):
    provider: Literal["google"]
    mode: Literal[Mode.PERSON_ASKING, Mode.SHARED]


class AgentExecView(_ToolCallEndpoint):
    @extend_schema(
        summary="Run a tool on the account of the person asking, or the shared one",
        request=AgentExec,
        parameters=_HEADERS,
        responses=replies(Executed, link=True),
    )
    def post(self, request: Request) -> HttpResponse:
        turn, body = self.turn, parse(AgentExec, json_body(request))
        if not turn.agent:
            raise ContextInvalid("X-Ravi-Exec-Context needs agentId here.")
        if not turn.opened and turn.speaker == Speaker.ROUTINE and turn.audience == Audience.OPERATORS_CHAT:
            # The upstream client uses this route for a routine only when the chat and the account are not the
            # operator's own, so treat the chat as someone else's.
            turn = replace(turn, audience=Audience.PRIVATE_CHAT)
        try:
            return self.run(
                turn,
                body.capability,
                body.parameters or {},
                stated_mode=body.mode,
                shared=body.mode == Mode.SHARED,
            )
        except ManagerMustApprove as error:
            if not turn.opened:
                # The upstream protocol includes the link, and trusts the machine to keep it out of the chat.
                error.details["approvalUrl"] = Approval(pk=error.details["approvalId"]).url
            raise


class ToolView(_ToolCallEndpoint):
    """The base of each tool's view at `/api/tools/<id>`."""

    tool_id: ClassVar[str]

    def post(self, request: Request) -> HttpResponse:
        choice = parse(AccountChoice, request.query_params.dict())
        return self.run(
            self.turn, self.tool_id, json_body(request), connection=choice.connector, shared=choice.shared
        )


class ResumeView(MachineEndpoint):
    @extend_schema(
        summary="Run the action that was approved",
        description="If it is not a tool's, the answer is the call to `repeat`.",
        request=None,
        responses=replies(dict),
    )
    def post(self, request: Request, approval_id: str) -> Response:
        repeat = executor.api_call_to_repeat(self.turn, approval_id)
        return Response({"repeat": repeat} if repeat else executor.resume(self.turn, approval_id))


def _route(tool: Tool) -> URLPattern:
    """Build a tool's own route, with its OpenAPI description."""
    name = tool.id.title().replace(".", "")
    schema = extend_schema(
        operation_id=tool.id,
        summary=tool.title,
        description=tool.description,
        request=tool.parameters,
        parameters=[
            OpenApiParameter("connector", str, description="A connection's id or address."),
            OpenApiParameter(
                "shared", bool, description="Use the shared account for the operator's own request."
            ),
            *_HEADERS,
        ],
        responses=replies(create_model(f"{name}Answer", __base__=Executed, result=(tool.result, ...))),
    )
    view: type[ToolView] = extend_schema_view(post=schema)(
        type(f"{name}View", (ToolView,), {"tool_id": tool.id})
    )
    return path(f"api/tools/{tool.id}", view.as_view())


routes = [_route(tool) for tool in TOOLS.values()]
