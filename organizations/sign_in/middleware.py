"""Middleware for signed-in browsers: list each browser session, and enforce a required second factor."""

from collections.abc import Callable
from typing import Any

from allauth.usersessions.models import UserSession
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from organizations.access import signed_in_user
from organizations.sign_in import second_factors

# The browser session's key for the URL to return to once a second factor has been set up.
RETURN_TO_KEY = "after_second_factor"


class ListedSessionMiddleware:
    """Records each new signed-in browser session as an allauth `UserSession`, whichever view signed it in.

    The Security page lists those rows. "End all others" and adding a first second factor end only the listed
    browser sessions, so an unlisted one would survive both.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response, session = self.get_response(request), request.session
        has_new_key = session.session_key != request.COOKIES.get(settings.SESSION_COOKIE_NAME)
        if session.modified and has_new_key and request.user.is_authenticated:
            # Save first, because allauth deletes the row of a browser session whose stored data names no user.
            session.save()
            UserSession.objects.create_from_request(request)
        return response


def _is_exempt(request: HttpRequest) -> bool:
    """Return whether this page works without a required second factor: account pages, and leaving."""
    route = request.resolver_match
    return bool(route and (route.route.startswith("accounts/") or route.url_name == "leave_organization"))


class SecondFactorMiddleware:
    """Redirects a user to set up a second factor, if an organization requires one and they have none."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if settings.SESSION_COOKIE_NAME not in request.COOKIES or _is_exempt(request):
            return None
        if not request.user.is_authenticated or not second_factors.required_for(request):
            return None
        if second_factors.for_user(signed_in_user(request)).exists():
            return None
        if "HTTP_HX_REQUEST" in request.META:
            return HttpResponse(headers={"HX-Refresh": "true"})
        if request.method == "GET":
            request.session[RETURN_TO_KEY] = request.get_full_path()
        return redirect("second_factor_required")
