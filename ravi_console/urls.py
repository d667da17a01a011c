from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

import ravi_console.core.urls  # noqa: F401
from ravi_console import monitoring, schema, views

urlpatterns = [
    # First, because tool calls are most of the traffic.
    path("", include("connectors.urls")),
    path("", include("agents_directory.urls")),
    path("", include("approvals.urls")),
    path("", include("crons.urls")),
    path("", include("library.urls")),
    path("", include("organizations.urls")),
    path("", include("ravi_console.setup.urls")),
    path("", include("ravi_console.home.urls")),
    path("healthz", monitoring.health),
    path("metrics", monitoring.metrics),
    path("api/schema", SpectacularJSONAPIView.as_view(generator_class=schema.Generator)),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
