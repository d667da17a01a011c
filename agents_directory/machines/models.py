"""Machines, their logins, and the two kinds of code by which they log in."""

from django.db import models
from django.utils import timezone

from organizations.models import Membership, Role
from ravi_console.core.db import id_field


class Machine(models.Model):
    """An installation of `ravi` that one member operates. For another member, the same computer is another Machine."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ACTIVE = "active"
        # Final: the same computer can only come back as another Machine.
        REMOVED = "removed"

    id = id_field("i")
    membership = models.ForeignKey(Membership, models.PROTECT, related_name="machines")
    # The hash of the fingerprint by which we recognize the computer when it logs in again.
    key_hash = models.CharField(max_length=64, db_index=True)
    state = models.CharField(max_length=7, choices=State, default=State.ACTIVE)
    # The admin who named its operator, by install code or hand-over. Null if the operator logged it in.
    assigned_by = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=120)
    hostname = models.CharField(max_length=120, blank=True)
    platform = models.CharField(max_length=120, blank=True)
    ravi_version = models.CharField(max_length=120, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # When its daemon last called, and until when it counts as online. A sweep sets `online_until` to null after that.
    last_seen_at = models.DateTimeField(null=True)
    online_until = models.DateTimeField(null=True)
    # When it last reported its listed agents.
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
        """Whether its operator logged it in through a browser. Only such a machine has their accounts and role."""
        return self.assigned_by_id is None

    def limit_authority(self) -> None:
        """Lower the operator's role to viewer on this instance, unless the machine is personal.

        It changes memory only, for the rest of the request, so that every check of the role sees the limit without
        having to ask.
        """
        if not self.is_personal:
            self.membership.role = Role.VIEWER


class InstallCode(models.Model):
    """A code that logs machines in without a browser. Only its hash is stored."""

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
    """A machine's access and refresh tokens, and the pair that they replaced. Only hashes are stored."""

    id = id_field("l")
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="logins")
    access_hash = models.CharField(max_length=64, unique=True)
    access_expires_at = models.DateTimeField()
    refresh_hash = models.CharField(max_length=64, unique=True)
    refresh_expires_at = models.DateTimeField()
    previous_access_hash = models.CharField(max_length=64, db_index=True, blank=True)
    previous_refresh_hash = models.CharField(max_length=64, db_index=True, blank=True)
    # The current pair is derived from this and the previous refresh token, so a repeated refresh gets the same pair.
    salt = models.CharField(max_length=64, blank=True)
    # When the current pair was first used, which proves that the machine received it.
    confirmed_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)


class DeviceCode(models.Model):
    """A `ravi login` that waits for a person to approve it in a browser."""

    class State(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        DENIED = "denied"

    code_hash = models.CharField(max_length=64, primary_key=True)
    user_code = models.CharField(max_length=9, unique=True)
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    # The machine's first description of itself. The person approves this, so it cannot change afterwards.
    description = models.JSONField(null=True)
    address = models.CharField(max_length=64, blank=True)
    membership = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField(db_index=True)
