"""The API with which a machine reports its agents and gets its pins, and with which skills are pinned."""

from django.db.models import F, Q, QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents import directory, reports
from agents_directory.agents.models import LocalId
from agents_directory.machines import health
from agents_directory.machines.models import Machine
from library import access, pins
from library.api import serializers
from library.api.base import LibraryEndpoint
from library.api.schemas import ByAgent
from library.models import Pin
from organizations.models import Membership
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.crypto import digest
from ravi_console.core.errors import AccessDenied, NotFound
from ravi_console.core.text import iso


class AgentCannotPin(AccessDenied):
    code = "LIBRARY_AGENT_CANNOT_PIN"
    exit_code = 3
    message = "Agents cannot pin or unpin skills."


class Pinning(Schema):
    agent_id: LocalId
    installation_id: LocalId | None = None
    agent: ByAgent | None = None


def _pins_response(machine: Machine) -> Response:
    """Answer with the pins that this machine should load, and a revision that changes when they do."""
    rows = pins.loaded_on(machine).select_related("agent", "item__project", "item__published_by__user")
    loaded = [
        {"agentId": pin.agent.local_id, "ref": pin.item.ref, "item": serializers.item(pin.item)}
        for pin in rows
    ]
    return Response(
        {
            "installation": directory.serialize_machine(machine),
            "revision": digest("pins", loaded)[:16],
            "pins": loaded,
        }
    )


def _serialize_pins(rows: QuerySet[Pin]) -> list[serializers.Json]:
    """Return the pins as JSON.

    It reads plain columns, because building thousands of model objects is slow.
    """
    columns = rows.values(
        "pk",
        "created_at",
        "machine_id",
        "machine__name",
        local_id=F("agent__local_id"),
        name=F("agent__listing__name"),
        project=F("agent__listing__project__slug"),
        by_name=F("pinned_by__user__name"),
        by_email=F("pinned_by__user__email"),
    )
    return [
        {
            "id": pin["pk"],
            "installation": {"id": pin["machine_id"], "name": pin["machine__name"]},
            "agent": {
                "id": pin["local_id"],
                "name": pin["name"] or None,
                "project": pin["project"],
                "reported": pin["name"] is not None,
            },
            "pinnedBy": {"name": pin["by_name"] or pin["by_email"]},
            "createdAt": iso(pin["created_at"]),
        }
        for pin in columns
    ]


class SyncView(LibraryEndpoint):
    @extend_schema(
        summary="Report the machine's listed agents, and get its pins",
        request=reports.Report,
        parameters=[
            OpenApiParameter("polls", bool, description="Its polls for work say whether it is online.")
        ],
        responses=replies(dict),
    )
    def post(self, request: Request) -> Response:
        machine = self.login.machine
        reports.replace(machine, parse(reports.Report, json_body(request)))
        if "polls" not in request.query_params:
            health.mark_online(machine, health.REPORTING)
        return _pins_response(machine)


class LoadedView(LibraryEndpoint):
    @extend_schema(summary="The machine's pins", responses=replies(dict))
    def get(self, request: Request) -> Response:
        return _pins_response(self.login.machine)


class ItemPinsView(LibraryEndpoint):
    @extend_schema(summary="Where a skill is pinned", responses=replies(dict))
    def get(self, request: Request, scope: str, slug: str) -> Response:
        machine = self.login.machine
        item = access.find(member := machine.membership, "skill", scope, slug)
        if not item.number:
            raise access.NoSuchItem
        rows = pins.seen_by(member, item, machine).order_by("created_at")
        can = {"pin": machine.is_personal and access.can_publish(member, item.project)}
        return Response({"pins": _serialize_pins(rows), "can": can})


class _Pinning(LibraryEndpoint):
    def pin_target(self) -> tuple[Membership, Machine, str]:
        """Return the member who pins, and the machine and agent id that the request names.

        A skill instructs an agent, so nobody may pin one on a colleague's own machine, which can reach that
        colleague's mailbox.
        """
        body = parse(Pinning, json_body(self.request))
        member = self.require_human(AgentCannotPin, names_agent=bool(body.agent))
        within_reach = Machine.objects.filter(
            Q(membership=member) | Q(assigned_by__isnull=False),
            membership__organization=member.organization_id,
            state=Machine.State.ACTIVE,
        )
        if not (machine := within_reach.filter(pk=body.installation_id or self.machine.pk).first()):
            raise NotFound("You can pin on your own machines, and on those that an admin set up.")
        return member, machine, body.agent_id


class PinView(_Pinning):
    @extend_schema(summary="Pin a skill to an agent", request=Pinning, responses=replies(dict) | {201: dict})
    def post(self, request: Request, scope: str, slug: str) -> Response:
        member, machine, agent_id = self.pin_target()
        pin, is_new = pins.pin(
            member, access.find(member, "skill", scope, slug), machine, agent_id, actor=str(self.turn)
        )
        [described] = _serialize_pins(Pin.objects.filter(pk=pin.pk))
        return Response({"pin": described}, 201 if is_new else 200)


class UnpinView(_Pinning):
    @extend_schema(summary="Unpin a skill", request=Pinning, responses=replies(dict))
    def post(self, request: Request, scope: str, slug: str) -> Response:
        member, machine, agent_id = self.pin_target()
        item = access.find(member, "skill", scope, slug)
        return Response({"removed": pins.unpin(member, item, machine, agent_id, actor=str(self.turn))})
