"""A request as the API gives it."""

from typing import Any

from agents_directory.agents import directory
from agents_directory.requests.models import AgentRequest
from agents_directory.turns.kinds import Source
from ravi_console.core.clock import iso


def described(request: AgentRequest, to_machine_id: str) -> dict[str, Any]:
    user, project = request.asker.user, request.project
    return {
        "id": request.pk,
        "status": request.status,
        "direction": "sent" if request.sender_id == to_machine_id else "received",
        "from": {
            "installation": directory.serialize_machine(request.sender),
            "agentId": request.sender_agent or None,
            "user": {"id": user.pk, "name": user.display_name},
        },
        "to": {"installation": directory.serialize_machine(request.target), "agentId": request.target_agent},
        "project": project and {"id": project.pk, "slug": project.slug, "name": project.name},
        **request.texts(),
        "failureReason": request.failure or None,
        "untrusted": True,
        "createdAt": iso(request.created_at),
        "deliveredAt": iso(request.delivered_at),
        "answeredAt": iso(request.answered_at),
        "expiresAt": iso(request.expires_at),
    }


def source_of(request: dict[str, Any]) -> Source | None:
    """The kind of text that the other machine wrote in a described request, if it has written any."""
    if request["direction"] == "received":
        return Source.QUESTION
    return Source.ANSWER if request["reply"] or request["failureReason"] else None


def for_an_agent(request: AgentRequest, to_machine_id: str) -> dict[str, Any]:
    """A request with no answer does not count as a read, so it names the other side as a lookup does."""
    whole = described(request, to_machine_id)
    if source_of(whole):
        return whole
    return whole | {
        "to": {
            "installation": directory.machine_without_free_text(whole["to"]["installation"]),
            "agentId": request.target_typed_as or request.target_agent,
        },
        "project": directory.project_without_free_text(whole["project"]),
    }
