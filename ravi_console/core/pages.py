"""Page conventions: errors as plain pages, nothing cached, and polling that stops at sign-out."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render, resolve_url

from ravi_console.core.errors import ConsoleError, PayloadInvalid

# Where the route's pattern is left for the request log. A path can hold a one-time link, so none is recorded.
ROUTE = "ravi.route"
_HEADINGS = {403: "Not allowed", 404: "Nothing here", 429: "Too many tries"}


def notice(request: HttpRequest, heading: str, text: str, *, status: int = 200, **extra: Any) -> HttpResponse:
    """Render a page with only a heading and a short text."""
    return render(request, "notice.html", {"heading": heading, "text": text, **extra}, status=status)


def error_page(request: HttpRequest, error: ConsoleError) -> HttpResponse:
    heading = _HEADINGS.get(error.status, "That did not work")
    return notice(request, heading, error.message, status=error.status, hint=error.suggested_action)


def absolute(path: str) -> str:
    """Return the full URL of a path, on the configured address. The request's Host is never trusted for links."""
    return f"{settings.CONSOLE_URL}{path}"


class ResponseMiddleware:
    """For pages and the API alike: forbids caching by default, and leaves the route for the request log."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        request.META[ROUTE] = request.resolver_match.route if request.resolver_match else ""
        response.setdefault("Cache-Control", "no-store")
        return response


class PageMiddleware:
    """Shows a ConsoleError as a page, refuses NUL characters, and reloads a polling page after sign-out."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if "HTTP_HX_REQUEST" in request.META and response.get("Location", "").startswith(
            resolve_url(settings.LOGIN_URL)
        ):
            # htmx would follow the redirect and swap the sign-in page into a corner of this one.
            return HttpResponse(headers={"HX-Refresh": "true"})
        return response

    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        """Refuse a NUL character, which PostgreSQL cannot store. Views without CSRF tokens check their own input."""
        if getattr(view, "csrf_exempt", False):
            return None
        sent = [
            value for form in (request.GET, request.POST) for _, values in form.lists() for value in values
        ]
        if any("\0" in str(value) for value in (*sent, *kwargs.values())):
            return error_page(request, PayloadInvalid("What was sent holds a NUL character. Remove it."))
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return error_page(request, exception) if isinstance(exception, ConsoleError) else None


def posted_choice(request: HttpRequest, field: str, choices: Any) -> str:
    """Return a posted field's value. Raises PayloadInvalid unless it is one of the choices."""
    value = request.POST.get(field, "")
    if value not in choices:
        raise PayloadInvalid(f"The form's {field} is not one of its choices. Reload the page and try again.")
    return value
