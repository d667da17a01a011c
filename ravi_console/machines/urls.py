from django.urls import path

import ravi_console.core.urls  # noqa: F401
from ravi_console.machines import agent_deletion, chat_linking, views

urlpatterns = [
    path("api/agents/<str:agent>", agent_deletion.AgentView.as_view()),
    path("link/<id:token>", chat_linking.link_chat, name="link_chat"),
    path("machines/<id:machine_id>/remove", views.remove, name="remove_machine"),
    path("machines/<id:machine_id>/hand-over", views.hand_over, name="hand_over_machine"),
]
