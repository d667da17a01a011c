from django.urls import path

import ravi_console.core.urls  # noqa: F401
from agents_directory.agents import deletion_api
from agents_directory.chats import linking_views
from agents_directory.machines import removal_views

urlpatterns = [
    path("api/agents/<str:agent>", deletion_api.AgentView.as_view()),
    path("link/<id:token>", linking_views.link_chat, name="link_chat"),
    path("machines/<id:machine_id>/remove", removal_views.remove, name="remove_machine"),
    path("machines/<id:machine_id>/hand-over", removal_views.hand_over, name="hand_over_machine"),
]
