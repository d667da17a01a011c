"""Users, organizations, memberships, invitations, projects and the audit log."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from ravi_console.core.db import id_field


class User(AbstractBaseUser):
    id = id_field("u")
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=120, blank=True)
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
    require_second_factor = models.BooleanField(default=False)
    # Members must use a passkey to approve, and to widen access.
    require_passkey = models.BooleanField(default=False)
    # How long the audit log, and so each member's activity, is kept. Null is for ever.
    retention_days = models.PositiveSmallIntegerField(null=True)
    approve_new_machines = models.BooleanField(default=False)
    # True for the first organization that had an owner. Its owners set what serves the whole install.
    runs_console = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)


class Role(models.TextChoices):
    OWNER = "owner"
    ADMIN = "admin"
    DEVELOPER = "developer"
    VIEWER = "viewer"
    BILLING = "billing"


class Membership(models.Model):
    """A user's place in an organization.

    Logins, connections and approvals refer to it, and stop working when it ends.
    """

    id = id_field("m")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    # True from when the membership ends until a sweep has erased what depended on it.
    needs_clearing = models.BooleanField(default=False)
    # The member has paused all use of their own connections.
    paused = models.BooleanField(default=False)
    # A machine of theirs was removed, so their new ones wait for an admin.
    machines_held = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["ended_at"], condition=models.Q(needs_clearing=True), name="member_to_clear")
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "organization"], condition=models.Q(ended_at=None), name="one_live_membership"
            )
        ]

    @property
    def is_admin(self) -> bool:
        return self.role in {Role.OWNER, Role.ADMIN}

    @property
    def can_set_google_client(self) -> bool:
        """Return whether this member may set the install's Google client.

        One client serves every organization, so only owners of the organization that runs the Console may.
        """
        return self.role == Role.OWNER and self.organization.runs_console


class Invitation(models.Model):
    """An invitation to join.

    Admins can copy one of its two links; only the other, emailed one proves the address.
    """

    class Mail(models.TextChoices):
        NONE = "", "Not emailed"
        WAITING = "waiting", "Email on its way"
        SENT = "sent", "Emailed"
        FAILED = "failed", "Email failed"

    id = id_field("inv")
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=16, choices=Role)
    invited_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    # The copyable link is derived from this and the secret key. The salt changes when someone who saw that
    # link can no longer grant the role.
    salt = models.CharField(max_length=64)
    seen_by = models.ManyToManyField(Membership, related_name="invitations_seen")
    emailed_hash = models.CharField(max_length=64, blank=True)
    mail = models.CharField(max_length=8, choices=Mail, blank=True, db_index=True)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "email"], name="one_invitation_each")]


class JoinRule(models.Model):
    """Lets anyone join whose address at this domain has been verified by this sign-in provider."""

    id = id_field("jr")
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="join_rules")
    domain = models.CharField(max_length=253, db_index=True)
    provider = models.CharField(max_length=200)
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["organization", "domain", "provider"], name="one_rule_per_domain")
        ]


class VouchedAddress(models.Model):
    """An address that a sign-in provider has verified for this user.

    It is kept after the identity is removed, so that a former member cannot rejoin under a new account.
    """

    user = models.ForeignKey(User, models.CASCADE, related_name="vouched_addresses", db_index=False)
    email = models.EmailField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "email"], name="each_address_once")]


class Project(models.Model):
    class Visibility(models.TextChoices):
        PRIVATE = "private"
        PUBLIC = "public"
        PROTECTED_LINK = "protected_link"

    id = id_field("p")
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="projects")
    slug = models.SlugField(max_length=64)
    name = models.CharField(max_length=120)
    description = models.CharField(max_length=500, blank=True)
    # The upstream client's default for pages, which we do not host. It gives nobody access here.
    default_visibility = models.CharField(max_length=16, choices=Visibility, default=Visibility.PRIVATE)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "slug"], name="one_project_per_slug")]


class ProjectMember(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="project_roles")
    is_admin = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "membership"], name="once_per_project")]


class SetupLink(models.Model):
    """The one-time link that creates the install's first owner."""

    token_hash = models.CharField(max_length=64, primary_key=True)
    expires_at = models.DateTimeField()


class Event(models.TextChoices):
    MEMBER_ADDED = "member.added", "Member added"
    MEMBER_REMOVED = "member.removed", "Member removed"
    ROLE_CHANGED = "member.role", "Role changed"
    INVITED = "invitation.made", "Invited"
    INVITATION_WITHDRAWN = "invitation.withdrawn", "Invitation withdrawn"
    JOIN_RULE_CHANGED = "join_rule.changed", "Joining by domain changed"
    ORGANIZATION_CHANGED = "organization.changed", "Organization settings changed"
    SIGN_IN_CHANGED = "sign_in.changed", "Sign-in changed"
    PROJECT_CREATED = "project.created", "Project created"
    PROJECT_CHANGED = "project.changed", "Project changed"
    PROJECT_DELETED = "project.deleted", "Project deleted"
    MACHINE_LINKED = "machine.linked", "Machine logged in"
    MACHINE_REFUSED = "machine.refused", "Machine login denied"
    MACHINE_CHANGED = "machine.changed", "Machine changed"
    MACHINE_REMOVED = "machine.removed", "Machine removed"
    INSTALL_CODE_CHANGED = "install_code.changed", "Install code"
    AGENT_ASKED = "agent.asked", "Asked another machine's agent"
    LOGIN_ENDED = "login.ended", "Machine logged out"
    GOOGLE_CLIENT_SET = "google_client.set", "Google client set"
    CONNECTION_ADDED = "connection.added", "Account connected"
    CONNECTION_RENEWED = "connection.renewed", "Account reconnected"
    CONNECTION_EXPIRED = "connection.expired", "Connection expired"
    CONNECTION_REVOKED = "connection.revoked", "Account disconnected"
    DEFAULT_CHANGED = "connection.default", "Default account changed"
    GRANT_GIVEN = "grant.given", "Assistant allowed"
    GRANT_REMOVED = "grant.removed", "Assistant removed"
    GRANT_TOKEN_REFUSED = "grant.token_refused", "Assistant's old token refused"
    CHAT_LINKED = "chat.linked", "Chat linked"
    CHAT_UNLINKED = "chat.unlinked", "Chat unlinked"
    CONSENT_GIVEN = "consent.given", "Agent allowed"
    CONSENT_WITHDRAWN = "consent.withdrawn", "Agent removed"
    MODE_CHANGED = "agent.mode", "Mode changed"
    AGENT_DELETED = "agent.deleted", "Agent deleted"
    CRON_CHANGED = "cron.changed", "Cron job"
    LIBRARY_CHANGED = "library.changed", "Library"
    PAUSE_CHANGED = "pause.changed", "Pause"
    SHARING_CHANGED = "sharing.changed", "Shared account changed"
    SHARE_ENDED = "sharing.ended", "Sharing ended"
    TOOLS_CHANGED = "tools.changed", "Tool settings changed"
    RULES_CHANGED = "rules.changed", "Label or recipient rules changed"
    LIMITS_CHANGED = "limits.changed", "Organization limits changed"
    LOG_EXPORTED = "log.exported", "Exported"
    RETENTION_CHANGED = "log.retention", "Retention changed"
    APPROVAL_REQUESTED = "approval.requested", "Approval requested"
    APPROVAL_APPROVED = "approval.approved", "Approved"
    APPROVAL_DENIED = "approval.denied", "Denied"
    TOOL_RAN = "tool.ran", "Ran"
    TOOL_REFUSED = "tool.refused", "Refused"
    TOOL_FAILED = "tool.failed", "Failed"
    TOOL_UNKNOWN = "tool.unknown", "Outcome unknown"


class AuditEvent(models.Model):
    """One entry of the audit log.

    Admins read these rows, so they never hold mail, subjects, recipients, searches or label names.
    """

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
        # Every tool call writes to both. logs/queries.py serves each filter from these two.
        indexes = [
            models.Index(fields=["organization", "event", "at", "id"], name="audit_by_organization"),
            models.Index(fields=["member", "event", "at", "id"], name="audit_by_member"),
        ]
