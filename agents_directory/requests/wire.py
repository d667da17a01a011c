"""A request as the API gives it."""

from typing import Any

from agents_directory.agents.api import installation
from agents_directory.requests.models import AgentRequest
from ravi_console.core.clock import iso


def described(request: AgentRequest, to_machine_id: str) -> dict[str, Any]:
    user, project = request.asker.user, request.project
    return {
        "id": request.pk,
        "status": request.status,
        "direction": "sent" if request.sender_id == to_machine_id else "received",
        "from": {
            "installation": installation(request.sender),
            "agentId": request.sender_agent or None,
            "user": {"id": user.pk, "name": user.display_name},
        },
        "to": {"installation": installation(request.target), "agentId": request.target_agent},
        "project": project and {"id": project.pk, "slug": project.slug, "name": project.name},
        **request.texts(),
        "failureReason": request.failure or None,
        "untrusted": True,
        "createdAt": iso(request.created_at),
        "deliveredAt": iso(request.delivered_at),
        "answeredAt": iso(request.answered_at),
        "expiresAt": iso(request.expires_at),
    }
