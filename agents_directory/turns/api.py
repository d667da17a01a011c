"""The API with which a machine opens, watches and closes turns, and lists its sessions.

All of it needs the machine's own login: an agent cannot use it with a turn token.
"""

from typing import Annotated

from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.turns import notices, sessions, tokens
from agents_directory.turns.authentication import MachineEndpoint
from agents_directory.turns.models import OpenTurn
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import NotFound
from ravi_console.core.text import iso


class Opened(Schema):
    id: str
    key: Annotated[str, Field(description="What a later turn gives as `resumes`")]
    token: str
    expires_at: str
    membership_id: Annotated[str | None, Field(description="The member whom `contact` is linked to")]
    operators_own: Annotated[
        bool, Field(description="The operator or their routine asks, and nobody else can see the answer")
    ]


class PrivateMessage(Schema):
    id: str
    contact_id: Annotated[str | None, Field(description="Null for an operator who has linked no chat")]
    for_operator: bool = False
    text: str


class TurnState(Schema):
    private_messages: list[PrivateMessage]
    refusal: Annotated[str | None, Field(description="On closing: a tool call that did not go through")]


class OpenView(MachineEndpoint):
    @extend_schema(summary="Open a turn", request=tokens.TurnFacts, responses=replies(Opened))
    def post(self, request: Request) -> Response:
        turn, token = tokens.open_turn(self.login, parse(tokens.TurnFacts, json_body(request)))
        assert turn.opened
        return Response(
            {
                "id": turn.opened.pk,
                "key": turn.key,
                "token": token,
                "expiresAt": iso(turn.opened.expires_at),
                "membershipId": turn.chat_member and turn.chat_member.pk,
                "operatorsOwn": turn.is_operators_own,
            }
        )


class TurnView(MachineEndpoint):
    def _state(self, turn_id: str, refusal: str = "") -> Response:
        return Response(
            {"privateMessages": notices.to_deliver(self.login.machine, turn_id), "refusal": refusal or None}
        )

    @extend_schema(
        summary="What the machine must deliver in private for a turn", responses=replies(TurnState)
    )
    def get(self, request: Request, turn_id: str) -> Response:
        if not OpenTurn.objects.filter(pk=turn_id, login=self.login).exists():
            raise NotFound
        return self._state(turn_id)

    @extend_schema(summary="Close a turn, which ends its token. Safe to repeat", responses=replies(TurnState))
    def delete(self, request: Request, turn_id: str) -> Response:
        return self._state(turn_id, tokens.close_turn(self.login, turn_id))


class SessionsView(MachineEndpoint):
    @extend_schema(
        summary="List every session that the machine holds",
        description="The Console keeps what was read in these, and forgets it for those that were erased.",
        request=sessions.HeldSessions,
        responses=replies(dict),
    )
    def post(self, request: Request) -> Response:
        machine, held = self.login.machine, parse(sessions.HeldSessions, json_body(request))
        sessions.reconcile(machine, held)
        return Response({"sessions": len(held.sessions)})


class OperatorChatsView(MachineEndpoint):
    @extend_schema(
        summary="The contacts that the operator has linked, the latest first", responses=replies(dict)
    )
    def get(self, request: Request) -> Response:
        machine = self.login.machine
        return Response({"contactIds": notices.contacts_of(machine, machine.membership)})
