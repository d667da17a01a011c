"""The JSON of a request between machines, for the API and for a daemon's work."""

from typing import Any

from agents_directory.agents import directory
from agents_directory.requests.models import AgentRequest
from agents_directory.turns.kinds import Source
from ravi_console.core.text import iso


def serialize(request: AgentRequest, to_machine_id: str) -> dict[str, Any]:
    """Return the whole request as JSON. Its `direction` is as seen from the machine `to_machine_id`."""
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


def read_source_of(request: dict[str, Any]) -> Source | None:
    """Return the kind of text that the other machine wrote in this serialized request, or None if it wrote none."""
    if request["direction"] == "received":
        return Source.QUESTION
    return Source.ANSWER if request["reply"] or request["failureReason"] else None


def serialize_for_agent(request: AgentRequest, to_machine_id: str) -> dict[str, Any]:
    """Return the request as JSON for an agent.

    Showing a sent request that has no answer does not count as a read, so the other side's free text is left out,
    as it is in a directory lookup.
    """
    whole = serialize(request, to_machine_id)
    if read_source_of(whole):
        return whole
    return whole | {
        "to": {
            "installation": directory.machine_without_free_text(whole["to"]["installation"]),
            "agentId": request.target_typed_as or request.target_agent,
        },
        "project": directory.project_without_free_text(whole["project"]),
    }
