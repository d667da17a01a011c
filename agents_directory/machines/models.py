from django.db import models
from django.utils import timezone

from organizations.models import Membership, Role
from ravi_console.core.db import id_field


class Machine(models.Model):
    """An installation of `ravi`, as one member's. The same computer is another Machine for another member."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ACTIVE = "active"
        # For good: the same computer can only come back as another Machine.
        REMOVED = "removed"

    id = id_field("i")
    membership = models.ForeignKey(Membership, models.PROTECT, related_name="machines")
    key_hash = models.CharField(max_length=64, db_index=True)
    state = models.CharField(max_length=7, choices=State, default=State.ACTIVE)
    # The admin who named its operator, by install code or hand-over. Null if the operator logged it in.
    assigned_by = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=120)
    hostname = models.CharField(max_length=120, blank=True)
    platform = models.CharField(max_length=120, blank=True)
    ravi_version = models.CharField(max_length=120, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # When its daemon was last heard, and until when that counts. A sweep clears the second: null is offline.
    last_seen_at = models.DateTimeField(null=True)
    online_until = models.DateTimeField(null=True)
    reported_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["membership", "key_hash"],
                condition=~models.Q(state="removed"),
                name="one_machine_per_key",
            )
        ]

    @property
    def is_personal(self) -> bool:
        """Only a machine that its operator approved in a browser has their accounts and their role."""
        return self.assigned_by_id is None

    def limit_authority(self) -> None:
        """For the rest of this request, and in memory only, so that no check of a role can forget to ask."""
        if not self.is_personal:
            self.membership.role = Role.VIEWER


class InstallCode(models.Model):
    """Logs machines in without a browser. Only its hash is stored."""

    id = id_field("ic")
    code_hash = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=120)
    operator = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    made_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    uses = models.PositiveIntegerField(default=0)
    most_uses = models.PositiveIntegerField()
    revoked = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()


class Login(models.Model):
    """A machine's pair of tokens, and the pair before it. Only hashes are stored."""

    id = id_field("l")
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="logins")
    access_hash = models.CharField(max_length=64, unique=True)
    access_expires_at = models.DateTimeField()
    refresh_hash = models.CharField(max_length=64, unique=True)
    refresh_expires_at = models.DateTimeField()
    previous_access_hash = models.CharField(max_length=64, db_index=True, blank=True)
    previous_refresh_hash = models.CharField(max_length=64, db_index=True, blank=True)
    # With the previous refresh token, this gives the current pair again.
    salt = models.CharField(max_length=64, blank=True)
    # When the current pair was first used, which proves that the machine received it.
    confirmed_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)


class DeviceCode(models.Model):
    """A `ravi login` that waits for a person in a browser."""

    class State(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        DENIED = "denied"

    code_hash = models.CharField(max_length=64, primary_key=True)
    user_code = models.CharField(max_length=9, unique=True)
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    # What the machine said of itself first. The person approves this, so it cannot change afterwards.
    description = models.JSONField(null=True)
    address = models.CharField(max_length=64, blank=True)
    membership = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField(db_index=True)
