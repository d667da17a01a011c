"""The home page: what waits for you, your next step, and the buttons that stop everything."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from approvals.views import waiting_context
from connectors.access import pausing
from connectors.access.layers import limits_of
from organizations.access import current_membership, memberships, posted_membership, require_admin
from ravi_console.home import steps


@require_GET
def home(request: HttpRequest) -> HttpResponse:
    member = current_membership(request)
    context = {
        "step": steps.next_for(member),
        "attention": steps.attention(member),
        "limits": limits_of(member),
    }
    return render(request, "home/home.html", context | waiting_context(request))


@require_POST
def pause_own(request: HttpRequest, *, paused: bool) -> HttpResponse:
    pausing.set_own(memberships(request), paused=paused)
    messages.success(
        request, "Paused. No agent can use your accounts." if paused else "Your accounts are in use again."
    )
    return redirect("home")


@require_POST
def pause_organization(request: HttpRequest, *, paused: bool) -> HttpResponse:
    pausing.set_for_organization(require_admin(posted_membership(request)), paused=paused)
    messages.success(request, "Paused for everyone." if paused else "Resumed for everyone.")
    return redirect("home")
