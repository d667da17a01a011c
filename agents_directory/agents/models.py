"""Agents, and the listings that put them in the directory."""

from typing import Annotated

from django.db import models
from django.utils import timezone
from pydantic import AfterValidator, Field

from agents_directory.machines.models import Machine
from organizations.models import Membership, Organization, Project
from ravi_console.core.db import id_field
from ravi_console.core.text import label


def _require_printable(text: str) -> str:
    if text != label(text):
        raise ValueError("An id is one line of printable text, with no spaces around it.")
    return text


# An id that a machine chose, such as an agent's or a contact's.
LocalId = Annotated[str, Field(min_length=1, max_length=120), AfterValidator(_require_printable)]


class Agent(models.Model):
    """An agent on a machine, known by the id that it has there, or an MCP client, which has no machine."""

    id = id_field("a")
    membership = models.ForeignKey(Membership, models.PROTECT, related_name="agents")
    machine = models.ForeignKey(Machine, models.CASCADE, null=True, related_name="agents")
    # For an MCP client: the name that it gave itself, and where its OAuth codes go.
    local_id = models.CharField(max_length=120)
    redirect_host = models.CharField(max_length=255, blank=True)
    # Whether it may have sessions whose reads the Console never recorded. See turns/sessions.py.
    unrecorded_sessions = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["machine", "local_id"], name="one_agent_per_id")]

    def __str__(self) -> str:
        if self.machine:
            return f"{self.local_id} on {self.machine.name}"
        return f"“{self.local_id}” (unverified name) at {self.redirect_host}"


class Listing(models.Model):
    """An agent's entry in the directory, as its machine last reported it. Only listed agents have one."""

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="listing")
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="listings")
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="+", db_index=False)
    local_id = models.CharField(max_length=120)
    name = models.CharField(max_length=120, blank=True)
    provider = models.CharField(max_length=120, blank=True)
    model = models.CharField(max_length=120, blank=True)
    description = models.CharField(max_length=300, blank=True)
    accepts_requests = models.BooleanField(default=False)
    # Whether it is limited to `project`. If that is null (deleted or unknown), only its operator sees the agent.
    scoped = models.BooleanField(default=False)
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")
    # Both in lower case: `target` is `machine/agent`, to sort by, and `words` is the text that a search looks in.
    target = models.CharField(max_length=250)
    words = models.TextField()

    class Meta:
        indexes = [
            models.Index(fields=["organization", "target"], name="listing_in_order"),
            models.Index(fields=["organization", "local_id"], name="listing_by_id"),
        ]
