"""The page on which a person approves `ravi login`."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from agents_directory.machines import admission, device_codes
from organizations.access import memberships, posted_membership, work_in
from ravi_console.core import rates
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
