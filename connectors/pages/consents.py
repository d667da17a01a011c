"""The page on which a member allows someone else's agent to use their account, and the button that removes it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from connectors.access import consents
from connectors.models import Connection, Consent, ConsentRequest
from organizations.access import held_by, work_in
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import notice, posted_choice


@require_http_methods(["GET", "POST"])
def page(request: HttpRequest, consent_id: str) -> HttpResponse:
    waiting = ConsentRequest.objects.filter(held_by(request), pk=consent_id, expires_at__gt=timezone.now())
    asked = (
        waiting.filter(agent__membership__ended_at=None)
        .select_related("agent__machine", "membership")
        .first()
    )
    if not asked:
        raise NotFound("This link is for someone else, has been used, or is more than 24 hours old.")
    work_in(request, asked.membership)
    mine = {connection.pk: connection for connection in Connection.objects.live(asked.membership)}
    if request.method == "GET":
        return render(request, "connectors/allow_agent.html", {"asked": asked, "connections": mine.values()})
    if posted_choice(request, "decision", {"approve", "deny"}) == "deny":
        asked.delete()
        return notice(request, "Not allowed", "That agent has no access to your account.")
    consents.give(asked, mine[posted_choice(request, "connection", mine)])
    return notice(
        request,
        "Agent allowed",
        "Go back to your chat and ask again. You can remove it under Connectors at any time.",
    )


@require_POST
def remove(request: HttpRequest, consent_id: str) -> HttpResponse:
    if not (consent := Consent.objects.filter(held_by(request), pk=consent_id).first()):
        raise NotFound
    consents.withdraw(consent)
    messages.success(request, "It can no longer use your account.")
    return redirect("connectors")
