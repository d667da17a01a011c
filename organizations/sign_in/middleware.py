"""What holds for every signed-in browser: its session is listed, and it has any required second factor."""

from collections.abc import Callable
from typing import Any

from allauth.usersessions.models import UserSession
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from organizations.access import signed_in_user
from organizations.sign_in import second_factors

WANTED_PAGE = "after_second_factor"


class ListedSessionMiddleware:
    """Lists every newly signed-in session under Security, whichever view signed it in.

    "End all others" and a first second factor end the listed sessions, so an unlisted one would survive them.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response, session = self.get_response(request), request.session
        has_new_key = session.session_key != request.COOKIES.get(settings.SESSION_COOKIE_NAME)
        if session.modified and has_new_key and request.user.is_authenticated:
            # Saved first, because allauth unlists a session whose stored data names no user.
            session.save()
            UserSession.objects.create_from_request(request)
        return response


def _stays_open(request: HttpRequest) -> bool:
    route = request.resolver_match
    return bool(route and (route.route.startswith("accounts/") or route.url_name == "leave_organization"))


class SecondFactorMiddleware:
    """Sends whoever must have a second factor, and has none, to set one up."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if settings.SESSION_COOKIE_NAME not in request.COOKIES or _stays_open(request):
            return None
        if not request.user.is_authenticated or not second_factors.required_by(request):
            return None
        if second_factors.of(signed_in_user(request)).exists():
            return None
        if "HTTP_HX_REQUEST" in request.META:
            return HttpResponse(headers={"HX-Refresh": "true"})
        if request.method == "GET":
            request.session[WANTED_PAGE] = request.get_full_path()
        return redirect("second_factor_required")
