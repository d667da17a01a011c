from dataclasses import dataclass
from datetime import datetime

from django.db import models
from django.utils import timezone

from organizations.models import Membership
from ravi_console.core.db import id_field


class Device(models.Model):
    """A browser's push subscription."""

    id = id_field("dev")
    membership = models.ForeignKey(Membership, models.PROTECT, related_name="devices")
    name = models.CharField(max_length=64)
    # The page's script hashes its own endpoint the same way, to find this device in the list.
    endpoint_hash = models.CharField(max_length=64)
    sealed = models.BinaryField()
    # Why the last push was not taken.
    failure = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["endpoint_hash", "membership"], name="one_row_for_a_device")
        ]


class EmailChoice(models.Model):
    """This member wants an email when an approval waits."""

    membership = models.OneToOneField(Membership, models.PROTECT, primary_key=True, related_name="+")
    failed = models.BooleanField(default=False)


class Announcement(models.Model):
    """A scheduler's claim to tell the holder about one approval."""

    approval_id = models.CharField(primary_key=True, max_length=32)
    created_at = models.DateTimeField(default=timezone.now)


@dataclass(frozen=True)
class News:
    title: str
    body: str
    path: str
    # After this it is not worth delivering.
    until: datetime
    # On a device, it replaces an earlier one of the same kind.
    kind: str
