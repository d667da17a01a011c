"""The API for chat links. A machine's login can manage any contact's link, and a turn token only its own speaker's."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.agents.models import LocalId
from agents_directory.chats import link_requests, links
from agents_directory.chats.contacts import Contact, Identities
from agents_directory.chats.models import ChatLink, LinkRequest
from agents_directory.turns.authentication import MachineEndpoint
from ravi_console.core.api import Schema, json_body, parse, replies
from ravi_console.core.errors import ConsoleError, NotFound
from ravi_console.core.text import Label, iso


class ContactRequired(ConsoleError):
    code = "CONTACT_REQUIRED"
    status = 400
    message = "This works only in a chat turn, for the person who wrote it."
    hint = "In your private chat with the agent, ask it to run: ravi link"


class OneContact(Schema):
    contact_id: LocalId


class Requester(Schema):
    display_name: Label | None = None


class NewRequest(OneContact):
    platform_identities: Identities | None = None
    requester: Requester | None = None
    expected_email: Label | None = None
    expected_phone: Label | None = None


class TurnLink(Schema):
    status: str
    linked: bool
    expires_at: str | None = None


def _versioned_response(status: int = 200, /, **fields: Any) -> Response:
    return Response({"version": 1, **fields}, status=status)


def _serialize_link(link: ChatLink | None) -> dict[str, Any] | None:
    """Return a chat link as the API's `binding` object, or None if there is no link."""
    if not link:
        return None
    return {
        "id": link.pk,
        "status": "active",
        "contactId": link.contact_id,
        "consoleUserId": link.membership.user_id,
        "organizationId": link.membership.organization_id,
        "installationId": link.machine_id,
        "platformIdentities": link.identities,
    }


def _serialize_request(request: LinkRequest) -> dict[str, Any]:
    approved = {"approvedAt": iso(request.approved_at)} if request.approved_at else {}
    return {"id": request.pk, "status": request.status, "expiresAt": iso(request.expires_at), **approved}


class RequestsView(MachineEndpoint):
    @extend_schema(summary="Ask to link a chat", request=NewRequest, responses=replies(dict) | {201: dict})
    def post(self, request: Request) -> Response:
        machine, body = self.login.machine, parse(NewRequest, json_body(request))
        if link := links.live_link(machine, body.contact_id):
            return _versioned_response(status="already_linked", binding=_serialize_link(link))
        contact = Contact(
            id=body.contact_id,
            name=(body.requester and body.requester.display_name) or "",
            email=body.expected_email or "",
            phone=body.expected_phone or "",
            identities=body.platform_identities or Identities(),
        )
        made = link_requests.create(machine, contact)
        return _versioned_response(
            201,
            status="pending",
            request=_serialize_request(made),
            approveUrl=link_requests.approve_url(made),
        )


class RequestView(MachineEndpoint):
    def _find(self, request_id: str) -> LinkRequest:
        if found := LinkRequest.objects.filter(pk=request_id, machine=self.login.machine).first():
            return found
        raise NotFound

    @extend_schema(summary="How a link request stands", responses=replies(dict))
    def get(self, request: Request, request_id: str) -> Response:
        found = self._find(request_id)
        link = links.live_link(found.machine, found.contact_id) if found.approved_at else None
        return _versioned_response(request=_serialize_request(found), binding=_serialize_link(link))

    @extend_schema(summary="Cancel a link request", responses=replies(dict))
    def delete(self, request: Request, request_id: str) -> Response:
        found = self._find(request_id)
        link_requests.end(found, LinkRequest.State.CANCELLED)
        return _versioned_response(request=_serialize_request(found))


class LinkView(MachineEndpoint):
    @extend_schema(
        summary="Whom a contact is linked to",
        parameters=[OpenApiParameter("contactId")],
        responses=replies(dict),
    )
    def get(self, request: Request) -> Response:
        machine, contact = self.login.machine, parse(OneContact, request.query_params.dict())
        return _versioned_response(binding=_serialize_link(links.live_link(machine, contact.contact_id)))


class UnlinkView(MachineEndpoint):
    @extend_schema(summary="Unlink a contact", request=OneContact, responses=replies(dict))
    def post(self, request: Request) -> Response:
        machine, contact = self.login.machine, parse(OneContact, json_body(request))
        if link := links.live_link(machine, contact.contact_id):
            links.unlink(link, actor=machine.name)
        return _versioned_response(binding=_serialize_link(link))


class TurnLinkView(MachineEndpoint):
    """`ravi link` and `ravi unlink`. The contact is the one that the machine fixed for the turn."""

    def _speakers_link(self) -> ChatLink | None:
        """Return the chat link of the turn's speaker, if any. Raise ContactRequired outside a chat turn."""
        if not (self.turn.opened and self.turn.contact_id):
            raise ContactRequired
        return links.live_link(self.machine, self.turn.contact_id)

    @extend_schema(
        summary="Have a link sent to the turn's speaker", request=None, responses=replies(TurnLink)
    )
    def post(self, request: Request) -> Response:
        if self._speakers_link():
            return Response({"status": "already_linked", "linked": True})
        opened = self.turn.opened
        assert opened
        made = link_requests.create(
            self.machine, Contact.model_validate(opened.facts["contact"]), turn_id=opened.pk
        )
        return Response({"status": "awaiting_dm", "linked": False, "expiresAt": iso(made.expires_at)})

    @extend_schema(summary="Unlink the turn's speaker", responses=replies(TurnLink))
    def delete(self, request: Request) -> Response:
        if link := self._speakers_link():
            links.unlink(link, actor=str(self.turn))
        return Response({"status": "unlinked" if link else "not_linked", "linked": False})
