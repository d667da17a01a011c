"""An approval's life: asked for, decided in a browser, spent once, erased."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agents_directory.machines.models import Machine
from agents_directory.turns import notices, reads
from agents_directory.turns.kinds import Source, Speaker
from agents_directory.turns.turn import Turn
from approvals import follow_ups, limits
from approvals.errors import (
    ApprovalDenied,
    ApprovalInvalid,
    ApprovalRequired,
    ApprovalSpent,
    DeniedWithNote,
    waiting_for,
)
from approvals.models import OPEN, Approval, State
from organizations import audit
from organizations.models import Event, Membership
from ravi_console.core.crypto import sealer
from ravi_console.core.errors import Conflict, ConsoleError
from ravi_console.core.text import label

TIME_TO_DECIDE = timedelta(minutes=15)
TIME_TO_RUN = timedelta(minutes=10)
KEPT_AFTER_END = timedelta(days=1)
NOTE_CHARS = 500
_TURNS_REMEMBERED = 100


@dataclass(frozen=True)
class Request:
    """An action that needs approval, and how to show it."""

    holder: Membership
    # Identifies the exact action and its asker. An approval can be spent only on an action with its digest.
    digest: str
    tool: str
    # What the action uses, such as a connection: its id, and its name for the holder.
    target_id: str
    account: str
    title: str
    turn: Turn
    # Why it needs approval: a code for programs, and sentences for the holder.
    reason: str
    explanations: list[str]
    # The template shows the content's `preview`.
    template: str
    content: dict[str, Any]
    # An approval asked for before this time was shown without something that the holder must know.
    not_before: datetime | None = None
    is_draft: bool = False
    # Warnings and background that help the holder to judge it. They are no part of the digest.
    # None means that they have not been worked out yet: see `HintsNeeded`.
    hints: dict[str, Any] | None = field(default_factory=dict)


class HintsNeeded(Exception):
    """`spend` has to create an approval, and the request has no hints yet.

    Leave the transaction, work the hints out, and call again. So no lock is held while that takes its time.
    """


def _record(event: Event, approval: Approval, *, actor: str = "", reason: str = "") -> None:
    subject = f"{approval.title} ({approval.account})"
    audit.record(
        event,
        approval.holder,
        actor=actor,
        subject=subject,
        target_id=approval.pk,
        tool=approval.tool,
        reason=reason,
    )


def _describe_asker(request: Request) -> str:
    """Who asks, in words for the holder. It names the machine's operator if that is someone else."""
    operator = request.turn.membership
    return f"{request.turn}" + (
        "" if operator == request.holder else f". Its machine is run by {operator.user.email}"
    )


def _ask(request: Request) -> ConsoleError:
    """Create a pending approval in place of any open one, and return the error that tells the asker to wait."""
    approval = Approval(
        holder=request.holder,
        digest=request.digest,
        tool=request.tool,
        target_id=request.target_id,
        account=request.account,
        title=request.title,
        asker=_describe_asker(request)[:400],
        asker_key=request.turn.asker,
        agent_id=request.turn.agent.pk if request.turn.agent else "",
        source_id=request.turn.source_id,
        for_guest=limits.is_guest(request.turn, request.holder),
        is_draft=request.is_draft,
        reason=request.reason,
        explanations=request.explanations,
        template=request.template,
        turn_keys=[request.turn.key] if request.turn.key else [],
        expires_at=timezone.now() + TIME_TO_DECIDE,
    )
    if too_many := limits.check_room(approval):
        return too_many
    if request.hints is None:
        raise HintsNeeded
    Approval.objects.filter(digest=request.digest, state__in=OPEN).update(state=State.EXPIRED)
    approval.sealed = sealer().seal(request.content | {"hints": request.hints}, place=approval.pk)
    approval.save(force_insert=True)
    _record(Event.APPROVAL_REQUESTED, approval, actor=approval.asker, reason=" ".join(request.explanations))
    return _tell_holder(request, waiting_for(approval))


def _tell_holder(request: Request, waiting: ApprovalRequired) -> ApprovalRequired:
    """Have the daemon give the approval's link to its holder, and return the error unchanged."""
    notices.add(request.turn, request.holder, waiting.describe()["chatLine"])
    return waiting


def _add_turn(approval: Approval, turn_key: str) -> None:
    """Record that this turn asked too, so that a denial holds for the rest of it."""
    if turn_key and turn_key not in approval.turn_keys:
        approval.turn_keys = [*approval.turn_keys[-_TURNS_REMEMBERED:], turn_key]
        approval.save(update_fields=["turn_keys"])


def remembered(digest: str) -> list[Approval]:
    """This action's approvals that are open, or ended in the last day."""
    return list(Approval.objects.filter(digest=digest, sealed__isnull=False).defer("sealed"))


def unfinished(digest: str) -> bool:
    """Whether this action was put to its holder in the last day, and has not happened."""
    return any(approval.state != State.CONSUMED for approval in remembered(digest))


def _applicable_approval(request: Request) -> Approval | None:
    """The approval that applies to a repeated action which names none: a denial that still holds, or an open one."""
    found = None
    for approval in remembered(request.digest):
        if approval.state == State.DENIED:
            if not approval.denial_reported or request.turn.key in approval.turn_keys:
                return approval
        elif approval.status in OPEN:
            found = approval
    return found


def _denial(approval: Approval, turn: Turn) -> ApprovalDenied:
    """The error for a denied approval, with the holder's note if they wrote one."""
    if not (note := approval.note()):
        return ApprovalDenied(approvalId=approval.pk)
    if approval.holder_id != turn.membership.pk:
        # Someone other than the operator wrote it, and it could steer the agent as a mail could.
        reads.note_read(turn, Source.NOTE)
    return DeniedWithNote.saying(note, approval.pk)


def spend(request: Request, approval_id: str = "") -> Approval | ConsoleError:
    """Use up the action's approval, or say why it cannot run yet.

    Call it in a transaction that runs alone for this digest. The refusal is returned, not raised,
    because a new approval has to be committed with it.
    """
    if approval_id:
        approval = Approval.objects.filter(pk=approval_id, digest=request.digest).defer("sealed").first()
        if not approval:
            return ApprovalInvalid()
    elif not (approval := _applicable_approval(request)):
        return _ask(request)

    match approval.status:
        case State.CONSUMED:
            return ApprovalSpent(approvalId=approval.pk)
        case State.EXPIRED:
            return ApprovalInvalid("This approval has expired.")
        case State.DENIED:
            _add_turn(approval, request.turn.key)
            Approval.objects.filter(pk=approval.pk).update(denial_reported=True)
            return _denial(approval, request.turn)
    changed_hands = approval.holder_id != request.holder.pk
    if changed_hands or (request.not_before and approval.created_at < request.not_before):
        return _ask(request)
    if approval.state == State.PENDING:
        _add_turn(approval, request.turn.key)
        return _tell_holder(request, waiting_for(approval, named=bool(approval_id)))
    if not Approval.objects.filter(pk=approval.pk, state=State.APPROVED).update(state=State.CONSUMED):
        return ApprovalInvalid("This approval was withdrawn.")
    return approval


def give_back(approval_id: str) -> None:
    """Make a spent approval usable again while its time lasts, because its action surely did not happen.

    Call it under the same lock as `spend`.
    """
    spent = Approval.objects.filter(pk=approval_id, state=State.CONSUMED)
    # A repeat may have asked anew in the meantime; the holder has already answered that question.
    same_action = Approval.objects.filter(digest__in=spent.values("digest"))
    same_action.filter(state=State.PENDING).update(state=State.EXPIRED)
    approved_again = same_action.filter(state=State.APPROVED).exists()
    spent.update(state=State.EXPIRED if approved_again else State.APPROVED)


@transaction.atomic
def decide(approval: Approval, *, shown_digest: str, approve: bool, note: str = "") -> None:
    """Approve or deny, if the page showed this very action. The caller has checked that the holder is signed in."""
    now = timezone.now()
    # Until it runs, a person can still take back their approval.
    undecided = [State.PENDING] if approve else OPEN
    changed = Approval.objects.filter(
        pk=approval.pk, digest=shown_digest, state__in=undecided, expires_at__gt=now
    ).update(
        state=State.APPROVED if approve else State.DENIED,
        decided_at=now,
        expires_at=now + TIME_TO_RUN if approve else now,
    )
    if not changed:
        raise Conflict(
            "This request was already decided, has expired, or is not the one that the page showed."
        )
    if not approve and (note := label(note, NOTE_CHARS)) and (content := approval.content()):
        sealed = sealer().seal(content | {"note": note}, place=approval.pk)
        Approval.objects.filter(pk=approval.pk).update(sealed=sealed)
    _record(Event.APPROVAL_APPROVED if approve else Event.APPROVAL_DENIED, approval)
    follow_ups.schedule(approval)


def withdraw(matching: Q) -> None:
    """End the matching approvals, because what they were for is gone or paused."""
    now = timezone.now()
    Approval.objects.filter(matching, state__in=OPEN).update(state=State.EXPIRED, expires_at=now)
    # A spent one is given back if its action fails, so it must expire now too.
    Approval.objects.filter(matching, state=State.CONSUMED, expires_at__gt=now).update(expires_at=now)


def withdraw_for_machine(machine: Machine) -> None:
    """End the open approvals that the machine or its agents asked for, and those about its agents."""
    agents = machine.agents.values("pk")
    agentless = [Turn(machine.membership, machine, speaker=speaker).asker for speaker in Speaker]
    withdraw(Q(agent_id__in=agents) | Q(target_id__in=agents) | Q(asker_key__in=agentless))


def expire_and_erase() -> None:
    """Expire the approvals whose time is up, and erase the content of those that ended a day ago."""
    now = timezone.now()
    Approval.objects.filter(state__in=OPEN, expires_at__lte=now).update(state=State.EXPIRED)
    # An approval ends at most TIME_TO_DECIDE before its `expires_at`.
    ended_by = now - KEPT_AFTER_END + TIME_TO_DECIDE
    Approval.objects.filter(sealed__isnull=False, expires_at__lt=ended_by).update(sealed=None)
