from django.urls import path

import ravi_console.core.urls  # noqa: F401
from crons import api, heartbeats, views

urlpatterns = [
    path("api/crons", api.JobsView.as_view()),
    path("api/crons/<id:job_id>", api.JobView.as_view()),
    path("api/crons/<id:job_id>/enable", api.SwitchView.as_view(), {"enabled": True}),
    path("api/crons/<id:job_id>/disable", api.SwitchView.as_view(), {"enabled": False}),
    path("api/crons/<id:job_id>/run", api.RunView.as_view()),
    path("api/crons/<id:job_id>/kept", api.KeptVersionView.as_view()),
    path("api/crons/<id:job_id>/restore", api.RestoreView.as_view()),
    path("api/heartbeats", heartbeats.HeartbeatsView.as_view()),
    path("api/heartbeats/<str:agent>", heartbeats.HeartbeatView.as_view()),
    path("api/heartbeats/<str:agent>/trigger", heartbeats.TriggerView.as_view()),
    path("crons", views.overview, name="cron_jobs"),
    path("crons/<id:job_id>", views.detail, name="cron_job"),
    path("crons/kept/<id:version_id>", views.kept_version, name="cron_kept_version"),
]
