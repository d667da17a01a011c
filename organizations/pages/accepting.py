"""The page behind an invitation's link."""

from allauth.account.utils import perform_login
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from organizations import invitations
from organizations.access import signed_in_user, work_in
from organizations.models import User
from ravi_console.core import rates
from ravi_console.core.errors import PayloadInvalid


@login_not_required
@require_http_methods(["GET", "POST"])
def page(request: HttpRequest, token: str) -> HttpResponse:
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
        invitations.carry(request, token)
    has_account = User.objects.filter(email=invitation.email).exists()
    context = {"invitation": invitation, "has_account": has_account, "problem": problem, "name": name}
    return render(request, "organizations/accept.html", context, status=400 if problem else 200)
