"""The routes of cron jobs and heartbeats: their API and their pages."""

from django.urls import path

import ravi_console.core.urls  # noqa: F401
from crons import views
from crons.api import heartbeats, jobs

urlpatterns = [
    path("api/crons", jobs.JobsView.as_view()),
    path("api/crons/<id:job_id>", jobs.JobView.as_view()),
    path("api/crons/<id:job_id>/enable", jobs.SwitchView.as_view(), {"enabled": True}),
    path("api/crons/<id:job_id>/disable", jobs.SwitchView.as_view(), {"enabled": False}),
    path("api/crons/<id:job_id>/run", jobs.RunView.as_view()),
    path("api/crons/<id:job_id>/kept", jobs.KeptVersionView.as_view()),
    path("api/crons/<id:job_id>/restore", jobs.RestoreView.as_view()),
    path("api/heartbeats", heartbeats.HeartbeatsView.as_view()),
    path("api/heartbeats/<str:agent>", heartbeats.HeartbeatView.as_view()),
    path("api/heartbeats/<str:agent>/trigger", heartbeats.TriggerView.as_view()),
    path("crons", views.overview, name="cron_jobs"),
    path("crons/<id:job_id>", views.detail, name="cron_job"),
    path("crons/kept/<id:version_id>", views.kept_version, name="cron_kept_version"),
]
