from django.urls import path

from approvals import asking, together

urlpatterns = [
    path("api/cli/library/requests", asking.RequestsView.as_view()),
    path("approvals/drafts", together.page, name="approve_together"),
]
