"""An approval: one person's decision on one exact action."""

import math
from datetime import datetime
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from organizations.models import Membership
from ravi_console.core.crypto import BrokenSeal, sealer
from ravi_console.core.db import id_field
from ravi_console.core.pages import absolute


class State(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    CONSUMED = "consumed"


OPEN = (State.PENDING, State.APPROVED)


class Approval(models.Model):
    """One person's decision on one exact action."""

    id = id_field("ap")
    holder = models.ForeignKey(Membership, models.PROTECT, related_name="approvals", db_index=False)
    digest = models.CharField(max_length=64, db_index=True)
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    tool = models.CharField(max_length=64)
    # What the action uses, such as a connection: its id, and its name for the holder.
    target_id = models.CharField(max_length=32, db_index=True)
    account = models.CharField(max_length=320)
    title = models.CharField(max_length=200)
    # Who asked: in words, as `Turn.asker`, and the agent's id if it was one.
    asker = models.CharField(max_length=400)
    asker_key = models.CharField(max_length=64)
    agent_id = models.CharField(max_length=32, db_index=True, blank=True)
    # For the caps: the machine or MCP grant, and whether it asked for someone other than the holder or operator.
    source_id = models.CharField(max_length=32, blank=True)
    for_guest = models.BooleanField(default=False)
    # A draft reaches nobody, so it may be approved together with others.
    is_draft = models.BooleanField(default=False)
    reason = models.CharField(max_length=64)
    explanations = models.JSONField(default=list)
    # The action's content is sealed, and erased a day after the approval ends.
    template = models.CharField(max_length=100)
    sealed = models.BinaryField(null=True)
    # A denial holds in every turn that asked, and anywhere else until it has been reported once.
    turn_keys = models.JSONField(default=list)
    denial_reported = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    decided_at = models.DateTimeField(null=True)
    # The time to decide by, then the time to run by.
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["digest"], condition=models.Q(state__in=OPEN), name="one_open_approval"
            )
        ]
        indexes = [
            models.Index(fields=["holder", "expires_at"], name="approval_by_holder"),
            models.Index(fields=["state", "expires_at"], name="approval_by_state"),
            models.Index(
                fields=["expires_at"], condition=models.Q(sealed__isnull=False), name="approval_to_erase"
            ),
        ]

    def status_at(self, moment: datetime) -> str:
        """The state, without waiting for a sweep to notice that time has run out."""
        return State.EXPIRED if self.state in OPEN and self.expires_at <= moment else self.state

    @property
    def status(self) -> str:
        return self.status_at(timezone.now())

    @property
    def minutes_left(self) -> int:
        return max(0, math.ceil((self.expires_at - timezone.now()).total_seconds() / 60))

    @property
    def url(self) -> str:
        return absolute(reverse("approval", args=[self.pk]))

    def content(self) -> dict[str, Any] | None:
        """Decrypt the preview, the hints and the stored call. None if they are erased or cannot be opened."""
        try:
            return sealer().open(self.sealed, place=self.pk) if self.sealed else None
        except BrokenSeal:
            return None

    def note(self) -> str:
        """What the holder wrote with a denial. It is sealed with the content, and erased with it."""
        return str((self.content() or {}).get("note", ""))


def pending() -> models.QuerySet[Approval]:
    """The approvals that can still be decided."""
    return Approval.objects.filter(state=State.PENDING, expires_at__gt=timezone.now())
