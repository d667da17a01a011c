"""Chat links, which say which member a chat's author is, and the requests to make them."""

from django.db import models
from django.utils import timezone

from agents_directory.machines.models import Machine
from organizations.models import Membership
from ravi_console.core.db import id_field


class _AboutAChat(models.Model):
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="+")
    # The machine's own id and name for the chat's author.
    contact_id = models.CharField(max_length=120)
    contact_name = models.CharField(max_length=120, blank=True)
    identities = models.JSONField(default=dict)

    class Meta:
        abstract = True


class ChatLink(_AboutAChat):
    """A contact's link to a member: on this machine, what the contact writes counts as the member's request."""

    id = id_field("b")
    membership = models.ForeignKey(Membership, models.PROTECT, related_name="chat_links")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["machine", "contact_id"], name="one_link_per_contact")]


class LinkRequest(_AboutAChat):
    """A machine's request to link a contact's chat, which waits for that person to approve it in a browser."""

    class State(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        DENIED = "denied"
        CANCELLED = "cancelled"

    id = id_field("lr")
    state = models.CharField(max_length=9, choices=State, default=State.PENDING)
    # Keyed hashes of what the chat service says of the author. The approver must match one.
    email_hash = models.CharField(max_length=64, blank=True)
    phone_hash = models.CharField(max_length=64, blank=True)
    tries = models.PositiveSmallIntegerField(default=0)
    # The turn that asked, if any. Its daemon delivers the approval URL.
    turn_id = models.CharField(max_length=32, db_index=True, blank=True)
    approved_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(db_index=True)

    @property
    def status(self) -> str:
        """The state, or "expired" for a pending request whose time has run out."""
        return (
            "expired"
            if self.state == self.State.PENDING and self.expires_at <= timezone.now()
            else self.state
        )
