"""The app's configuration, which also loads the models of the `notifications` subpackage."""

from importlib import import_module

from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def import_models(self) -> None:
        super().import_models()
        import_module("approvals.notifications.models")
