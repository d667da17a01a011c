"""Asking another machine's agent. It is here because it may need approval: a question can carry mail out."""

from typing import Annotated

from django.db import transaction
from drf_spectacular.utils import extend_schema
from pydantic import StringConstraints
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents import directory
from agents_directory.agents.models import LocalId
from agents_directory.requests import api, lifecycle
from approvals import lasting_changes
from approvals.api import ChangingEndpoint
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import NotFound


class Target(Schema):
    installation_id: LocalId
    agent_id: LocalId


class Asking(Schema):
    id: LocalId


class Question(Schema):
    to: Target
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8000)]
    agent: Asking | None = None


class RequestsView(api.RequestsView, ChangingEndpoint):
    @extend_schema(
        summary="Ask an agent of another machine", request=Question, responses=replies(dict) | {201: dict}
    )
    def post(self, request: Request) -> Response:
        machine, turn, question = self.own_machine, self.turn, parse(Question, json_body(request))
        seen = directory.visible_to(turn.membership, machine).select_related(
            "machine__membership__user", "project"
        )
        listing = directory.called(
            seen.filter(machine=question.to.installation_id), question.to.agent_id
        ).first()
        if not listing:
            raise NotFound("The directory has no such agent that you can ask.")
        target = f"{listing.local_id} on {listing.machine.name}"
        facts = {"Agent": target, "Run by": listing.machine.membership.user.email}
        change = lasting_changes.Change(
            "agent.ask", "Ask another machine's agent", listing.pk, target, facts, question.message
        )
        with transaction.atomic():
            lifecycle.require_askable(machine, listing)
            # A login is not asked: the upstream client knows no approvals here, and could send it any other way.
            if not (refusal := lasting_changes.refusal(self.asked, change) if turn.opened else None):
                agent_id = turn.agent.local_id if turn.agent else question.agent.id if question.agent else ""
                made = lifecycle.create(
                    turn, listing, question.message, agent_id, typed_as=question.to.agent_id
                )
                return self.one(made, 201)
        raise refusal
