"""The API that tells a client how an approval stands, and the base class of endpoints that may need one."""

import re
from urllib.parse import quote

from django.db.models import Q
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.turns.authentication import MachineEndpoint
from approvals.console_changes import ApiCall
from approvals.errors import ApprovalInvalid
from approvals.models import Approval, State
from ravi_console.core.api import Schema, json_body, replies
from ravi_console.core.urls import ID_PATTERN


def checked_approval_id(text: str) -> str:
    """Return the text if it is empty or has the form of an id, and otherwise raise ApprovalInvalid."""
    if text and not re.fullmatch(ID_PATTERN, text):
        raise ApprovalInvalid("That is not an approval id.")
    return text


class ApprovableEndpoint(MachineEndpoint):
    """An endpoint whose action may need approval."""

    @property
    def approval_id(self) -> str:
        """The id in the `X-Ravi-Approval` header, or "" if the caller named no approval."""
        return checked_approval_id(self.request.META.get("HTTP_X_RAVI_APPROVAL", "").strip())

    @property
    def api_call(self) -> ApiCall:
        """This call, in the form in which an approval stores it so that it can be repeated."""
        return ApiCall(self.turn, quote(self.request.path), json_body(self.request), self.approval_id)


class ApprovalStatus(Schema):
    status: State
    capability: str


class StatusView(MachineEndpoint):
    @extend_schema(
        summary="Whether an approval has been decided", responses=replies(ApprovalStatus, link=True)
    )
    def get(self, request: Request, approval_id: str) -> Response:
        own = Q(asker_key=self.turn.asker)
        mine = Approval.objects.filter(
            own if self.turn.opened or not self.machine.is_personal else own | Q(holder=self.turn.membership),
            pk=approval_id,
        )
        if approval := mine.defer("sealed").first():
            return Response({"status": approval.status, "capability": approval.tool})
        # The upstream client recognizes exactly this body.
        return Response({"error": "not_found"}, status=404)
