"""Requests between machines."""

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
    """One machine's question for another machine's agent.

    Only the members who operated the two machines when it was asked can read it.
    """

    id = id_field("r")
    status = models.CharField(max_length=9, choices=Status, default=Status.PENDING)
    sender = models.ForeignKey(Machine, models.CASCADE, related_name="requests_sent")
    asker = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    # The agent that asked. Empty if the request came from the terminal.
    sender_agent = models.CharField(max_length=120, blank=True)
    # The turn whose session is told the answer.
    turn_key = models.CharField(max_length=32, blank=True)
    target = models.ForeignKey(Machine, models.CASCADE, related_name="requests_received")
    operator = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    target_agent = models.CharField(max_length=120)
    # The agent's id or its alias, whichever the asker gave. If empty, `target_agent` stands in.
    target_typed_as = models.CharField(max_length=120, blank=True, db_default="")
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")
    # The message and the reply, encrypted, either of which may quote mail.
    sealed = models.BinaryField()
    failure = models.CharField(max_length=500, blank=True)
    # Whether the sender's machine has been told how it ended.
    collected = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    delivered_at = models.DateTimeField(null=True)
    answered_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["status", "expires_at"], name="request_by_status")]

    def texts(self) -> dict[str, Any]:
        """Return the decrypted `message` and `reply`, with a placeholder message if they are lost."""
        if not self.sealed:
            return {"message": "(The backup that was restored does not hold it.)", "reply": None}
        try:
            return dict(sealer().open(self.sealed, place=self.pk))
        except BrokenSeal:
            return {"message": "(It was stored under another RAVI_SECRET_KEY.)", "reply": None}

    def seal(self, message: str, reply: str | None = None) -> bytes:
        """Return the message and reply encrypted, as a value for `sealed`."""
        return sealer().seal({"message": message, "reply": reply}, place=self.pk)
