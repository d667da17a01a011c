"""Connections, the rules on them, who else may use them, and the ledger of writes."""

import re

from django.db import models
from django.urls import reverse
from django.utils import timezone

from agents_directory.agents.models import Agent
from approvals.models import Approval
from connectors.policy.labels import LabelRule
from organizations.models import Membership, Organization
from ravi_console.core.db import id_field, rows_with
from ravi_console.core.pages import absolute
from ravi_console.core.urls import ID_PATTERN


class Rules(models.Model):
    """One layer of rules: a connection's own, or those that narrow it for one agent."""

    # Settings by family and tool. Read them through `connectors.access.layers.tool_settings`.
    tools = models.JSONField(default=dict)
    labels = models.JSONField(default=dict)
    # Addresses and domains. NULL allows anyone; an empty list, nobody.
    recipients = models.JSONField(null=True)
    # Whether agents get sign-in codes and links. NULL means no for a connection, and "as the
    # connection says" for an agent.
    allows_sign_in_mail = models.BooleanField(null=True)
    # Rises with every change of `labels`, so that a writer who read an older one changes nothing.
    labels_version = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True

    @property
    def label_rule(self) -> LabelRule:
        return LabelRule.from_json(self.labels)


class AccessMode(models.TextChoices):
    FULL = "full"
    READ_ONLY = "read_only"


class Status(models.TextChoices):
    ACTIVE = "active", "Active"
    DEGRADED = "degraded", "Needs reconnecting"
    REVOKE_PENDING = "revoke_pending", "Disconnecting"
    REVOKED = "revoked_by_user", "Disconnected"


LIVE = (Status.ACTIVE, Status.DEGRADED)


class ConnectionManager(models.Manager["Connection"]):
    def in_order_of_choice(self, member: Membership) -> list["Connection"]:
        """The member's own connections, usable or not: the default first, then the newest.

        A disconnected one is included while it `keeps_place`.
        """
        rows = rows_with(Connection, membership_id=member.pk)
        ranked = [one for one in rows if not one.is_shared and (one.status in LIVE or one.keeps_place)]
        for one in ranked:
            one.membership = member
        return sorted(ranked, key=lambda one: (one.is_default, one.created_at), reverse=True)

    def live(self, member: Membership) -> list["Connection"]:
        """The member's own connections that are not disconnected: active ones first, in the order of choice."""
        connected = still_connected(self.in_order_of_choice(member))
        return sorted(connected, key=lambda one: one.status != Status.ACTIVE)


class Connection(Rules):
    """A connected Google account: a member's own, or a shared one that the member manages."""

    id = id_field("c")
    membership = models.ForeignKey(Membership, models.PROTECT, related_name="connections")
    # Google's permanent id for the account. Its address can change.
    account_id = models.CharField(max_length=255, db_index=True)
    email = models.CharField(max_length=320)
    sender_name = models.CharField(max_length=120, blank=True)
    display_name = models.CharField(max_length=120, blank=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.ACTIVE)
    access_mode = models.CharField(max_length=10, choices=AccessMode)
    scopes = models.JSONField(default=list)
    is_default = models.BooleanField(default=False)
    # Disconnected, but still in the order of choice, because the account after it has wider rules.
    # Agents are told to reconnect it until its holder does, or chooses a default.
    keeps_place = models.BooleanField(default=False)
    is_shared = models.BooleanField(default=False)
    paused = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    last_reauth_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    objects = ConnectionManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["membership", "account_id"],
                condition=models.Q(is_shared=False),
                name="one_connection_per_account",
            ),
            models.UniqueConstraint(
                fields=["membership"], condition=models.Q(is_default=True), name="one_default_connection"
            ),
        ]

    @property
    def is_paused(self) -> bool:
        """Whether this shared account is stopped, by an admin or because its manager has left."""
        return self.paused or bool(self.membership.ended_at)

    @property
    def url(self) -> str:
        return absolute(reverse("connection", args=[self.pk]))

    @property
    def lock_name(self) -> str:
        """The name of the lock for changes to this Google account. Every connection to the account shares it."""
        return f"account:{self.account_id}"


def still_connected(connections: list[Connection]) -> list[Connection]:
    return [connection for connection in connections if connection.status in LIVE]


def named(connections: list[Connection], id_or_address: str) -> Connection | None:
    """Find a connection by its id or its address, as a person typed it."""
    key = id_or_address.strip().lower()
    return next((one for one in connections if key in {one.pk, one.email.lower()}), None)


def id_or_empty(text: str) -> str:
    """The text if it has the form of an id, so that it is safe to look up, and otherwise ""."""
    return text if re.fullmatch(ID_PATTERN, text) else ""


class Credential(models.Model):
    """A connection's Google tokens. Only tasks read this table."""

    connection = models.OneToOneField(Connection, models.CASCADE, primary_key=True, related_name="+")
    sealed = models.BinaryField()
    # New with every write, so that a slow refresh cannot overwrite a reconnect.
    version = models.CharField(max_length=64)
    refreshing_until = models.DateTimeField(null=True)


class AgentRules(Rules):
    """The rules that narrow one connection for one agent."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="agent_rules")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="rules")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "agent"], name="one_rule_per_agent")]


class AgentMode(models.Model):
    """Whose account an agent uses for other people's requests. No row means Only when I ask."""

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="+")
    google = models.CharField(max_length=16)


class ConsentRequest(models.Model):
    """An agent's open request to use a member's account. Its link works only for that member, signed in."""

    id = id_field("cr")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    agent_title = models.CharField(max_length=120, blank=True)
    expires_at = models.DateTimeField(db_index=True)


class Consent(models.Model):
    """Someone else's agent may use this connection when its holder asks."""

    id = id_field("cs")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="consents")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="consents")
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="consents")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "membership"], name="one_consent_per_agent")]


class Share(models.Model):
    """Lets one agent use a shared account, in private chats, in groups or in both."""

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="share")
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="shares")
    private_chats = models.BooleanField()
    groups = models.BooleanField()

    @property
    def places(self) -> str:
        chosen = {"private chats": self.private_chats, "groups": self.groups}
        return " and ".join(name for name, allowed in chosen.items() if allowed)


class Grant(models.Model):
    """One MCP client's access. An assistant has one for each sign-in, and its agent's rules bind them all."""

    id = id_field("g")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="grants")
    client = models.ForeignKey("allauth_idp_oidc.Client", models.PROTECT, related_name="+")
    # The agent's rules for the connections that were chosen for this client. It may use no others.
    rules = models.ManyToManyField(AgentRules, related_name="grants")
    # allauth's id for the tokens that stem from one consent, which survives their rotation.
    oauth_grant_id = models.CharField(max_length=64, unique=True)
    given_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)
    # NULL once its tokens have ended. The row stays until the next sign-in, which is offered its accounts.
    expires_at = models.DateTimeField(db_index=True, null=True)

    @property
    def connection_ids(self) -> set[str]:
        return {rules.connection_id for rules in self.rules.all()}


class SpentRefreshToken(models.Model):
    """An MCP refresh token that was exchanged. It is kept so that a second use of it can be reported."""

    token_hash = models.CharField(max_length=64, primary_key=True)
    grant = models.ForeignKey(Grant, models.CASCADE, related_name="spent_tokens")
    at = models.DateTimeField(default=timezone.now, db_index=True)


class Limits(models.Model):
    """What an organization's admins allow at most. No row means no limits."""

    organization = models.OneToOneField(Organization, models.CASCADE, primary_key=True, related_name="limits")
    google_enabled = models.BooleanField(default=True)
    # Stops all use of the organization's accounts, and leaves every other setting as it is.
    paused = models.BooleanField(default=False)
    writes_allowed = models.BooleanField(default=True)
    shared_allowed = models.BooleanField(default=False)
    # The most permissive setting by family and tool, in the form of `ToolSettings`.
    ceilings = models.JSONField(default=dict)
    # Where MCP clients may have their OAuth codes sent. NULL allows any.
    redirect_hosts = models.JSONField(null=True)


class ConnectRequest(models.Model):
    """One trip to Google's consent page."""

    class State(models.TextChoices):
        PENDING = "pending"
        CONSUMED = "consumed"
        REJECTED = "rejected"

    id = id_field("pg")
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    token_hash = models.CharField(max_length=64, unique=True)
    oauth_state_hash = models.CharField(max_length=64, unique=True, null=True)
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    access_mode = models.CharField(max_length=10, choices=AccessMode)
    display_name = models.CharField(max_length=120, blank=True)
    reconnecting = models.ForeignKey(Connection, models.CASCADE, null=True, related_name="+")
    connection = models.ForeignKey(Connection, models.CASCADE, null=True, related_name="+")
    # For a shared account: the mailbox that the admin means, and who will manage it.
    shared_address = models.CharField(max_length=320, blank=True)
    manager = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="+")
    # Why it was rejected, for the terminal that waits.
    message = models.CharField(max_length=400, blank=True)
    expires_at = models.DateTimeField(db_index=True)

    @property
    def status(self) -> str:
        return (
            "expired"
            if self.state == self.State.PENDING and self.expires_at <= timezone.now()
            else self.state
        )


class Write(models.Model):
    """A row of the ledger: one attempt at a write, such as sending a mail. It holds none of the content."""

    class State(models.TextChoices):
        QUEUED = "queued"
        CLAIMED = "claimed"
        # The API reports this value as `sendState`, for every kind of write.
        DONE = "sent"
        FAILED = "failed"
        UNKNOWN = "unknown"

    # A tool may leave the id on what it creates, such as in a mail's header, to find it after a lost reply.
    id = id_field("s")
    connection = models.ForeignKey(Connection, models.PROTECT, related_name="writes", db_index=False)
    approval = models.ForeignKey(Approval, models.PROTECT, null=True, related_name="writes")
    tool = models.CharField(max_length=64)
    # The id of the tool's `WriteKind`, such as "mail" or "draft".
    kind = models.CharField(max_length=32)
    state = models.CharField(max_length=8, choices=State, default=State.QUEUED)
    # A keyed hash that identical writes share. Empty if the tool gave no `duplicate_key`.
    content_hash = models.CharField(max_length=64, db_index=True, blank=True)
    # A keyed hash of the asker and their Idempotency-Key, and a digest of the request that it came with.
    idempotency_hash = models.CharField(max_length=64, unique=True, null=True)
    request_digest = models.CharField(max_length=64, blank=True)
    # The actor and subject of the audit entry that is written when the write ends.
    asker = models.CharField(max_length=400)
    subject = models.CharField(max_length=400)
    # What the tool needs to find or undo the change: ids and flags, never content.
    kept = models.JSONField(null=True)
    # The tool's result once it is done, which has only Google's ids.
    result = models.JSONField(null=True)
    failure = models.CharField(max_length=400, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    # Queued: the last moment to claim it. Claimed: when it goes stale. Unknown: when to look again.
    due_at = models.DateTimeField(null=True)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "connectors_send"
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="send_due"),
            models.Index(fields=["connection", "created_at"], name="send_by_connection"),
        ]


class Familiar(models.Model):
    """A keyed hash of an address that the holder approved a mail to, or of a spelling near its domain."""

    hash = models.CharField(max_length=64, primary_key=True)
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="+")
