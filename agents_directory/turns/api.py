"""From a request's bearer token to its Turn."""

from dataclasses import replace
from functools import cached_property
from typing import Any, cast

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from agents_directory.machines import logins
from agents_directory.machines.errors import AuthRequired
from agents_directory.machines.models import Login
from agents_directory.turns.context_header import turn_from
from agents_directory.turns.turn import Turn
from ravi_console.core import rates
from ravi_console.core.api import Endpoint


def bearer_in(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def bearer_token(request: Request) -> str:
    return bearer_in(request.META.get("HTTP_AUTHORIZATION", ""))


def machine_login(token: str) -> Login:
    if not token:
        raise AuthRequired
    login = logins.authenticate(token)
    rates.limit(login.pk, settings.RATE_LIMIT_PER_MINUTE, what="calls with this login")
    return login


class MachineAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Login]:
        # No user: a token must never pass for a person who is signed in.
        return None, machine_login(bearer_token(request))


class _BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = MachineAuthentication
    name = "machineLogin"

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": "The access token from `ravi login`."}


class MachineEndpoint(Endpoint):
    authentication_classes = [MachineAuthentication]

    @property
    def login(self) -> Login:
        return cast(Login, self.request.auth)

    @cached_property
    def turn(self) -> Turn:
        headers = self.request.META
        turn = turn_from(self.login.machine, headers.get("HTTP_X_RAVI_EXEC_CONTEXT"))
        # The upstream client's way to say, on Console routes, that someone else wrote the turn.
        if contact := headers.get("HTTP_X_RAVI_ACTOR_CONTACT"):
            return replace(turn, speaker="contact", conversation="dm", contact_id=contact, speaker_user_id="")
        return turn
