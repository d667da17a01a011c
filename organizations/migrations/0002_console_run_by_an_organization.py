from typing import Any

from django.db import migrations, models


def mark_first_owners_organization(apps: Any, schema_editor: Any) -> None:
    """The first owner's oldest membership is the one that they were created with, even if it has ended."""
    memberships = apps.get_model("organizations", "Membership").objects.order_by("created_at")
    # Nobody was marked if the first owner already had an account.
    first = memberships.filter(user__runs_console=True).first() or memberships.filter(role="owner").first()
    if first:
        organizations = apps.get_model("organizations", "Organization").objects
        organizations.filter(pk=first.organization_id).update(runs_console=True)


class Migration(migrations.Migration):
    dependencies = [("organizations", "0001_initial")]

    operations = [
        migrations.AddField("organization", "runs_console", models.BooleanField(default=False)),
        migrations.RunPython(mark_first_owners_organization),
        migrations.RemoveField("user", "runs_console"),
    ]
