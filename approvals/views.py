"""The decision page's frame. Only a signed-in holder gets here."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from approvals import lifecycle
from approvals.models import Approval, State
from organizations.access import held_by
from ravi_console.core.errors import Conflict
from ravi_console.core.pages import notice, posted_choice

# What came of a spent approval: a tone (good, warn, harm, or none while it runs) and a sentence.
OutcomeOf = Callable[[Approval], tuple[str, str] | None]


def decide_as_shown(approval: Approval, shown_digest: str, *, approve: bool, note: str = "") -> None:
    if approve and approval.content() is None:
        raise Conflict("This request can no longer be shown, so it cannot be approved.")
    lifecycle.decide(approval, shown_digest=shown_digest, approve=approve, note=note)


@require_http_methods(["GET", "POST"])
def decision(request: HttpRequest, approval_id: str, *, outcome_of: OutcomeOf) -> HttpResponse:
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
