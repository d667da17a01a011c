"""Where members want notifications, which approvals they have been told about, and what a notification says."""

from dataclasses import dataclass
from datetime import datetime

from django.db import models
from django.utils import timezone

from organizations.models import Membership
from ravi_console.core.db import id_field


class Device(models.Model):
    """A browser that has subscribed to a member's push notifications. The subscription is stored encrypted."""

    id = id_field("dev")
    membership = models.ForeignKey(Membership, models.PROTECT, related_name="devices")
    name = models.CharField(max_length=64)
    # The page's script hashes its own endpoint the same way, to find this device in the list.
    endpoint_hash = models.CharField(max_length=64)
    sealed = models.BinaryField()
    # Why the last push failed. Empty if it did not.
    failure = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["endpoint_hash", "membership"], name="one_row_for_a_device")
        ]


class EmailChoice(models.Model):
    """A member's choice to get notifications by email. `failed` says whether the last email could not be sent."""

    membership = models.OneToOneField(Membership, models.PROTECT, primary_key=True, related_name="+")
    failed = models.BooleanField(default=False)


class Announcement(models.Model):
    """A record that the holder is being told about an approval.

    Inserting it claims that, so only one process does it.
    """

    approval_id = models.CharField(primary_key=True, max_length=32)
    created_at = models.DateTimeField(default=timezone.now)


@dataclass(frozen=True)
class Notification:
    """What a push or email says. It is not stored, and never holds an approval's content, title or asker."""

    title: str
    body: str
    path: str
    # After this time, a push service may drop it.
    until: datetime
    # On a device, it replaces an earlier one of the same kind.
    kind: str
