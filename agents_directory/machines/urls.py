from django.urls import path

from agents_directory.machines import api, fleet_views, joining_views, login_views, views

urlpatterns = [
    path("api/cli/auth/config", api.ConfigView.as_view()),
    path("api/cli/auth/device", api.DeviceCodeView.as_view(), name="device_code"),
    path("api/cli/auth/exchange", api.ExchangeView.as_view()),
    path("api/cli/auth/install", api.InstallView.as_view()),
    path("api/cli/auth/refresh", api.RefreshView.as_view()),
    path("api/cli/auth/logout", api.LogoutView.as_view()),
    path("api/cli/me", api.MeView.as_view()),
    path("accounts/machines", login_views.own_logins, name="machine_logins"),
    path("accounts/machines/<id:login_id>/end", login_views.end_login, name="end_login"),
    path("cli/authorize", views.authorize, name="authorize_machine"),
    path("machines", fleet_views.overview, name="machines"),
    # Before a machine's page, because these words would also pass for ids.
    path("machines/joining", joining_views.joining, name="machine_joining"),
    path("machines/approval", joining_views.set_approval, name="machine_approval"),
    path("machines/codes/<id:code_id>/revoke", joining_views.revoke_code, name="revoke_install_code"),
    path("machines/holds/<id:membership_id>/lift", joining_views.lift_hold, name="lift_machine_hold"),
    path("machines/<id:machine_id>", fleet_views.detail, name="machine"),
    path("machines/<id:machine_id>/approve", joining_views.approve, name="approve_machine"),
]
