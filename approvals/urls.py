from django.urls import path

from agents_directory.requests import asking_api
from approvals import together
from organizations import projects_api

urlpatterns = [
    path("api/cli/projects", projects_api.ProjectsView.as_view()),
    path("api/cli/library/requests", asking_api.RequestsView.as_view()),
    path("approvals/drafts", together.page, name="approve_together"),
]
