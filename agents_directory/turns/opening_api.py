"""How a machine opens, watches and closes turns. A turn's own token can do none of it."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.chats import link_requests
from agents_directory.turns import tokens
from agents_directory.turns.api import MachineEndpoint
from agents_directory.turns.models import OpenTurn
from ravi_console.core.api import Shape, json_body, parse, replies
from ravi_console.core.clock import iso
from ravi_console.core.errors import NotFound


class Opened(Shape):
    id: str
    token: str
    expires_at: str


class PrivateMessage(Shape):
    id: str
    contact_id: str
    text: str


class TurnState(Shape):
    private_messages: list[PrivateMessage]


class OpenView(MachineEndpoint):
    @extend_schema(summary="Open a turn", request=tokens.TurnFacts, responses=replies(Opened))
    def post(self, request: Request) -> Response:
        opened, token = tokens.open_turn(self.login, parse(tokens.TurnFacts, json_body(request)))
        return Response({"id": opened.pk, "token": token, "expiresAt": iso(opened.expires_at)})


class TurnView(MachineEndpoint):
    def _rows(self, turn_id: str) -> QuerySet[OpenTurn]:
        return OpenTurn.objects.filter(pk=turn_id, login=self.login)

    def _state(self, turn_id: str) -> Response:
        return Response({"privateMessages": link_requests.to_deliver(self.login.machine, turn_id)})

    @extend_schema(
        summary="What the machine must deliver in private for a turn", responses=replies(TurnState)
    )
    def get(self, request: Request, turn_id: str) -> Response:
        if not self._rows(turn_id).exists():
            raise NotFound
        return self._state(turn_id)

    @extend_schema(summary="Close a turn, which ends its token. Safe to repeat", responses=replies(TurnState))
    def delete(self, request: Request, turn_id: str) -> Response:
        self._rows(turn_id).delete()
        return self._state(turn_id)
