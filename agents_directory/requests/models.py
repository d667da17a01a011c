from typing import Any

from django.db import models
from django.utils import timezone

from agents_directory.machines.models import Machine
from organizations.models import Membership, Project
from ravi_console.core.crypto import BrokenSeal, sealer
from ravi_console.core.db import id_field


class Status(models.TextChoices):
    PENDING = "pending"
    DELIVERED = "delivered"
    ANSWERED = "answered"
    FAILED = "failed"
    CANCELLED = "cancelled"
    EXPIRED = "expired"


OPEN = (Status.PENDING, Status.DELIVERED)


class AgentRequest(models.Model):
    """One machine's question for another's agent. Only the two members of that time can read it."""

    id = id_field("r")
    status = models.CharField(max_length=9, choices=Status, default=Status.PENDING)
    sender = models.ForeignKey(Machine, models.CASCADE, related_name="requests_sent")
    asker = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    # Empty for the terminal.
    sender_agent = models.CharField(max_length=120, blank=True)
    # The turn whose session is told the answer.
    turn_key = models.CharField(max_length=32, blank=True)
    target = models.ForeignKey(Machine, models.CASCADE, related_name="requests_received")
    operator = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    target_agent = models.CharField(max_length=120)
    # The agent's id or its alias, whichever the asker gave. Empty in requests from before there were aliases.
    target_typed_as = models.CharField(max_length=120, blank=True, db_default="")
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")
    # The message and the reply, either of which may quote mail.
    sealed = models.BinaryField()
    failure = models.CharField(max_length=500, blank=True)
    # Whether the sender's machine has been handed the ending.
    collected = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    delivered_at = models.DateTimeField(null=True)
    answered_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["status", "expires_at"], name="request_by_status")]

    def texts(self) -> dict[str, Any]:
        if not self.sealed:
            return {"message": "(The backup that was restored does not hold it.)", "reply": None}
        try:
            return dict(sealer().open(self.sealed, place=self.pk))
        except BrokenSeal:
            return {"message": "(It was stored under another RAVI_SECRET_KEY.)", "reply": None}

    def seal(self, message: str, reply: str | None = None) -> bytes:
        return sealer().seal({"message": message, "reply": reply}, place=self.pk)
