from django.db.models import Q
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agents_directory.turns.api import MachineEndpoint
from approvals.models import Approval, State
from ravi_console.core.api import Shape, replies


class ApprovalStatus(Shape):
    status: State
    capability: str


class StatusView(MachineEndpoint):
    @extend_schema(
        summary="Whether an approval has been decided", responses=replies(ApprovalStatus, link=True)
    )
    def get(self, request: Request, approval_id: str) -> Response:
        own = Q(asker_key=self.turn.asker)
        mine = Approval.objects.filter(
            own if self.turn.opened else own | Q(holder=self.turn.membership), pk=approval_id
        )
        if approval := mine.defer("sealed").first():
            return Response({"status": approval.status, "capability": approval.tool})
        # The upstream client recognizes exactly this body.
        return Response({"error": "not_found"}, status=404)
