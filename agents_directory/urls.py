from django.urls import path

from agents_directory.agents import api as agents_api
from agents_directory.agents import views as agents
from agents_directory.chats import api as chats_api
from agents_directory.chats import views as chats
from agents_directory.machines import urls as machines
from agents_directory.requests import api as requests_api
from agents_directory.requests import views as requests
from agents_directory.turns import opening_api
from agents_directory.work import api as work_api

urlpatterns = [
    *machines.urlpatterns,
    path("api/turns", opening_api.OpenView.as_view()),
    path("api/turns/<id:turn_id>", opening_api.TurnView.as_view()),
    path("api/sessions", opening_api.SessionsView.as_view()),
    path("api/operator/chats", opening_api.OperatorChatsView.as_view()),
    path("api/work/poll", work_api.PollView.as_view()),
    path("api/work/<id:work_id>/start", work_api.StartView.as_view()),
    path("api/work/<id:work_id>/finish", work_api.FinishView.as_view()),
    path("api/turn/link", chats_api.TurnLinkView.as_view()),
    path("api/cli/link", chats_api.LinkView.as_view()),
    path("api/cli/link/requests", chats_api.RequestsView.as_view()),
    path("api/cli/link/requests/<id:request_id>", chats_api.RequestView.as_view()),
    path("api/cli/link/unlink", chats_api.UnlinkView.as_view()),
    path("api/cli/library/directory", agents_api.DirectoryView.as_view()),
    path("api/cli/library/requests/pull", requests_api.PullView.as_view()),
    path("api/cli/library/requests/replies/pull", requests_api.RepliesPullView.as_view()),
    path("api/cli/library/requests/<id:request_id>", requests_api.RequestView.as_view()),
    path("api/cli/library/requests/<id:request_id>/cancel", requests_api.CancelView.as_view()),
    path("api/cli/library/requests/<id:request_id>/reply", requests_api.ReplyView.as_view()),
    path("agents", agents.running_agents, name="running_agents"),
    path("requests", requests.own_requests, name="requests"),
    path("requests/<id:request_id>/cancel", requests.cancel, name="cancel_request"),
    path("link", chats.own_links, name="chat_links"),
    path("link/<id:link_id>/remove", chats.remove, name="remove_link"),
]
