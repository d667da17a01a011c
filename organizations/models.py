from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from ravi_console.core.db import id_field


class User(AbstractBaseUser):
    id = id_field("u")
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=120, blank=True)
    # The Google client serves every organization, so only the install's first owner may set it.
    runs_console = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    USERNAME_FIELD = "email"
    objects = BaseUserManager["User"]()

    @property
    def display_name(self) -> str:
        return self.name or self.email


class Organization(models.Model):
    id = id_field("o")
    slug = models.SlugField(max_length=64, unique=True)
    name = models.CharField(max_length=120)
    created_at = models.DateTimeField(default=timezone.now)


class Role(models.TextChoices):
    OWNER = "owner"
    ADMIN = "admin"
    DEVELOPER = "developer"
    VIEWER = "viewer"
    BILLING = "billing"


class Membership(models.Model):
    """Logins, connections and approvals all hang on this row, and stop working when it ends."""

    id = id_field("m")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "organization"], condition=models.Q(ended_at=None), name="one_live_membership"
            )
        ]

    @property
    def is_admin(self) -> bool:
        return self.role in {Role.OWNER, Role.ADMIN}


class SetupLink(models.Model):
    """Creates the first owner, once."""

    token_hash = models.CharField(max_length=64, primary_key=True)
    expires_at = models.DateTimeField()


class Event(models.TextChoices):
    MEMBER_ADDED = "member.added", "Member added"
    MACHINE_LINKED = "machine.linked", "Machine logged in"
    MACHINE_REFUSED = "machine.refused", "Machine login denied"
    LOGIN_ENDED = "login.ended", "Machine logged out"
    GOOGLE_CLIENT_SET = "google_client.set", "Google client set"
    CONNECTION_ADDED = "connection.added", "Account connected"
    CONNECTION_RENEWED = "connection.renewed", "Account reconnected"
    CONNECTION_EXPIRED = "connection.expired", "Connection expired"
    CONNECTION_REVOKED = "connection.revoked", "Account disconnected"
    DEFAULT_CHANGED = "connection.default", "Default account changed"
    GRANT_GIVEN = "grant.given", "Assistant allowed"
    GRANT_REMOVED = "grant.removed", "Assistant removed"
    TOOLS_CHANGED = "tools.changed", "Tool settings changed"
    RULES_CHANGED = "rules.changed", "Label or recipient rules changed"
    LIMITS_CHANGED = "limits.changed", "Organization limits changed"
    APPROVAL_REQUESTED = "approval.requested", "Approval requested"
    APPROVAL_APPROVED = "approval.approved", "Approved"
    APPROVAL_DENIED = "approval.denied", "Denied"
    TOOL_RAN = "tool.ran", "Ran"
    TOOL_REFUSED = "tool.refused", "Refused"
    TOOL_FAILED = "tool.failed", "Failed"
    TOOL_UNKNOWN = "tool.unknown", "Outcome unknown"


class AuditEvent(models.Model):
    """Admins read these rows, so they never hold mail, subjects, recipients, searches or label names."""

    organization = models.ForeignKey(Organization, models.PROTECT, related_name="+", db_index=False)
    member = models.ForeignKey(Membership, models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    event = models.CharField(max_length=32, choices=Event)
    # Who or what acted, in words. Empty when it was the member in their browser.
    actor = models.CharField(max_length=400, blank=True)
    # What was acted on, in words and by id.
    subject = models.CharField(max_length=400, blank=True)
    target_id = models.CharField(max_length=32, blank=True)
    tool = models.CharField(max_length=64, blank=True)
    reason = models.CharField(max_length=400, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["organization", "-id"], name="audit_by_organization"),
            models.Index(fields=["member", "-id"], name="audit_by_member"),
        ]
