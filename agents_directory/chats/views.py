"""The pages on which a member links a chat, sees their linked chats, and unlinks one."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from agents_directory.chats import link_requests, links
from agents_directory.chats.models import ChatLink, LinkRequest
from crons import jobs
from organizations.access import held_by, membership_in, work_in
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import notice, posted_choice


@require_GET
def own_links(request: HttpRequest) -> HttpResponse:
    """List the chats that are linked to the signed-in person."""
    rows = ChatLink.objects.filter(held_by(request), machine__membership__ended_at=None)
    return render(
        request,
        "chats/links.html",
        {"links": rows.select_related("machine__membership__user").order_by("created_at")},
    )


@require_POST
def remove(request: HttpRequest, link_id: str) -> HttpResponse:
    """Unlink one of the person's chats."""
    if not (link := ChatLink.objects.filter(held_by(request), pk=link_id).first()):
        raise NotFound
    links.unlink(link)
    messages.success(request, "That chat no longer speaks for you.")
    return redirect("chat_links")


@require_http_methods(["GET", "POST"])
def link_chat(request: HttpRequest, token: str) -> HttpResponse:
    """Show a request to link a chat, and let the member approve or deny it.

    On approval, the cron jobs that the chat has already made become the member's.
    """
    link_request = link_requests.find_by_token(token)
    operator = link_request.machine.membership
    member = membership_in(request, operator.organization_id)
    needs_number, wrong = link_requests.needs_phone_number(link_request, member.user), False
    if request.method == "POST":
        if posted_choice(request, "decision", {"approve", "deny"}) == "deny":
            link_requests.end(link_request, LinkRequest.State.DENIED)
            return notice(request, "Not linked", "That chat has no access to your account.")
        if link_requests.approve(link_request, member, number=request.POST.get("number", "")):
            jobs.assign_to_member(link_request.machine, link_request.contact_id, member)
            work_in(request, member)
            return notice(
                request,
                "Chat linked",
                "What you write in that chat now counts as your request. Go back and ask again.",
            )
        wrong = True
    context = {
        "asked": link_request,
        # A chat's name is often its number, which the page must not give away.
        "name": ""
        if any(character.isdecimal() for character in link_request.contact_name)
        else link_request.contact_name,
        "operator": operator,
        "is_operator": member == operator and link_request.machine.is_personal,
        "needs_number": needs_number,
        "unchecked": not (link_request.email_hash or link_request.phone_hash),
        "wrong": wrong,
    }
    return render(request, "chats/link.html", context, status=400 if wrong else 200)
