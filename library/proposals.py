"""A proposal's life: written with `ravi`, and decided in the browser."""

from django.db.models import Max
from django.utils import timezone

from library import access, packages, publishing
from library.models import Item, Proposal
from library.publishing import Content, locked
from organizations.models import Membership
from ravi_console.core.crypto import digest
from ravi_console.core.errors import AccessDenied, Conflict

MOST_OPEN = 100
Status = Proposal.Status


class NotYours(AccessDenied):
    code = "LIBRARY_PROPOSAL_NOT_YOURS"
    exit_code = 3
    message = "Only a proposal's author can change or withdraw it."


def require_open(proposal: Proposal) -> None:
    if not proposal.is_open:
        raise Conflict(
            f"That proposal is {proposal.status}.", reason="proposal_closed", status=proposal.status
        )


def _require_author(member: Membership, proposal: Proposal) -> None:
    if proposal.author_id != member.pk:
        raise NotYours
    require_open(proposal)


def prepare(
    member: Membership, item: Item, content: Content, proposal: Proposal | None, base_version: int | None
) -> Proposal:
    """Return `proposal`, or else a new one, with this content and unsaved.

    Call it and `save` inside one `locked`.
    """
    if not access.can_propose(member, item.project):
        raise AccessDenied("Your role can read the Library, but not propose to it.")
    if proposal:
        _require_author(member, proposal)
    elif Proposal.objects.filter(author=member, status__in=Proposal.OPEN).count() >= MOST_OPEN:
        raise Conflict(f"You have {MOST_OPEN} open proposals. Withdraw one first.", reason="too_many_open")
    proposal = proposal or Proposal(item=item, author=member, status=Status.DRAFT)
    if base_version is not None:
        publishing.require_base(item, base_version)
        proposal.base_version = base_version
    if item.number and content.is_current_in(item):
        raise Conflict(f"That is what {item.ref} has already.", reason="unchanged")
    publishing.require_slug_free(item)
    for column, value in content.columns().items():
        setattr(proposal, column, value)
    proposal.file_count, proposal.total_bytes = (
        len(content.files),
        sum(map(packages.size, content.files.values())),
    )
    return proposal


def save(proposal: Proposal, *, submit: bool, agent_id: str, actor: str) -> None:
    """Save a prepared proposal. Changing one that is already under review starts a new round."""
    item, now = proposal.item, timezone.now()
    if item._state.adding:
        # Without its text, since a draft is not for everyone who can see the item.
        publishing.copy_details(item, Content(item.slug, "", False, {}))
        item.save()
    if proposal._state.adding:
        proposal.number = (item.proposals.aggregate(last=Max("number"))["last"] or 0) + 1
    if proposal.status == Status.PROPOSED:
        proposal.round += 1
    elif submit:
        proposal.status, proposal.proposed_at = Status.PROPOSED, now
    proposal.agent_id, proposal.updated_at = agent_id, now
    proposal.save()
    item.record_change(proposal.author, f"Wrote proposal {proposal.number}", actor=actor)


def fingerprint(proposal: Proposal) -> str:
    """Return a digest of the proposal's content.

    A review form carries it, so that what is published is what was seen.
    """
    return digest("proposal", proposal.pk, proposal.base_version, Content.of(proposal).columns())


def _close(member: Membership, proposal: Proposal, status: Status, reason: str = "") -> None:
    proposal.status, proposal.decision_reason = status, reason
    proposal.decided_at, proposal.decided_by = timezone.now(), member
    proposal.save()
    proposal.item.record_change(member, f"{status.label} proposal {proposal.number}")


def _require_proposed(member: Membership, proposal: Proposal) -> None:
    access.require_publisher(member, proposal.item.project)
    require_open(proposal)
    if proposal.status == Status.DRAFT:
        raise Conflict("Its author has not submitted this draft.", reason="draft")


def submit(member: Membership, proposal: Proposal) -> None:
    with locked(member, proposal.item.kind, proposal.item.slug, proposal):
        _require_author(member, proposal)
        if proposal.status == Status.DRAFT:
            proposal.status, proposal.proposed_at = Status.PROPOSED, timezone.now()
            proposal.save(update_fields=["status", "proposed_at"])
            proposal.item.record_change(member, f"Submitted proposal {proposal.number}")


def publish(member: Membership, proposal: Proposal, *, shown: str) -> None:
    """Publish the proposal as a new version. `shown`, the fingerprint that was reviewed, must match."""
    with locked(member, proposal.item.kind, proposal.item.slug, proposal):
        (item := proposal.item).refresh_from_db()
        _require_proposed(member, proposal)
        if shown != fingerprint(proposal):
            raise Conflict("The proposal changed while you were reading it. Read it again.", reason="changed")
        publishing.validate(item, content := Content.of(proposal))
        publishing.add_version(member, item, content, proposal.base_version)
        proposal.published_version = item.number
        _close(member, proposal, Status.PUBLISHED)


def reject(member: Membership, proposal: Proposal, reason: str) -> None:
    with locked(member, proposal.item.kind, proposal.item.slug, proposal):
        _require_proposed(member, proposal)
        _close(member, proposal, Status.REJECTED, reason)


def withdraw(member: Membership, proposal: Proposal) -> None:
    with locked(member, proposal.item.kind, proposal.item.slug, proposal):
        _require_author(member, proposal)
        _close(member, proposal, Status.WITHDRAWN)
