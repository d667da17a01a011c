"""Django's handlers for 400, 403, 404 and 500. They answer the API in JSON, and browsers with a page."""

import sys
from typing import cast

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from ravi_console.core.api import as_console_error, error_response, is_api
from ravi_console.core.errors import AccessDenied, ConsoleError, NotFound, PayloadInvalid
from ravi_console.core.pages import error_page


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
    error = as_console_error(cast(Exception, sys.exception()))
    if is_api(request):
        return error_response(error, request)
    # Without the request, so that the page does not need the database that may have just failed.
    page = render_to_string("notice.html", {"heading": "Something went wrong", "text": error.message})
    return HttpResponse(page, status=error.status)
