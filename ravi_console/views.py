from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET, require_safe

from ravi_console.core.api import error_response, is_api
from ravi_console.core.errors import AccessDenied, ConsoleError, InternalError, NotFound, PayloadInvalid
from ravi_console.core.pages import error_page


@require_GET
def home(request: HttpRequest) -> HttpResponse:
    return redirect("connectors")


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


def _answer(request: HttpRequest, error: ConsoleError) -> HttpResponse:
    return error_response(error, request) if is_api(request) else error_page(request, error)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = "The request could not be read, is too large, or names a host other than RAVI_CONSOLE_URL."
    return _answer(request, PayloadInvalid(text))


def forbidden(request: HttpRequest, exception: Exception | None = None, reason: str = "") -> HttpResponse:
    return _answer(
        request, AccessDenied("This form is out of date or came from another site. Reload it and try again.")
    )


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, NotFound())


def server_error(request: HttpRequest) -> HttpResponse:
    if is_api(request):
        return error_response(InternalError(), request)
    # Without the request, so that the page does not need the database that may have just failed.
    page = render_to_string("notice.html", {"heading": "Something went wrong", "text": InternalError.message})
    return HttpResponse(page, status=500)
