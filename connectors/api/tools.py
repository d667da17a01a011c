"""REST adapters to the executor: our `/api/tools/<id>`, and the upstream client's `/cli/exec`."""

from typing import Any, ClassVar

from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from pydantic import create_model
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.turns.api import MachineEndpoint
from connectors import executor
from connectors.actions.base import Call
from connectors.tools.base import Tool
from connectors.tools.registry import TOOLS
from ravi_console.core.api import Shape, json_body, parse, replies
from ravi_console.core.errors import PayloadInvalid

_HEADERS = [
    OpenApiParameter(name, str, OpenApiParameter.HEADER, description=description)
    for name, description in {
        "X-Ravi-Exec-Context": "Who is asking, as base64url JSON. Without it, the operator's terminal.",
        "X-Ravi-Approval": "The approval to use. Without it, the action's own is found.",
        "Idempotency-Key": "A write with a key that was used before gives the first outcome again.",
    }.items()
]


class Exec(Shape):
    capability: str
    parameters: dict[str, Any] | None = None


class Executed(Shape):
    result: dict[str, Any]
    capability: str
    refreshed: bool


class _Executing(MachineEndpoint):
    def run(self, tool_id: str, parameters: Any, connection: str) -> Response:
        approval_id = executor.checked_approval_id(self.request.META.get("HTTP_X_RAVI_APPROVAL", "").strip())
        key = self.request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip()
        if len(key) > 255:
            raise PayloadInvalid("An Idempotency-Key has at most 255 characters.")
        return Response(executor.execute(Call(self.turn, tool_id, parameters, connection, approval_id, key)))


class ExecView(_Executing):
    @extend_schema(
        summary="Run a tool on a connection",
        request=Exec,
        parameters=_HEADERS,
        responses=replies(Executed, link=True),
    )
    def post(self, request: Request, connection_id: str) -> Response:
        body = parse(Exec, json_body(request))
        return self.run(body.capability, body.parameters or {}, connection_id)


class ToolView(_Executing):
    tool_id: ClassVar[str]

    def post(self, request: Request) -> Response:
        return self.run(self.tool_id, json_body(request), request.query_params.get("connector", ""))


def _route(tool: Tool) -> URLPattern:
    name = tool.id.title().replace(".", "")
    schema = extend_schema(
        operation_id=tool.id,
        summary=tool.title,
        description=tool.description,
        request=tool.parameters,
        parameters=[
            OpenApiParameter("connector", str, description="A connection's id or address."),
            *_HEADERS,
        ],
        responses=replies(create_model(f"{name}Answer", __base__=Executed, result=(tool.result, ...))),
    )
    view: type[ToolView] = extend_schema_view(post=schema)(
        type(f"{name}View", (ToolView,), {"tool_id": tool.id})
    )
    return path(f"api/tools/{tool.id}", view.as_view())


routes = [_route(tool) for tool in TOOLS.values()]
