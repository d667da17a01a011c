"""The Security page, and its actions that end browser sessions and verify the user's address."""

from allauth.account.models import EmailAddress
from allauth.core import ratelimit
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from allauth.usersessions.internal.flows.sessions import end_sessions
from allauth.usersessions.models import UserSession
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from organizations import members, user_agents
from organizations.access import signed_in_user
from organizations.members import has_verified_address
from organizations.sign_in import emailed_links, providers, second_factors
from ravi_console.core.errors import Conflict, NotFound
from ravi_console.core.pages import absolute


@require_GET
def page(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    mine = list(second_factors.for_user(user).order_by("created_at"))
    codes = Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).first()
    sessions = sorted(UserSession.objects.purge_and_list(user), key=lambda s: s.created_at, reverse=True)
    context = {
        "verified": has_verified_address(user),
        "sends_email": settings.SENDS_EMAIL,
        "factors": mine,
        "has_app": any(factor.type == Authenticator.Type.TOTP for factor in mine),
        "codes_left": len(codes.wrap().get_unused_codes()) if codes else 0,
        "required_by": second_factors.required_for(request),
        "identities": [(i, providers.name_of(i.provider)) for i in SocialAccount.objects.filter(user=user)],
        "sessions": [(session, user_agents.name_of(session.user_agent)) for session in sessions],
    }
    return render(request, "account/security.html", context)


@require_POST
def end_session(request: HttpRequest) -> HttpResponse:
    """Sign out one of the user's other browser sessions, or all of them if "others" was posted."""
    wanted = request.POST.get("session")
    others = [s for s in UserSession.objects.filter(user=request.user) if not s.is_current()]
    chosen = [session for session in others if wanted in {"others", str(session.pk)}]
    if not chosen and wanted != "others":
        raise NotFound("That browser is not signed in.")
    end_sessions(request, chosen)
    messages.success(
        request, "Your other browsers are signed out." if wanted == "others" else "Session ended."
    )
    return redirect("security")


_VERIFICATION = "verify address"


@require_POST
def send_verification(request: HttpRequest) -> HttpResponse:
    """Email the signed-in user a link that verifies their address."""
    user = signed_in_user(request)
    if not settings.SENDS_EMAIL:
        raise Conflict("This Console sends no email.")
    if not has_verified_address(user):
        if not ratelimit.consume(request, action="confirm_email", key=user.email):
            return render(request, "429.html", status=429)
        link = absolute(
            reverse("verify_address", args=[emailed_links.make_key(_VERIFICATION, user.pk, user.email)])
        )
        emailed_links.send(user.email, "Verify your address on Ravi Console", "verify", link=link)
        messages.success(request, f"A link is on its way to {user.email}.")
    return redirect("security")


@require_http_methods(["GET", "POST"])
def verify_address(request: HttpRequest, token: str) -> HttpResponse:
    """Show the page behind a verification link, and on POST mark the address as verified.

    The link works only for its own user, signed in. So a click by someone else who has the mailbox does
    nothing.
    """
    user = signed_in_user(request)
    if not emailed_links.is_valid_key(token, _VERIFICATION, user.pk, user.email):
        raise NotFound("This link is for another account, or is more than an hour old.")
    if request.method == "GET":
        return render(request, "account/verify_address.html")
    with transaction.atomic():
        if EmailAddress.objects.filter(user=user, email=user.email, verified=False).update(verified=True):
            members.record_sign_in_change(user, "Verified their address")
    messages.success(request, "Your address is verified.")
    return redirect("security")
