"""Storing a machine's report of its listed agents. Each report replaces the last."""

from typing import Annotated, Any, Self

from django.utils import timezone
from pydantic import AfterValidator, Field, StrictBool, model_validator

from agents_directory.agents.models import Agent, Listing, LocalId
from agents_directory.machines.models import Machine
from organizations import projects
from ravi_console.core.api import Schema
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict
from ravi_console.core.text import Label, label

MOST_AGENTS = 500
_COMPARED = (
    "name",
    "provider",
    "model",
    "description",
    "accepts_requests",
    "scoped",
    "project_id",
    "target",
    "words",
)


class Reported(Schema):
    id: LocalId
    name: Label | None = None
    provider: Label | None = None
    model: Label | None = None
    project: Annotated[Label | None, Field(description="A slug or an id")] = None
    description: (
        Annotated[str, Field(max_length=300), AfterValidator(lambda text: label(text, 300))] | None
    ) = None
    accepts_requests: StrictBool | None = None


class Report(Schema):
    agents: Annotated[list[Reported], Field(max_length=MOST_AGENTS)]

    @model_validator(mode="after")
    def _require_unique_ids(self) -> Self:
        if len({agent.id for agent in self.agents}) < len(self.agents):
            raise ValueError("Two agents have the same id.")
        return self


def _listing_fields(machine: Machine, agent: Reported, project_ids: dict[str, str]) -> dict[str, Any]:
    """Return the values that a Listing should have for this reported agent."""
    target = f"{machine.name}/{agent.id}".lower()
    return {
        **{key: getattr(agent, key) or "" for key in ("name", "provider", "model", "description")},
        "accepts_requests": bool(agent.accepts_requests),
        "scoped": bool(agent.project),
        "project_id": project_ids.get((agent.project or "").lower()),
        "target": target[:250],
        "words": f"{target} {agent.name or ''} {agent.description or ''}".lower(),
    }


def lock_unchanged(machine: Machine) -> None:
    """Lock the machine's row until the transaction ends, so that it cannot be removed or handed over meanwhile.

    Raise Conflict if either has happened since it was loaded.
    """
    same = Machine.objects.filter(pk=machine.pk, state=Machine.State.ACTIVE, membership=machine.membership_id)
    if not same.select_for_update(no_key=True).values_list("pk"):
        raise Conflict("That machine has just been removed, or has changed hands.")


def replace(machine: Machine, report: Report) -> None:
    """Make the machine's listings match its report. Write only what differs, since most reports repeat the last."""
    project_ids: dict[str, str] = {}
    if any(agent.project for agent in report.agents):
        for project_id, slug in projects.visible_to(machine.membership).values_list("pk", "slug"):
            project_ids |= {slug: project_id, project_id: project_id}
    wanted = {agent.id: _listing_fields(machine, agent, project_ids) for agent in report.agents}
    with one_at_a_time(f"report:{machine.pk}"):
        lock_unchanged(machine)
        stored = {row.pop("local_id"): row for row in machine.listings.values("local_id", *_COMPARED)}
        if stale := [local_id for local_id, fields in stored.items() if wanted.get(local_id) != fields]:
            machine.listings.filter(local_id__in=stale).delete()
        if new := [local_id for local_id, fields in wanted.items() if stored.get(local_id) != fields]:
            owner = {"machine_id": machine.pk, "membership_id": machine.membership_id}
            Agent.objects.bulk_create(
                [Agent(local_id=local_id, **owner) for local_id in new], ignore_conflicts=True
            )
            place = {"machine_id": machine.pk, "organization_id": machine.membership.organization_id}
            Listing.objects.bulk_create(
                Listing(agent_id=agent_id, local_id=local_id, **place, **wanted[local_id])
                for agent_id, local_id in machine.agents.filter(local_id__in=new).values_list(
                    "pk", "local_id"
                )
            )
        Machine.objects.filter(pk=machine.pk).update(reported_at=timezone.now())
