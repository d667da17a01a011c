"""The pages on which admins invite people and manage invitations, and the page on which one is accepted."""

from collections.abc import Sequence
from typing import Any

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from organizations import invitations, pasted_addresses, roles
from organizations.access import held_in, posted_membership, require_admin, signed_in_user, work_in
from organizations.models import Invitation, Membership, Role, User
from ravi_console.core import rates
from ravi_console.core.errors import AccessDenied, NotFound, PayloadInvalid, RateLimited
from ravi_console.core.pages import posted_choice


def _invite(admin: Membership, addresses: Sequence[str], role: str) -> list[Invitation]:
    """Invite the addresses, after checking the admin's role again under the members lock."""
    with roles.locked_and_refreshed(admin):
        roles.require_can_grant(admin, role)
        # Inviting again replaces an invitation, which is a way to withdraw it.
        owners = admin.organization.invitations.filter(email__in=addresses, role=Role.OWNER)
        if admin.role != Role.OWNER and owners.exists():
            raise AccessDenied("One of these is invited as an owner, which only an owner can change.")
        return invitations.invite(admin, addresses, role)


@require_http_methods(["GET", "POST"])
def invite(request: HttpRequest) -> HttpResponse:
    admin = require_admin(posted_membership(request))
    context: dict[str, Any] = {
        "roles": roles.grantable_by(admin),
        "role": Role.DEVELOPER,
        "emails": settings.SENDS_EMAIL,
    }
    if request.method == "GET":
        return render(request, "organizations/invite.html", context)
    role, text = posted_choice(request, "role", Role.values), request.POST.get("addresses", "")
    roles.require_can_grant(admin, role)
    try:
        addresses, passed_over = pasted_addresses.parse(text)
        made = _invite(admin, addresses, role)
    except (PayloadInvalid, RateLimited, AccessDenied) as error:
        context |= {"role": role, "text": text, "problem": error.message}
        return render(request, "organizations/invite.html", context, status=error.status)
    known = len(addresses) - len(made)
    messages.success(
        request,
        f"Invited {len(made)} {pluralize(len(made), 'person,people')}."
        + f" Already members: {known}." * bool(known),
    )
    if passed_over:
        messages.warning(request, f"No address was found in: {'; '.join(passed_over[:10])}")
    work_in(request, admin)
    return redirect("invitation_links")


@require_http_methods(["GET", "POST"])
def links(request: HttpRequest) -> HttpResponse:
    """List the organization's invitations.

    A POST also shows their copyable links, and records who saw them.
    """
    admin = require_admin(posted_membership(request))
    rows, now = list(admin.organization.invitations.order_by("email")), timezone.now()
    mine = [row for row in rows if row.role in roles.grantable_by(admin) and row.expires_at > now]
    context = {
        "invitations": rows,
        "now": now,
        "manageable": roles.grantable_by(admin),
        "can_copy": bool(mine),
    }
    if request.method == "POST":
        with roles.locked_and_refreshed(admin):
            still_mine = [row for row in mine if row.role in roles.grantable_by(admin)]
            context["links"] = invitations.links_to_copy(admin, still_mine)
    return render(request, "organizations/invitations.html", context)


@require_POST
def withdraw(request: HttpRequest, invitation_id: str) -> HttpResponse:
    if not (invitation := Invitation.objects.filter(pk=invitation_id).first()):
        raise NotFound
    admin = held_in(request, invitation.organization_id)
    roles.require_can_grant(admin, invitation.role)
    invitations.withdraw(admin, invitation)
    messages.success(request, f"The invitation for {invitation.email} is withdrawn.")
    return redirect("invitation_links")


@login_not_required
@require_http_methods(["GET", "POST"])
def accept(request: HttpRequest, token: str) -> HttpResponse:
    """Show the page behind an invitation's link, and on POST join the organization."""
    # High enough for a whole office behind one address.
    rates.limit_address(request, "invitation pages", 300)
    invitation, _ = invitations.open_link(token)
    user, problem = signed_in_user(request) if request.user.is_authenticated else None, ""
    name = request.POST.get("name", "")
    if request.method == "POST":
        try:
            membership = invitations.accept(token, user, name=name, password=request.POST.get("password", ""))
        except PayloadInvalid as error:
            problem = error.message
        else:
            response: HttpResponse = redirect("home") if user else perform_login(request, membership.user)
            work_in(request, membership)
            messages.success(request, f"You have joined {invitation.organization.name}.")
            return response
    if not user:
        invitations.remember(request, token)
    has_account = User.objects.filter(email=invitation.email).exists()
    context = {"invitation": invitation, "has_account": has_account, "problem": problem, "name": name}
    return render(request, "organizations/accept.html", context, status=400 if problem else 200)
