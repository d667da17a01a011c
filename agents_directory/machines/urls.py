from django.urls import path

from agents_directory.machines import api, fleet_views, views

urlpatterns = [
    path("api/cli/auth/config", api.ConfigView.as_view()),
    path("api/cli/auth/device", api.DeviceCodeView.as_view(), name="device_code"),
    path("api/cli/auth/exchange", api.ExchangeView.as_view()),
    path("api/cli/auth/refresh", api.RefreshView.as_view()),
    path("api/cli/auth/logout", api.LogoutView.as_view()),
    path("api/cli/me", api.MeView.as_view()),
    path("accounts/machines", views.own_logins, name="machine_logins"),
    path("accounts/machines/<id:login_id>/end", views.end_login, name="end_login"),
    path("cli/authorize", views.authorize, name="authorize_machine"),
    path("machines", fleet_views.overview, name="machines"),
    path("machines/<id:machine_id>", fleet_views.detail, name="machine"),
]
