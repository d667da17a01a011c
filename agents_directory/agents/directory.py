"""The listed agents that a member may see, and so ask."""

from typing import Any

from django.db.models import Q, QuerySet

from agents_directory.agents.models import Listing
from agents_directory.machines.models import Machine
from organizations import projects
from organizations.models import Membership, Project
from ravi_console.core.clock import iso
from ravi_console.core.errors import NotFound

_COLUMNS = (
    *("local_id", "name", "description", "provider", "model", "accepts_requests"),
    *("machine_id", "machine__name", "online", "machine__reported_at"),
    *("project_id", "project__slug", "project__name"),
)


def visible_to(member: Membership, asking_from: Machine | None = None) -> QuerySet[Listing]:
    """A machine always sees its own agents, and a person those of their machines."""
    own = Q(machine=asking_from) if asking_from else Q(machine__in=member.machines.values("pk"))
    readable = Q(scoped=False) | Q(project__in=projects.visible_to(member).order_by().values("pk")) | own
    return Listing.objects.filter(readable, organization=member.organization_id).order_by("target")


def project_named(member: Membership, ref: str) -> Project:
    if project := projects.visible_to(member).filter(Q(slug=ref.lower()) | Q(pk=ref)).first():
        return project
    raise NotFound("That is not a project that you can see.")


def search(rows: QuerySet[Listing], words: str) -> QuerySet[Listing]:
    for word in words.lower().split()[:10]:
        rows = rows.filter(words__contains=word)
    return rows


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
            "online": row["online"],
            "acceptsRequests": row["accepts_requests"],
            "reportedAt": iso(row["machine__reported_at"]),
            "self": row["machine_id"] == caller.pk,
        }
        for row in rows.annotate(online=Q(machine__online_until__isnull=False)).values(*_COLUMNS)
    ]
