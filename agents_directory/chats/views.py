from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from agents_directory.chats import links
from agents_directory.chats.models import ChatLink
from organizations.access import held_by
from ravi_console.core.errors import NotFound


@require_GET
def own_links(request: HttpRequest) -> HttpResponse:
    rows = ChatLink.objects.filter(held_by(request), machine__membership__ended_at=None)
    return render(
        request,
        "chats/links.html",
        {"links": rows.select_related("machine__membership__user").order_by("created_at")},
    )


@require_POST
def remove(request: HttpRequest, link_id: str) -> HttpResponse:
    if not (link := ChatLink.objects.filter(held_by(request), pk=link_id).first()):
        raise NotFound
    links.unlink(link)
    messages.success(request, "That chat no longer speaks for you.")
    return redirect("chat_links")
