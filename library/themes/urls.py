from django.urls import path

import ravi_console.core.urls  # noqa: F401
from library.themes import api, pages

urlpatterns = [
    path("api/cli/library/themes/default", api.DefaultView.as_view()),
    path("api/cli/library/themes/check", api.CheckView.as_view()),
    path("api/cli/library/themes/active", api.ActiveView.as_view()),
    path("theme/<id:item_id>/<id:digest>.css", pages.stylesheet, name="theme_css"),
    path("theme/<id:item_id>/<id:digest>.svg", pages.picture, name="theme_logo"),
]
