from django.urls import path

from approvals import asking, projects_api, together

urlpatterns = [
    path("api/cli/projects", projects_api.ProjectsView.as_view()),
    path("api/cli/library/requests", asking.RequestsView.as_view()),
    path("approvals/drafts", together.page, name="approve_together"),
]
