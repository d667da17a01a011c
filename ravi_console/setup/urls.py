from django.urls import path

import ravi_console.core.urls  # noqa: F401 - registers <id:…>.
from ravi_console.setup import views

urlpatterns = [
    # First, because "google" would also pass for a token.
    path("setup/google", views.google, name="setup_google"),
    path("setup/<id:token>", views.owner, name="setup_owner"),
]
