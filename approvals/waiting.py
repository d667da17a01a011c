"""The list "Waiting for you"."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from approvals.models import Approval, pending
from organizations.access import held_by
from ravi_console.core.crypto import digest


def pending_for(request: HttpRequest) -> QuerySet[Approval]:
    # Oldest first: a new request joins the end, and moves no row under a thumb.
    return pending().filter(held_by(request, "holder")).order_by("created_at")


def waiting_context(request: HttpRequest) -> dict[str, Any]:
    rows = pending_for(request).defer("sealed")
    waiting = [(approval, approval.minutes_left) for approval in rows]
    return {
        "waiting": waiting,
        "waiting_drafts": sum(approval.is_draft for approval, _ in waiting),
        "waiting_version": digest("waiting", [(a.pk, left) for a, left in waiting])[:16],
    }


@require_GET
def refreshed(request: HttpRequest) -> HttpResponse:
    context = waiting_context(request)
    if request.GET.get("seen") == context["waiting_version"]:
        return HttpResponse(status=204)
    return render(request, "approvals/waiting.html", context)
