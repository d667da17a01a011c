from django.urls import path

from approvals import asking

urlpatterns = [path("api/cli/library/requests", asking.RequestsView.as_view())]
