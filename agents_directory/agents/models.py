from typing import Annotated

from django.db import models
from django.utils import timezone
from pydantic import AfterValidator, Field

from agents_directory.machines.models import Machine
from organizations.models import Membership
from ravi_console.core.db import id_field
from ravi_console.core.text import label


def _printable(text: str) -> str:
    if text != label(text):
        raise ValueError("An id is one line of printable text, with no spaces around it.")
    return text


LocalId = Annotated[str, Field(min_length=1, max_length=120), AfterValidator(_printable)]


class Agent(models.Model):
    """An agent on a machine, known by the id that it has there. Or an MCP client, which has no machine."""

    id = id_field("a")
    membership = models.ForeignKey(Membership, models.PROTECT, related_name="agents")
    machine = models.ForeignKey(Machine, models.CASCADE, null=True, related_name="agents")
    # For an MCP client: the name that it gave itself, and where its OAuth codes go.
    local_id = models.CharField(max_length=120)
    redirect_host = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["machine", "local_id"], name="one_agent_per_id")]

    def __str__(self) -> str:
        if self.machine:
            return f"{self.local_id} on {self.machine.name}"
        return f"“{self.local_id}” (unverified name) at {self.redirect_host}"
