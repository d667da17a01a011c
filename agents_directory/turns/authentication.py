"""Authenticating an API request: from its bearer token to a machine's login or a turn."""

from typing import Any

from django.conf import settings
from django.utils.functional import cached_property
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from agents_directory.machines import logins
from agents_directory.machines.errors import AuthRequired
from agents_directory.machines.models import Login, Machine
from agents_directory.turns import tokens
from agents_directory.turns.context_header import turn_from
from agents_directory.turns.turn import Turn
from ravi_console.core import rates
from ravi_console.core.api import Endpoint
from ravi_console.core.errors import AccessDenied


def bearer_in(authorization: str) -> str:
    """Return the token in an Authorization header, or "" if it is not a bearer token."""
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def bearer_token(request: Request) -> str:
    return bearer_in(request.META.get("HTTP_AUTHORIZATION", ""))


def machine_login(token: str) -> Login:
    """Return the login that this access token belongs to, and count the call against its rate limit."""
    if not token:
        raise AuthRequired
    login = logins.authenticate(token)
    rates.limit(login.pk, settings.RATE_LIMIT_PER_MINUTE, what="calls with this login")
    return login


def turn_with_token(token: str) -> Turn:
    """Return the turn that this turn token belongs to, and count the call against its rate limit."""
    turn = tokens.turn_of(token)
    assert turn.machine
    logins.require_active(turn.machine)
    rates.limit(turn.key, settings.RATE_LIMIT_PER_MINUTE, what="calls in this turn")
    return turn


class NotForATurn(AccessDenied):
    message = "A turn's token cannot do that. It needs the machine's own login."


class MachineAuthentication(BaseAuthentication):
    """Accepts a machine's access token or a turn token, and makes the `Login` or `Turn` the request's `auth`."""

    def authenticate(self, request: Request) -> tuple[None, Login | Turn]:
        token = bearer_token(request)
        # Leave `request.user` empty, so that a token is never mistaken for a signed-in person.
        return None, turn_with_token(token) if token.startswith(tokens.PREFIX) else machine_login(token)


class _BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    """Describes `MachineAuthentication` in the OpenAPI document."""

    target_class = MachineAuthentication
    name = "machineLogin"

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {
            "type": "http",
            "scheme": "bearer",
            "description": "The access token from `ravi login`, or a turn token.",
        }


class MachineEndpoint(Endpoint):
    """The base of API views that a machine calls, with its own login or with a turn token."""

    authentication_classes = [MachineAuthentication]

    @property
    def login(self) -> Login:
        """The caller's login. It raises for a turn token, so a view that uses it is closed to agents in a turn."""
        if isinstance(self.request.auth, Login):
            return self.request.auth
        raise NotForATurn

    @cached_property
    def turn(self) -> Turn:
        """Who is asking: the turn token's turn, or else what the machine states in its context header."""
        if isinstance(self.request.auth, Turn):
            return self.request.auth
        headers = self.request.META
        actor_contact = headers.get("HTTP_X_RAVI_ACTOR_CONTACT", "")
        return turn_from(
            self.login.machine, headers.get("HTTP_X_RAVI_EXEC_CONTEXT"), actor_contact=actor_contact
        )

    @property
    def machine(self) -> Machine:
        assert self.turn.machine, "only an MCP grant has none"
        return self.turn.machine
