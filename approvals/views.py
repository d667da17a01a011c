"""The pages on which a holder decides: one approval, the list "Waiting for you", and several drafts at once.

The tool supplies the preview inside the decision page. A mail that would be sent is always decided alone.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_http_methods

from approvals import lifecycle
from approvals.models import Approval, State, pending
from organizations.access import held_by
from ravi_console.core.crypto import digest
from ravi_console.core.errors import Conflict
from ravi_console.core.pages import notice, posted_choice

# What came of a spent approval: a tone (good, warn, harm, or none while it runs) and a sentence.
OutcomeOf = Callable[[Approval], tuple[str, str] | None]


DRAFTS_AT_ONCE = 25
_DRAFT_FIELD = "draft:"


def decide_as_shown(approval: Approval, shown_digest: str, *, approve: bool, note: str = "") -> None:
    """Approve or deny the action that the page showed. Raise Conflict if it has changed, ended or cannot be shown."""
    if approve and approval.content() is None:
        raise Conflict("This request can no longer be shown, so it cannot be approved.")
    lifecycle.decide(approval, shown_digest=shown_digest, approve=approve, note=note)


@require_http_methods(["GET", "POST"])
def decision(request: HttpRequest, approval_id: str, *, outcome_of: OutcomeOf) -> HttpResponse:
    """Show an approval to its holder, and record their decision on POST.

    An htmx poll gets only the countdown, or the progress of the approved action.
    """
    polling = "HX-Request" in request.headers
    rows = Approval.objects.filter(held_by(request, "holder"), pk=approval_id)
    approval = (rows.defer("sealed") if polling else rows).first()
    if not approval:
        text = "This link is for someone else, or it does not exist. Check that you are signed in as the right person."
        return notice(request, "Nothing to approve here", text, status=404)

    if request.method == "POST":
        approve = posted_choice(request, "decision", {"approve", "deny"}) == "approve"
        shown, note = request.POST.get("digest", ""), request.POST.get("note", "")
        try:
            decide_as_shown(approval, shown, approve=approve, note=note)
        except Conflict as late:
            messages.warning(request, late.message)
        return redirect("approval", approval.pk)

    outcome = outcome_of(approval) if approval.state != State.PENDING else None
    context = {
        "approval": approval,
        "status": approval.status,
        "minutes_left": approval.minutes_left,
        "outcome": outcome,
        "changing": approval.status == State.APPROVED or (outcome and not outcome[0]),
    }
    if polling and "clock" in request.GET:
        if approval.status != State.PENDING:
            return HttpResponse(headers={"HX-Refresh": "true"})
        return render(request, "approvals/clock.html", context)
    if polling:
        return render(request, "approvals/progress.html", context)
    whole = {"content": approval.content(), "note_chars": lifecycle.NOTE_CHARS}
    return render(request, "approvals/decision.html", context | whole)


def pending_for(request: HttpRequest) -> QuerySet[Approval]:
    """Return the approvals that the signed-in person can still decide."""
    # Oldest first: a new request joins the end, and moves no row under a thumb.
    return pending().filter(held_by(request, "holder")).order_by("created_at")


def waiting_context(request: HttpRequest) -> dict[str, Any]:
    """Return the template context of the list "Waiting for you", with a version that changes when the list does."""
    rows = pending_for(request).defer("sealed")
    waiting = [(approval, approval.minutes_left) for approval in rows]
    return {
        "waiting": waiting,
        "waiting_drafts": sum(approval.is_draft for approval, _ in waiting),
        "waiting_version": digest("waiting", [(a.pk, left) for a, left in waiting])[:16],
    }


@require_GET
def waiting_list(request: HttpRequest) -> HttpResponse:
    """Answer an htmx poll with the list "Waiting for you", or with 204 if the page has this version already."""
    context = waiting_context(request)
    if request.GET.get("seen") == context["waiting_version"]:
        return HttpResponse(status=204)
    return render(request, "approvals/waiting.html", context)


def _decide_ticked_drafts(request: HttpRequest) -> None:
    """Approve or deny the drafts that were ticked in the form, and tell the person how many were left out."""
    approve = posted_choice(request, "decision", {"approve", "deny"}) == "approve"
    ticked = [name.removeprefix(_DRAFT_FIELD) for name in request.POST if name.startswith(_DRAFT_FIELD)]
    done = 0
    for approval in pending_for(request).filter(is_draft=True, pk__in=ticked[:DRAFTS_AT_ONCE]):
        with suppress(Conflict):
            decide_as_shown(approval, request.POST.get(_DRAFT_FIELD + approval.pk, ""), approve=approve)
            done += 1
    if done:
        messages.success(request, f"{'Approved' if approve else 'Denied'} {done} draft{pluralize(done)}.")
    if missed := len(ticked) - done:
        why = "already decided, expired, or not what the page showed"
        messages.warning(request, f"Left out {missed} draft{pluralize(missed)}: {why}.")
    if not ticked:
        messages.warning(request, "No draft was ticked, so nothing was decided.")


@require_http_methods(["GET", "POST"])
def decide_drafts(request: HttpRequest) -> HttpResponse:
    """Show the drafts that wait for the person on one page, and decide the ticked ones on POST."""
    if request.method == "POST":
        _decide_ticked_drafts(request)
        return redirect("approve_together")
    rows = list(pending_for(request).filter(is_draft=True)[: DRAFTS_AT_ONCE + 1])
    drafts = [(row, content, row.minutes_left) for row in rows[:DRAFTS_AT_ONCE] if (content := row.content())]
    return render(request, "approvals/together.html", {"drafts": drafts, "more": len(rows) > DRAFTS_AT_ONCE})
