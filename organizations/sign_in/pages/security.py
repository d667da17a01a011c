"""One page for all the ways in to an account."""

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from allauth.usersessions.internal.flows.sessions import end_sessions
from allauth.usersessions.models import UserSession
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from organizations import browsers
from organizations.access import signed_in_user
from organizations.members import has_verified_address
from organizations.sign_in import factors, providers
from ravi_console.core.errors import NotFound


@require_GET
def page(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    mine = list(factors.of(user).order_by("created_at"))
    codes = Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).first()
    sessions = sorted(UserSession.objects.purge_and_list(user), key=lambda s: s.created_at, reverse=True)
    context = {
        "verified": has_verified_address(user),
        "sends_email": settings.SENDS_EMAIL,
        "factors": mine,
        "has_app": any(factor.type == Authenticator.Type.TOTP for factor in mine),
        "codes_left": len(codes.wrap().get_unused_codes()) if codes else 0,
        "required_by": factors.required_by(request),
        "identities": [(i, providers.name_of(i.provider)) for i in SocialAccount.objects.filter(user=user)],
        "sessions": [(session, browsers.name_of(session.user_agent)) for session in sessions],
    }
    return render(request, "account/security.html", context)


@require_POST
def end_session(request: HttpRequest) -> HttpResponse:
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
