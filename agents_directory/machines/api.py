"""The API by which a machine logs in and out and learns whose it is, in the upstream client's format."""

from typing import Annotated, Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.machines import device_codes, install_codes, logins
from agents_directory.machines.logins import MachineDetails
from agents_directory.turns.authentication import MachineEndpoint, bearer_token
from ravi_console.core import rates
from ravi_console.core.api import Endpoint, Schema, json_body, parse, replies
from ravi_console.core.pages import absolute

POLL_SECONDS = 2
Secret = Annotated[str, Field(min_length=1, max_length=512)]


class Exchange(Schema):
    device_code: Secret
    installation: MachineDetails = MachineDetails()


class Install(Schema):
    install_code: Secret
    installation: MachineDetails = MachineDetails()


class Refresh(Schema):
    refresh_token: Secret


class Logout(Schema):
    refresh_token: str | None = None


class Identity(Schema):
    user: dict[str, str]
    organization: dict[str, str]
    local_installation: dict[str, str]
    installation: dict[str, str]
    scopes: list[str]
    access_token_expires_at: str
    refresh_token_expires_at: str
    own_accounts: Annotated[bool, Field(description="Whether it may use its operator's accounts")]


class Tokens(Identity):
    access_token: str
    refresh_token: str
    awaits_admin: Annotated[str | None, Field(description="Why the tokens do not work yet")] = None


class ConfigView(Endpoint):
    @extend_schema(summary="How to log in", responses=replies(dict))
    def get(self, request: Request) -> Response:
        endpoints = {"deviceAuthorization": absolute(reverse("device_code")), "token": None}
        config: dict[str, Any] = {"configured": True, "clientId": "ravi-cli", "mode": "console_device"}
        return Response({**config, "scopes": [], "endpoints": endpoints})


class DeviceCodeView(Endpoint):
    @extend_schema(
        summary="Start a login",
        request={"application/x-www-form-urlencoded": MachineDetails},
        responses=replies(dict),
    )
    def post(self, request: Request) -> Response:
        address = request.META.get("REMOTE_ADDR", "")
        rates.limit_address(request, "logins started", 120)
        details = parse(MachineDetails, request._request.POST.dict())
        secret, code = device_codes.begin(details, address=address)
        page = absolute(reverse("authorize_machine"))
        return Response(
            {
                "device_code": secret,
                "user_code": code.user_code,
                "verification_uri": page,
                "verification_uri_complete": f"{page}?user_code={code.user_code}",
                "expires_in": device_codes.LIFETIME.seconds,
                "interval": POLL_SECONDS,
            }
        )


class ExchangeView(Endpoint):
    @extend_schema(summary="Collect an approved login", request=Exchange, responses=replies(Tokens))
    def post(self, request: Request) -> Response:
        body = parse(Exchange, json_body(request))
        return Response(device_codes.exchange(body.device_code, body.installation))


class InstallView(Endpoint):
    @extend_schema(summary="Log in with an install code", request=Install, responses=replies(Tokens))
    def post(self, request: Request) -> Response:
        rates.limit_address(request, "install codes tried", 60)
        body = parse(Install, json_body(request))
        return Response(install_codes.redeem(body.install_code, body.installation))


class RefreshView(Endpoint):
    @extend_schema(summary="Rotate both tokens", request=Refresh, responses=replies(Tokens))
    def post(self, request: Request) -> Response:
        return Response(logins.refresh(parse(Refresh, json_body(request)).refresh_token))


class LogoutView(Endpoint):
    @extend_schema(summary="End a login", request=Logout, responses=replies(dict))
    def post(self, request: Request) -> Response:
        body = parse(Logout, json_body(request))
        logins.log_out(access_token=bearer_token(request), refresh_token=body.refresh_token or "")
        return Response({"revoked": True})


class MeView(MachineEndpoint):
    @extend_schema(summary="Whose login this is", responses=replies(Identity))
    def get(self, request: Request) -> Response:
        return Response(logins.describe(self.login))
