from django.urls import path

from agents_directory import projects_api
from agents_directory.chats import api as chats_api
from agents_directory.chats import views as chats
from agents_directory.machines import api, views
from agents_directory.turns import opening_api
from agents_directory.work import api as work_api

urlpatterns = [
    path("api/cli/auth/config", api.ConfigView.as_view()),
    path("api/cli/auth/device", api.DeviceCodeView.as_view(), name="device_code"),
    path("api/cli/auth/exchange", api.ExchangeView.as_view()),
    path("api/cli/auth/refresh", api.RefreshView.as_view()),
    path("api/cli/auth/logout", api.LogoutView.as_view()),
    path("api/cli/me", api.MeView.as_view()),
    path("api/cli/projects", projects_api.ProjectsView.as_view()),
    path("api/turns", opening_api.OpenView.as_view()),
    path("api/turns/<id:turn_id>", opening_api.TurnView.as_view()),
    path("api/work/poll", work_api.PollView.as_view()),
    path("api/work/<id:work_id>/start", work_api.StartView.as_view()),
    path("api/work/<id:work_id>/finish", work_api.FinishView.as_view()),
    path("api/turn/link", chats_api.TurnLinkView.as_view()),
    path("api/cli/link", chats_api.LinkView.as_view()),
    path("api/cli/link/requests", chats_api.RequestsView.as_view()),
    path("api/cli/link/requests/<id:request_id>", chats_api.RequestView.as_view()),
    path("api/cli/link/unlink", chats_api.UnlinkView.as_view()),
    path("link", chats.own_links, name="chat_links"),
    path("link/<id:token>", chats.link_chat, name="link_chat"),
    path("link/<id:link_id>/remove", chats.remove, name="remove_link"),
    path("accounts/machines", views.own_logins, name="machine_logins"),
    path("accounts/machines/<id:login_id>/end", views.end_login, name="end_login"),
    path("cli/authorize", views.authorize, name="authorize_machine"),
]
