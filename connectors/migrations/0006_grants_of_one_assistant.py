import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def link_grants(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Until now each grant had an agent of its own, and used every account that the agent had rules for."""
    Grant, SpentRefreshToken = (apps.get_model("connectors", name) for name in ("Grant", "SpentRefreshToken"))
    for grant in list(Grant.objects.select_related("agent")):
        # Approvals were bound to the agent's id, and now are to the grant's. With that id it keeps them.
        SpentRefreshToken.objects.filter(grant=grant.pk).update(grant=grant.agent_id)
        Grant.objects.filter(pk=grant.pk).update(id=grant.agent_id, given_at=grant.agent.created_at)
        Grant.objects.get(pk=grant.agent_id).rules.set(grant.agent.rules.all())
    # PostgreSQL alters no table while checks of its rows are deferred.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("agents_directory", "0001_initial"),
        ("connectors", "0005_connection_keeps_place"),
    ]

    operations = [
        migrations.AddField(
            model_name="grant",
            name="given_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="grant",
            name="rules",
            field=models.ManyToManyField(related_name="grants", to="connectors.agentrules"),
        ),
        migrations.AlterField(
            model_name="grant",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="grants",
                to="agents_directory.agent",
            ),
        ),
        migrations.RunPython(link_grants, migrations.RunPython.noop),
    ]
