"""The listed agents that a member may see, and so ask."""

import re
from typing import Any

from django.db.models import Q, QuerySet

from agents_directory.agents.models import Listing
from agents_directory.machines.models import Machine
from organizations import projects
from organizations.models import Membership, Project
from ravi_console.core.clock import iso
from ravi_console.core.errors import NotFound

_COLUMNS = (
    *("agent_id", "local_id", "name", "description", "provider", "model", "accepts_requests"),
    *("machine_id", "machine__name", "online", "machine__reported_at"),
    *("project_id", "project__slug", "project__name"),
)

# Up to three words: too few for a sentence, and with no way to spell a mail address or a link.
_SHORT_NAME = r"^(?=.{1,32}$)[A-Za-z0-9]{1,16}([ _-][A-Za-z0-9]{1,16}){0,2}(\.local)?$"


def visible_to(member: Membership, asking_from: Machine | None = None) -> QuerySet[Listing]:
    """A machine always sees its own agents, and a person those of their machines."""
    own = Q(machine=asking_from) if asking_from else Q(machine__in=member.machines.values("pk"))
    readable = Q(scoped=False) | Q(project__in=projects.visible_to(member).order_by().values("pk")) | own
    return Listing.objects.filter(readable, organization=member.organization_id).order_by("target")


def project_named(member: Membership, ref: str) -> Project:
    if project := projects.visible_to(member).filter(Q(slug=ref.lower()) | Q(pk=ref)).first():
        return project
    raise NotFound("That is not a project that you can see.")


def called(rows: QuerySet[Listing], id_or_alias: str) -> QuerySet[Listing]:
    """An agent's alias is the Console's own id for it, which holds nobody's words."""
    return rows.filter(Q(local_id=id_or_alias) | Q(agent=id_or_alias))


def search(rows: QuerySet[Listing], words: str) -> QuerySet[Listing]:
    for word in words.lower().split()[:10]:
        rows = rows.filter(words__contains=word)
    return rows


def serialize_machine(machine: Machine) -> dict[str, Any]:
    return {"id": machine.pk, "name": machine.name}


def _if_short(name: str) -> str | None:
    return name if re.fullmatch(_SHORT_NAME, name) else None


def machine_without_free_text(machine: dict[str, Any], typed: str = "") -> dict[str, Any]:
    """Its name is kept if it is short, or if the caller has `typed` it. Otherwise its id stands in for the name."""
    if machine["name"].casefold() == typed.casefold():
        return machine
    return machine | {"name": _if_short(machine["name"]) or machine["id"]}


def project_without_free_text(project: dict[str, Any] | None) -> dict[str, Any] | None:
    return project and project | {"slug": _if_short(project["slug"]), "name": None}


def entry_without_free_text(entry: dict[str, Any], typed_machine: str, typed_id: str) -> dict[str, Any]:
    """Enough to choose an agent and ask it, without the text that other members could put instructions in."""
    if entry["self"]:
        return entry
    agent_id = entry["agent"]["id"]
    return entry | {
        "installation": machine_without_free_text(entry["installation"], typed_machine),
        "agent": {
            "id": agent_id if agent_id == typed_id or _if_short(agent_id) else entry["alias"],
            **dict.fromkeys(("name", "description", "provider", "model")),
            "project": project_without_free_text(entry["agent"]["project"]),
        },
    }


def entries(rows: QuerySet[Listing], caller: Machine) -> list[dict[str, Any]]:
    return [
        {
            "installation": {"id": row["machine_id"], "name": row["machine__name"]},
            "agent": {
                "id": row["local_id"],
                **{key: row[key] or None for key in ("name", "description", "provider", "model")},
                "project": row["project_id"]
                and {"id": row["project_id"], "slug": row["project__slug"], "name": row["project__name"]},
            },
            "alias": row["agent_id"],
            "online": row["online"],
            "acceptsRequests": row["accepts_requests"],
            "reportedAt": iso(row["machine__reported_at"]),
            "self": row["machine_id"] == caller.pk,
        }
        for row in rows.annotate(online=Q(machine__online_until__isnull=False)).values(*_COLUMNS)
    ]
