"""The routes of machines, turns, work, chat links, the agent directory and requests between machines."""

from django.urls import path

from agents_directory.agents import api as agents_api
from agents_directory.agents import views as agents
from agents_directory.chats import api as chats_api
from agents_directory.chats import views as chats
from agents_directory.machines import api as machines_api
from agents_directory.machines import views as machines
from agents_directory.requests import api as requests_api
from agents_directory.requests import views as requests
from agents_directory.turns import api
from agents_directory.work import api as work_api

urlpatterns = [
    path("api/cli/auth/config", machines_api.ConfigView.as_view()),
    path("api/cli/auth/device", machines_api.DeviceCodeView.as_view(), name="device_code"),
    path("api/cli/auth/exchange", machines_api.ExchangeView.as_view()),
    path("api/cli/auth/install", machines_api.InstallView.as_view()),
    path("api/cli/auth/refresh", machines_api.RefreshView.as_view()),
    path("api/cli/auth/logout", machines_api.LogoutView.as_view()),
    path("api/cli/me", machines_api.MeView.as_view()),
    path("accounts/machines", machines.own_logins, name="machine_logins"),
    path("accounts/machines/<id:login_id>/end", machines.end_login, name="end_login"),
    path("cli/authorize", machines.authorize, name="authorize_machine"),
    path("machines", machines.overview, name="machines"),
    # Before a machine's page, because these words would also pass for ids.
    path("machines/joining", machines.enrollment_page, name="machine_joining"),
    path("machines/approval", machines.set_approval, name="machine_approval"),
    path("machines/codes/<id:code_id>/revoke", machines.revoke_code, name="revoke_install_code"),
    path("machines/holds/<id:membership_id>/lift", machines.lift_hold, name="lift_machine_hold"),
    path("machines/<id:machine_id>", machines.detail, name="machine"),
    path("machines/<id:machine_id>/approve", machines.approve, name="approve_machine"),
    path("machines/<id:machine_id>/remove", machines.remove, name="remove_machine"),
    path("machines/<id:machine_id>/hand-over", machines.hand_over, name="hand_over_machine"),
    path("api/turns", api.OpenView.as_view()),
    path("api/turns/<id:turn_id>", api.TurnView.as_view()),
    path("api/sessions", api.SessionsView.as_view()),
    path("api/operator/chats", api.OperatorChatsView.as_view()),
    path("api/work/poll", work_api.PollView.as_view()),
    path("api/work/<id:work_id>/start", work_api.StartView.as_view()),
    path("api/work/<id:work_id>/finish", work_api.FinishView.as_view()),
    path("api/turn/link", chats_api.TurnLinkView.as_view()),
    path("api/cli/link", chats_api.LinkView.as_view()),
    path("api/cli/link/requests", chats_api.RequestsView.as_view()),
    path("api/cli/link/requests/<id:request_id>", chats_api.RequestView.as_view()),
    path("api/cli/link/unlink", chats_api.UnlinkView.as_view()),
    path("api/cli/library/directory", agents_api.DirectoryView.as_view()),
    path("api/agents/<str:agent>", agents_api.AgentView.as_view()),
    path("api/cli/library/requests", requests_api.RequestsView.as_view()),
    path("api/cli/library/requests/pull", requests_api.PullView.as_view()),
    path("api/cli/library/requests/replies/pull", requests_api.RepliesPullView.as_view()),
    path("api/cli/library/requests/<id:request_id>", requests_api.RequestView.as_view()),
    path("api/cli/library/requests/<id:request_id>/cancel", requests_api.CancelView.as_view()),
    path("api/cli/library/requests/<id:request_id>/reply", requests_api.ReplyView.as_view()),
    path("agents", agents.running_agents, name="running_agents"),
    path("requests", requests.own_requests, name="requests"),
    path("requests/<id:request_id>/cancel", requests.cancel, name="cancel_request"),
    path("link", chats.own_links, name="chat_links"),
    path("link/<id:token>", chats.link_chat, name="link_chat"),
    path("link/<id:link_id>/remove", chats.remove, name="remove_link"),
]
