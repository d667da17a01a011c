"""The conventions in `ravi_console/core/` that other code relies on without seeing them."""

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.handlers.wsgi import WSGIHandler

from ravi_console.core.errors import ConsoleError, NotFound


def stamp(get_response):
    def middleware(request):
        response = get_response(request)
        response["X-Stamp"] = "yes"
        return response

    return middleware


STAMP, WITH_A_HOOK = f"{__name__}.stamp", "django.contrib.admindocs.middleware.XViewMiddleware"


def test_middleware_that_the_api_would_skip_stops_the_server_from_starting(settings):
    usual = settings.MIDDLEWARE
    for added, middleware in [(STAMP, [*usual, STAMP]), (WITH_A_HOOK, [WITH_A_HOOK, *usual])]:
        settings.MIDDLEWARE = middleware
        with pytest.raises(ImproperlyConfigured, match=f"API requests would skip {added}"):
            WSGIHandler()


def test_middleware_that_is_declared_for_browsers_runs_for_pages_only(settings, client, db):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, STAMP]
    settings.BROWSER_MIDDLEWARE = [*settings.BROWSER_MIDDLEWARE, STAMP]
    assert "X-Stamp" in client.get("/healthz") and "X-Stamp" not in client.get("/api/cli/me")


def test_middleware_before_the_shortcut_runs_for_the_api_too(settings, client, db):
    settings.MIDDLEWARE = [STAMP, *settings.MIDDLEWARE]
    assert "X-Stamp" in client.get("/healthz") and "X-Stamp" in client.get("/api/cli/me")


def test_two_errors_of_one_name_each_come_back_from_a_worker_as_themselves():
    namesakes = [type("Gone", (NotFound,), {"__module__": module}) for module in ("mail", "calendar")]
    for kind in namesakes:
        error = ConsoleError.unpack(kind("It is gone.", id="x").pack())
        assert (type(error), error.message, error.details) == (kind, "It is gone.", {"id": "x"})
