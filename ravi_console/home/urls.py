from django.urls import path

import ravi_console.core.urls  # noqa: F401
from connectors.api import explain
from connectors.pages import why
from ravi_console.home import views

urlpatterns = [
    path("", views.home, name="home"),
    path("pause", views.pause_own, {"paused": True}, name="pause_accounts"),
    path("resume", views.pause_own, {"paused": False}, name="resume_accounts"),
    path("organization/pause", views.pause_organization, {"paused": True}, name="pause_organization"),
    path("organization/resume", views.pause_organization, {"paused": False}, name="resume_organization"),
    path("api/explain", explain.ExplainView.as_view()),
    path("connectors/<id:connection_id>/why", why.page, name="why"),
]
