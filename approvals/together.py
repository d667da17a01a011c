"""Deciding several drafts on one page. A mail that would be sent is always decided alone."""

from contextlib import suppress

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods

from approvals.views import decide_as_shown
from approvals.waiting import pending_for
from ravi_console.core.errors import Conflict
from ravi_console.core.pages import posted_choice

AT_ONCE = 25
_FIELD = "draft:"


def _decide(request: HttpRequest) -> None:
    approve = posted_choice(request, "decision", {"approve", "deny"}) == "approve"
    ticked = [name.removeprefix(_FIELD) for name in request.POST if name.startswith(_FIELD)]
    done = 0
    for approval in pending_for(request).filter(is_draft=True, pk__in=ticked[:AT_ONCE]):
        with suppress(Conflict):
            decide_as_shown(approval, request.POST.get(_FIELD + approval.pk, ""), approve=approve)
            done += 1
    if done:
        messages.success(request, f"{'Approved' if approve else 'Denied'} {done} draft{pluralize(done)}.")
    if missed := len(ticked) - done:
        why = "already decided, expired, or not what the page showed"
        messages.warning(request, f"Left out {missed} draft{pluralize(missed)}: {why}.")
    if not ticked:
        messages.warning(request, "No draft was ticked, so nothing was decided.")


@require_http_methods(["GET", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        _decide(request)
        return redirect("approve_together")
    rows = list(pending_for(request).filter(is_draft=True)[: AT_ONCE + 1])
    drafts = [(row, content, row.minutes_left) for row in rows[:AT_ONCE] if (content := row.content())]
    return render(request, "approvals/together.html", {"drafts": drafts, "more": len(rows) > AT_ONCE})
