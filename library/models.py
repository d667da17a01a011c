"""The Library's items, with their versions, proposals, comments and pins, and the theme in use."""

from django.db import models
from django.utils import timezone

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from organizations import audit
from organizations.models import Event, Membership, Organization, Project
from ravi_console.core.db import id_field

ORG = "org"


class _Described(models.Model):
    name = models.CharField(max_length=120)
    description = models.CharField(max_length=1024)
    # Whether it may load in turns that are not the operator's own.
    external_allowed = models.BooleanField(default=False)

    class Meta:
        abstract = True


class _Content(_Described):
    note = models.CharField(max_length=500, blank=True)
    content_hash = models.CharField(max_length=64)
    # Text by path.
    files = models.JSONField()

    class Meta:
        abstract = True


class Item(_Described):
    """A skill, agent definition, theme or widget.

    Its name and description are copied from its current version.
    """

    id = id_field("li")
    organization = models.ForeignKey(Organization, models.PROTECT, related_name="+", db_index=False)
    # `org`, or its project's slug. When the project is deleted, the item stays, unseen, so that a later one of
    # the same name reuses no version's number.
    scope = models.CharField(max_length=64)
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=6)
    slug = models.CharField(max_length=64)
    # The number of its current version. Null while it has only proposals.
    number = models.PositiveIntegerField(null=True)
    content_hash = models.CharField(max_length=64, blank=True)
    published_at = models.DateTimeField(null=True)
    published_by = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    archived = models.BooleanField(default=False)
    # The text that a search looks in, in lower case.
    words = models.TextField()
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["organization", "kind", "slug"], name="item_by_slug")]

    @property
    def ref(self) -> str:
        return f"{self.scope}/{self.slug}"

    @property
    def path(self) -> str:
        return f"/library/{self.kind}s/{self.ref}"

    def record_change(self, member: Membership, reason: str, *, actor: str = "") -> None:
        """Write a change to this item in the organization's audit log."""
        subject = f"The {self.kind} {self.ref}"
        audit.record(
            Event.LIBRARY_CHANGED, member, actor=actor, subject=subject, target_id=self.pk, reason=reason
        )


class Version(_Content):
    """One published version of an item. It is never changed."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    published_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    published_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "number"], name="one_version_per_number")]


class Proposal(_Content):
    """A suggested new version of an item, which a reviewer publishes or rejects."""

    class Status(models.TextChoices):
        DRAFT = "draft"
        PROPOSED = "proposed"
        PUBLISHED = "published"
        SUPERSEDED = "superseded"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    OPEN = (Status.DRAFT, Status.PROPOSED)

    id = id_field("lp")
    item = models.ForeignKey(Item, models.CASCADE, related_name="proposals", db_index=False)
    number = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status)
    round = models.PositiveIntegerField(default=1)
    # 0 for a new item.
    base_version = models.PositiveIntegerField()
    published_version = models.PositiveIntegerField(null=True)
    file_count = models.PositiveIntegerField()
    total_bytes = models.PositiveIntegerField()
    author = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    # The agent that last wrote it for its author, if one did.
    agent_id = models.CharField(max_length=120, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    proposed_at = models.DateTimeField(null=True)
    decided_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    decision_reason = models.CharField(max_length=500, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "number"], name="one_proposal_per_number")]

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    @property
    def is_stale(self) -> bool:
        return self.is_open and self.base_version != (self.item.number or 0)

    @property
    def review_path(self) -> str:
        return f"{self.item.path}/proposals/{self.number}"


class Comment(models.Model):
    id = id_field("lc")
    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="comments")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    path = models.CharField(max_length=255, blank=True)
    line = models.PositiveIntegerField(null=True)
    # The proposal's round when this was written. The comment is outdated once there is a later round.
    round = models.PositiveIntegerField()
    body = models.TextField()
    author = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")


class Pin(models.Model):
    """Loads a skill, at its latest version, in each new session of one agent."""

    id = id_field("pn")
    item = models.ForeignKey(Item, models.CASCADE, related_name="pins", db_index=False)
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="pins")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    pinned_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "agent"], name="one_pin_each")]


class ActiveTheme(models.Model):
    """The theme of an organization, or of one of its projects."""

    organization = models.ForeignKey(Organization, models.PROTECT, related_name="+")
    project = models.OneToOneField(Project, models.CASCADE, null=True, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    set_by = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    set_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organization"], condition=models.Q(project=None), name="one_theme"
            )
        ]
