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


@require_http_methods(["GET", "POST"])
def link_chat(request: HttpRequest, token: str) -> HttpResponse:
    asked = link_requests.open_link(token)
    operator = asked.machine.membership
    member = membership_in(request, operator.organization_id)
    needs_number, wrong = link_requests.needs_number(asked, member.user), False
    if request.method == "POST":
        if posted_choice(request, "decision", {"approve", "deny"}) == "deny":
            link_requests.end(asked, LinkRequest.State.DENIED)
            return notice(request, "Not linked", "That chat has no access to your account.")
        if link_requests.approve(asked, member, number=request.POST.get("number", "")):
            jobs.assign_to_member(asked.machine, asked.contact_id, member)
            work_in(request, member)
            return notice(
                request,
                "Chat linked",
                "What you write in that chat now counts as your request. Go back and ask again.",
            )
        wrong = True
    context = {
        "asked": asked,
        # A chat's name is often its number, which the page must not give away.
        "name": "" if any(character.isdecimal() for character in asked.contact_name) else asked.contact_name,
        "operator": operator,
        "is_operator": member == operator and asked.machine.is_personal,
        "needs_number": needs_number,
        "unchecked": not (asked.email_hash or asked.phone_hash),
        "wrong": wrong,
    }
    return render(request, "chats/link.html", context, status=400 if wrong else 200)
