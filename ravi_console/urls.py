"""The root URL map: each app's routes, then set-up, the home page and monitoring."""

from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

import ravi_console.core.urls  # noqa: F401
from ravi_console import monitoring, openapi
from ravi_console.pages import errors, home, setup

urlpatterns = [
    # First, because tool calls are most of the traffic.
    path("", include("connectors.urls")),
    path("", include("agents_directory.urls")),
    path("", include("approvals.urls")),
    path("", include("crons.urls")),
    path("", include("library.urls")),
    path("", include("organizations.urls")),
    # Before the next route, because "google" would also match as a token.
    path("setup/google", setup.google, name="setup_google"),
    path("setup/<id:token>", setup.owner, name="setup_owner"),
    path("", home.home, name="home"),
    path("pause", home.pause_own, {"paused": True}, name="pause_accounts"),
    path("resume", home.pause_own, {"paused": False}, name="resume_accounts"),
    path("organization/pause", home.pause_organization, {"paused": True}, name="pause_organization"),
    path("organization/resume", home.pause_organization, {"paused": False}, name="resume_organization"),
    path("healthz", monitoring.health),
    path("metrics", monitoring.metrics),
    path("api/schema", SpectacularJSONAPIView.as_view(generator_class=openapi.Generator)),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
