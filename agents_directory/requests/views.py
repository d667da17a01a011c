"""The Requests page: those that a member sent, and those that their agents received. Admins see only their own too."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from agents_directory.requests import lifecycle
from agents_directory.requests.models import AgentRequest
from organizations.access import current_membership, held_by
from ravi_console.core.errors import Conflict, NotFound


@require_GET
def own_requests(request: HttpRequest) -> HttpResponse:
    """List the requests that the member sent, or with `?box=received` those that their agents received."""
    received = request.GET.get("box") == "received"
    rows = lifecycle.with_parties().filter(
        **{"operator" if received else "asker": current_membership(request)}
    )
    page = Paginator(rows.order_by("-created_at"), 25).get_page(request.GET.get("page"))
    shown = [(row, row.texts()) for row in page]
    return render(request, "directory/requests.html", {"page": page, "requests": shown, "received": received})


@require_POST
def cancel(request: HttpRequest, request_id: str) -> HttpResponse:
    """Cancel a request that the person sent, if it is still pending."""
    if not (found := AgentRequest.objects.filter(held_by(request, "asker"), pk=request_id).first()):
        raise NotFound
    try:
        lifecycle.cancel(found)
        messages.success(request, "Cancelled.")
    except Conflict as late:
        messages.warning(request, late.message)
    return redirect("requests")
