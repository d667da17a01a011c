"""Comments on proposals, and resolving their threads."""

from django.utils import timezone

from library import access, proposals
from library.models import Comment, Proposal
from library.publishing import locked
from organizations.models import Membership
from ravi_console.core.errors import AccessDenied, Conflict, NotFound, PayloadInvalid

LONGEST, MOST = 4000, 500


def can_comment(member: Membership, proposal: Proposal) -> bool:
    takes_part = proposal.author_id == member.pk or access.can_propose(member, proposal.item.project)
    return proposal.is_open and takes_part


def can_resolve(member: Membership, proposal: Proposal, comment: Comment, *, reviews: bool) -> bool:
    """Return whether the member may resolve this thread. `reviews` is `access.can_publish` for the item."""
    takes_part = reviews or member.pk in {proposal.author_id, comment.author_id}
    return proposal.is_open and comment.parent_id is None and takes_part


def _thread(proposal: Proposal, comment_id: str) -> Comment:
    if comment := proposal.comments.filter(pk=comment_id, parent=None).first():
        return comment
    raise NotFound("This proposal has no such comment.")


def _require_place(proposal: Proposal, path: str, line: int | None) -> None:
    """Raise `PayloadInvalid` unless the proposal has the file and line that a comment names."""
    if line is not None:
        text = proposal.files.get(path)
        if text is None:
            raise PayloadInvalid("To comment on a line, choose one of the proposal's files.")
        if not 1 <= line <= text.removesuffix("\n").count("\n") + 1:
            raise PayloadInvalid(f"{path} has no line {line}.")
    elif path and path not in proposal.files:
        base = proposal.item.versions.filter(number=proposal.base_version).first()
        if not base or path not in base.files:
            raise PayloadInvalid("The proposal has no such file.")


def add(
    member: Membership,
    proposal: Proposal,
    body: str,
    *,
    shown: str,
    path: str = "",
    line: int | None = None,
    parent_id: str = "",
) -> Comment:
    """Add a comment, or a reply to `parent_id`, which takes its thread's file and line.

    `shown` is the fingerprint of the proposal as the member saw it. If it has changed, `line` may be wrong.
    """
    with locked(member, proposal.item.kind, proposal.item.slug, proposal):
        proposals.require_open(proposal)
        if not can_comment(member, proposal):
            raise AccessDenied("Your role can read proposals, but not comment on them.")
        if not 1 <= len(body := body.replace("\r\n", "\n").strip()) <= LONGEST:
            raise PayloadInvalid(f"A comment has 1 to {LONGEST:,} characters.")
        if proposal.comments.count() >= MOST:
            raise Conflict(f"A proposal takes at most {MOST} comments.")
        comment = Comment(proposal=proposal, author=member, body=body, round=proposal.round)
        if parent_id:
            comment.parent = parent = _thread(proposal, parent_id)
            comment.path, comment.line, comment.round = parent.path, parent.line, parent.round
        else:
            if line is not None and shown != proposals.fingerprint(proposal):
                raise Conflict("The proposal changed while you were writing. Check the line's number.")
            _require_place(proposal, path, line)
            comment.path, comment.line = path, line
        comment.save(force_insert=True)
        return comment


def set_resolved(member: Membership, proposal: Proposal, comment_id: str, *, resolved: bool) -> Comment:
    with locked(member, proposal.item.kind, proposal.item.slug, proposal):
        proposals.require_open(proposal)
        comment = _thread(proposal, comment_id)
        if not can_resolve(
            member, proposal, comment, reviews=access.can_publish(member, proposal.item.project)
        ):
            raise AccessDenied("Only its author, the proposal's author or a reviewer can resolve a comment.")
        comment.resolved_at, comment.resolved_by = (timezone.now(), member) if resolved else (None, None)
        comment.save(update_fields=["resolved_at", "resolved_by"])
        return comment
