from django.urls import path

from agents_directory import projects_api
from agents_directory.machines import api, views

urlpatterns = [
    path("api/cli/auth/config", api.ConfigView.as_view()),
    path("api/cli/auth/device", api.DeviceCodeView.as_view(), name="device_code"),
    path("api/cli/auth/exchange", api.ExchangeView.as_view()),
    path("api/cli/auth/refresh", api.RefreshView.as_view()),
    path("api/cli/auth/logout", api.LogoutView.as_view()),
    path("api/cli/me", api.MeView.as_view()),
    path("api/cli/projects", projects_api.ProjectsView.as_view()),
    path("accounts/machines", views.own_logins, name="machine_logins"),
    path("accounts/machines/<id:login_id>/end", views.end_login, name="end_login"),
    path("cli/authorize", views.authorize, name="authorize_machine"),
]
