"""A member's connections, over the API."""

from typing import Annotated, Any, Literal

from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import ConfigDict, Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents.mentions import mentioned
from agents_directory.agents.models import LocalId
from agents_directory.turns.authentication import MachineEndpoint
from approvals.api import ApprovableEndpoint
from connectors.access import gates, rules
from connectors.access.layers import Layers
from connectors.accounts import connect_flow, connections, defaults
from connectors.errors import ConnectionNotFound
from connectors.models import AccessMode, Connection, ConnectRequest, Status, named
from connectors.tools.registry import TOOLS
from organizations.models import Membership
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import absolute
from ravi_console.core.text import Label, iso


class Start(Schema):
    provider: Literal["google"]
    access_mode: AccessMode | None = None
    reconnect_connection_id: Label | None = None
    display_name: Label | None = None


class Started(Schema):
    connect_url: str
    pending_grant_id: str
    expires_at: str


class AccountInUse(Schema):
    account: Annotated[str | None, Field(description="Null while agents are told to reconnect")]
    message: Annotated[str, Field(description="Which account agents use, and how to choose another")]


class Revoked(Schema):
    revoked: bool
    in_use: Annotated[AccountInUse | None, Field(description="If the person has other accounts")] = None


class ConnectStatus(Schema):
    status: Literal["pending", "consumed", "expired", "rejected"]
    provider: str
    connector_id: str | None
    expires_at: str
    message: str
    in_use: Annotated[AccountInUse | None, Field(description="If the person now has several accounts")] = None


class ConnectionRow(Schema):
    id: str
    project_id: str
    provider: str
    display_name: str
    status: str
    requires_reauth: bool
    scopes: list[str]
    created_at: str
    external_account_login: str
    is_default: bool
    access_mode: str
    scope_kind: str


class ConnectionList(Schema):
    connections: list[ConnectionRow]


class ConnectionDetails(ConnectionRow):
    capabilities: list[str]
    granted_at: str
    last_reauth_at: str | None
    last_used_at: str | None
    revoked_at: str | None


class OneConnection(Schema):
    connection: ConnectionDetails


Names = Annotated[list[Annotated[str, Field(min_length=1, max_length=100_000)]], Field(max_length=1000)]


class Restrict(Schema):
    # A misspelled limit must not look as if it had been applied.
    model_config = ConfigDict(extra="forbid")

    agent: LocalId | None = None
    only_labels: Names = []
    block_labels: Names = []
    only_to: Names = []


class Restricted(Schema):
    connector_id: str
    agent: str | None
    changed: bool
    summary: list[str]
    warnings: list[str]


def _row(connection: Connection) -> dict[str, Any]:
    return {
        "id": connection.pk,
        "projectId": "",
        "provider": "google",
        "displayName": connection.display_name or connection.email,
        "status": connection.status,
        "requiresReauth": connection.status == Status.DEGRADED,
        "scopes": connection.scopes,
        "createdAt": iso(connection.created_at),
        "externalAccountLogin": connection.email,
        "isDefault": connection.is_default and not connection.revoked_at,
        "accessMode": connection.access_mode,
        "scopeKind": "user",
    }


def _in_use(member: Membership, changed: Connection) -> dict[str, Any]:
    """The `inUse` field of a reply after an account was connected or disconnected. Empty if there is no other."""
    has_others = any(other != changed for other in Connection.objects.in_order_of_choice(member))
    if not (has_others and (found := defaults.in_use(member))):
        return {}
    return {"inUse": {"account": found.connection and found.connection.email, "message": found.notice}}


class _OperatorEndpoint(MachineEndpoint):
    """An endpoint for the operator's own private turns."""

    @property
    def member(self) -> Membership:
        return gates.require_operators_own_turn(self.turn)

    def connection(self, wanted: str) -> Connection:
        """Find one of the operator's connections by id or address, even a disconnected one."""
        if found := named(list(self.member.connections.filter(is_shared=False)), wanted):
            return found
        raise ConnectionNotFound


class StartView(_OperatorEndpoint):
    @extend_schema(summary="Start connecting a Google account", request=Start, responses=replies(Started))
    def post(self, request: Request) -> Response:
        member, body = self.member, parse(Start, json_body(request))
        started, token = connect_flow.start(
            member,
            access_mode=body.access_mode,
            reconnect=body.reconnect_connection_id or "",
            display_name=body.display_name or "",
        )
        link = absolute(reverse("connect_link", args=[token]))
        return Response(
            {"connectUrl": link, "pendingGrantId": started.pk, "expiresAt": iso(started.expires_at)}
        )


class StatusView(_OperatorEndpoint):
    @extend_schema(summary="How connecting went", responses=replies(ConnectStatus, link=True))
    def get(self, request: Request, request_id: str) -> Response:
        found = ConnectRequest.objects.filter(pk=request_id, membership=self.member).first()
        if not found:
            raise NotFound
        return Response(
            {
                "status": found.status,
                "provider": "google",
                "connectorId": found.connection_id,
                "expiresAt": iso(found.expires_at),
                "message": connect_flow.unticked(found.connection) if found.connection else found.message,
                **(_in_use(self.member, found.connection) if found.connection else {}),
            }
        )


class ListView(_OperatorEndpoint):
    @extend_schema(
        summary="List connections",
        parameters=[OpenApiParameter("provider")],
        responses=replies(ConnectionList, link=True),
    )
    def get(self, request: Request) -> Response:
        found = Connection.objects.live(self.member)
        wanted = (request.query_params.get("provider") or "google").lower() == "google"
        return Response({"connections": [_row(connection) for connection in found if wanted]})


class ShowView(_OperatorEndpoint):
    @extend_schema(summary="Show a connection", responses=replies(OneConnection, link=True))
    def get(self, request: Request, wanted: str) -> Response:
        connection = self.connection(wanted)
        layers = Layers.of(connection, self.turn.agent)
        usable = [tool.id for tool in TOOLS.values() if gates.can_use(layers, tool)]
        details = {
            "capabilities": [] if connection.revoked_at else usable,
            "grantedAt": iso(connection.created_at),
            "lastReauthAt": iso(connection.last_reauth_at),
            "lastUsedAt": iso(connection.last_used_at),
            "revokedAt": iso(connection.revoked_at),
        }
        return Response({"connection": _row(connection) | details})


class RevokeView(_OperatorEndpoint, ApprovableEndpoint):
    @extend_schema(summary="Disconnect an account", request=None, responses=replies(Revoked, link=True))
    def post(self, request: Request, wanted: str) -> Response:
        connection = self.connection(wanted)
        # The upstream client cannot ask here, and whoever has the machine's login could claim a new turn.
        if self.turn.opened:
            connections.require_approval_to_disconnect(self.api_call, connection)
        connections.revoke(connection, actor=str(self.turn))
        return Response({"revoked": True, **_in_use(self.member, connection)})


class RestrictView(_OperatorEndpoint):
    @extend_schema(
        summary="Narrow label and recipient rules", request=Restrict, responses=replies(Restricted)
    )
    def post(self, request: Request, wanted: str) -> Response:
        connection, body = gates.operators_connection(self.turn, wanted), parse(Restrict, json_body(request))
        report = rules.restrict(
            Layers.of(connection, self.turn.agent),
            mentioned(self.machine, body.agent) if body.agent else None,
            only=body.only_labels,
            block=body.block_labels,
            only_to=body.only_to,
            turn=self.turn,
        )
        return Response({"connectorId": connection.pk, "agent": body.agent, **vars(report)})
