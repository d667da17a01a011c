"""The directory: which listed agents a member may see and ask, and their JSON.

Names and descriptions are free text in which another member could put instructions for an agent. The functions
named `…_without_free_text` take that text out.
"""

import re
from typing import Any

from django.db.models import Q, QuerySet

from agents_directory.agents.models import Listing
from agents_directory.machines.models import Machine
from organizations import projects
from organizations.models import Membership, Project
from ravi_console.core.errors import NotFound
from ravi_console.core.text import iso

_COLUMNS = (
    *("agent_id", "local_id", "name", "description", "provider", "model", "accepts_requests"),
    *("machine_id", "machine__name", "online", "machine__reported_at"),
    *("project_id", "project__slug", "project__name"),
)

# Up to three words: too few for a sentence, and with no way to spell a mail address or a link.
_SHORT_NAME = r"^(?=.{1,32}$)[A-Za-z0-9]{1,16}([ _-][A-Za-z0-9]{1,16}){0,2}(\.local)?$"


def visible_to(member: Membership, asking_from: Machine | None = None) -> QuerySet[Listing]:
    """Return the listings that the member may see: those open to all, and those of projects they can see.

    A machine (`asking_from`) also sees all of its own agents, and a person those of all their machines.
    """
    own = Q(machine=asking_from) if asking_from else Q(machine__in=member.machines.values("pk"))
    readable = Q(scoped=False) | Q(project__in=projects.visible_to(member).order_by().values("pk")) | own
    return Listing.objects.filter(readable, organization=member.organization_id).order_by("target")


def project_named(member: Membership, ref: str) -> Project:
    """Return the project with this slug or id. Raise NotFound if the member cannot see it."""
    if project := projects.visible_to(member).filter(Q(slug=ref.lower()) | Q(pk=ref)).first():
        return project
    raise NotFound("That is not a project that you can see.")


def has_id_or_alias(id_or_alias: str) -> Q:
    """Return the condition that a listing has this local id or alias.

    An alias is the Console's own id for an agent, so it holds no text that someone chose.
    """
    return Q(local_id=id_or_alias) | Q(agent=id_or_alias)


def search(rows: QuerySet[Listing], words: str) -> QuerySet[Listing]:
    """Keep the listings whose machine, id, name and description together contain each of the first ten words."""
    for word in words.lower().split()[:10]:
        rows = rows.filter(words__contains=word)
    return rows


def serialize_machine(machine: Machine) -> dict[str, Any]:
    """Return a machine as the API's `installation` object."""
    return {"id": machine.pk, "name": machine.name}


def _if_short(name: str) -> str | None:
    """Return the name if it is too short and plain to carry instructions, or else None."""
    return name if re.fullmatch(_SHORT_NAME, name) else None


def machine_without_free_text(machine: dict[str, Any], typed: str = "") -> dict[str, Any]:
    """Replace a serialized machine's name with its id, unless the name is short or the caller `typed` it."""
    if machine["name"].casefold() == typed.casefold():
        return machine
    return machine | {"name": _if_short(machine["name"]) or machine["id"]}


def project_without_free_text(project: dict[str, Any] | None) -> dict[str, Any] | None:
    """Remove a serialized project's name, and its slug too unless that is short."""
    return project and project | {"slug": _if_short(project["slug"]), "name": None}


def entry_without_free_text(entry: dict[str, Any], typed_machine: str, typed_id: str) -> dict[str, Any]:
    """Remove from a serialized listing the text in which other members could put instructions.

    What is left is enough to choose the agent and ask it. The caller's own agents are left whole.
    """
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


def serialize_listings(rows: QuerySet[Listing], caller: Machine) -> list[dict[str, Any]]:
    """Return the listings as the API's directory entries, in one query. `self` marks the caller's own agents."""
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
