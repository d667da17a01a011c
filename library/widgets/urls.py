from django.urls import path

from library.widgets import api

urlpatterns = [
    path("api/cli/library/widgets/catalog", api.CatalogView.as_view()),
    path("api/cli/library/widgets/check", api.CheckView.as_view()),
    path("api/cli/library/widgets/preview", api.PreviewView.as_view()),
    path("api/cli/library/widgets/scaffold", api.ScaffoldView.as_view()),
]
