from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from agents_directory.machines import admission, device_codes, logins
from agents_directory.machines.models import Login, Machine
from organizations.access import held_by, memberships, posted_membership, work_in
from ravi_console.core import rates
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import notice, posted_choice


@require_http_methods(["GET", "POST"])
def authorize(request: HttpRequest) -> HttpResponse:
    typed = request.POST.get("user_code") or request.GET.get("user_code", "")
    if not typed.strip():
        return render(request, "machines/enter_code.html")
    rates.limit(f"user-code:{request.user.pk}", 60, what="login codes tried")
    code = device_codes.waiting(typed)
    if not code:
        return render(request, "machines/enter_code.html", {"wrong": typed[:40]}, status=404)
    if request.method == "GET":
        waits = {
            reason: None for one in memberships(request) if (reason := admission.why_new_machines_wait(one))
        }
        return render(request, "machines/authorize.html", {"code": code, "waits": waits})

    membership = posted_membership(request)
    approve = posted_choice(request, "decision", {"approve", "deny"}) == "approve"
    device_codes.decide(code, membership, approve=approve)
    if not approve:
        return notice(request, "Login denied", "The machine got no access.")
    work_in(request, membership)
    if reason := admission.why_new_machines_wait(membership):
        text = f"{reason} Return to your terminal, which says whether this one has to wait."
        return notice(request, "Approved by you", text)
    return notice(
        request,
        "Machine approved",
        f"It now works in {membership.organization.name}. Return to your terminal.",
    )


def _own_logins(request: HttpRequest) -> QuerySet[Login]:
    mine = Login.objects.filter(
        held_by(request, "machine__membership"), refresh_expires_at__gt=timezone.now()
    ).exclude(machine__state=Machine.State.REMOVED)
    return mine.select_related("machine__membership__organization").order_by("-created_at")


@require_GET
def own_logins(request: HttpRequest) -> HttpResponse:
    rows = [(login, login.access_expires_at - logins.ACCESS_LIFETIME) for login in _own_logins(request)]
    return render(request, "machines/logins.html", {"logins": rows})


@require_POST
def end_login(request: HttpRequest, login_id: str) -> HttpResponse:
    if not (login := _own_logins(request).filter(pk=login_id).first()):
        raise NotFound
    logins.end(login, actor="")
    messages.success(request, f"{login.machine.name} is logged out.")
    return redirect("machine_logins")
