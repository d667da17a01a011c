from typing import Any

from django.db import migrations


def end_unlisted_sessions(apps: Any, schema_editor: Any) -> None:
    """The set-up link used to sign a browser in without listing it, and its person may have tried to end it."""
    listed = apps.get_model("usersessions", "UserSession").objects.values("session_key")
    apps.get_model("sessions", "Session").objects.exclude(session_key__in=listed).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("organizations", "0002_console_run_by_an_organization"),
        ("sessions", "0001_initial"),
        ("usersessions", "0001_initial"),
    ]

    operations = [migrations.RunPython(end_unlisted_sessions, migrations.RunPython.noop)]
