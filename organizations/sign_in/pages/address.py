"""Verifying an address takes both the mailbox and the account, so a click by someone else does nothing."""

from allauth.account.models import EmailAddress
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from organizations.access import signed_in_user
from organizations.members import has_verified_address
from organizations.sign_in import changes, keys, mail
from ravi_console.core.errors import Conflict, NotFound
from ravi_console.core.pages import absolute

_PURPOSE = "verify address"


@require_POST
def send_link(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    if not settings.SENDS_EMAIL:
        raise Conflict("This Console sends no email.")
    if not has_verified_address(user):
        if not ratelimit.consume(request, action="confirm_email", key=user.email):
            return render(request, "429.html", status=429)
        link = absolute(reverse("verify_address", args=[keys.make(_PURPOSE, user.pk, user.email)]))
        mail.send(user.email, "Verify your address on Ravi Console", "verify", link=link)
        messages.success(request, f"A link is on its way to {user.email}.")
    return redirect("security")


@require_http_methods(["GET", "POST"])
def verify(request: HttpRequest, token: str) -> HttpResponse:
    user = signed_in_user(request)
    if not keys.is_valid(token, _PURPOSE, user.pk, user.email):
        raise NotFound("This link is for another account, or is more than an hour old.")
    if request.method == "GET":
        return render(request, "account/verify_address.html")
    with transaction.atomic():
        if EmailAddress.objects.filter(user=user, email=user.email, verified=False).update(verified=True):
            changes.record(user, "Verified their address")
    messages.success(request, "Your address is verified.")
    return redirect("security")
