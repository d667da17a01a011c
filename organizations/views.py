from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from organizations.access import current_membership, posted_membership, require_admin, work_in
from organizations.models import AuditEvent

PAGE_SIZE = 50


@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    work_in(request, posted_membership(request))
    return redirect("home")


def _log(request: HttpRequest, template: str, **owner: object) -> HttpResponse:
    events = AuditEvent.objects.filter(**owner).select_related("member__user").order_by("-id")
    before = request.GET.get("before", "")
    if before.isdecimal() and len(before) < 19:
        events = events.filter(id__lt=int(before))
    rows = list(events[: PAGE_SIZE + 1])
    older = rows[PAGE_SIZE - 1].pk if len(rows) > PAGE_SIZE else None
    return render(request, template, {"events": rows[:PAGE_SIZE], "older": older})


@require_GET
def activity(request: HttpRequest) -> HttpResponse:
    return _log(request, "organizations/activity.html", member=current_membership(request))


@require_GET
def audit_log(request: HttpRequest) -> HttpResponse:
    admin = require_admin(current_membership(request))
    return _log(request, "organizations/audit.html", organization=admin.organization_id)
