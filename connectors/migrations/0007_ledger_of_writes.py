"""The ledger of sends becomes a ledger of writes, and each row says its kind. The table keeps its name."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def mark_drafts(apps: Any, schema_editor: Any) -> None:
    apps.get_model("connectors", "Write").objects.filter(tool__startswith="gmail.draft.").update(kind="draft")


class Migration(migrations.Migration):
    dependencies = [("connectors", "0006_grants_of_one_assistant")]

    operations = [
        migrations.AlterField(
            "limits",
            "organization",
            models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                primary_key=True,
                related_name="limits",
                serialize=False,
                to="organizations.organization",
            ),
        ),
        migrations.AlterModelTable("send", "connectors_send"),
        migrations.RenameModel("Send", "Write"),
        migrations.RenameField("write", "mail_hash", "content_hash"),
        migrations.AlterField(
            "write",
            "connection",
            models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="writes",
                to="connectors.connection",
            ),
        ),
        migrations.AlterField(
            "write",
            "approval",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="writes",
                to="approvals.approval",
            ),
        ),
        migrations.AlterField(
            "write",
            "state",
            models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("claimed", "Claimed"),
                    ("sent", "Done"),
                    ("failed", "Failed"),
                    ("unknown", "Unknown"),
                ],
                default="queued",
                max_length=8,
            ),
        ),
        migrations.AddField("write", "kept", models.JSONField(null=True)),
        migrations.AddField("write", "undone_at", models.DateTimeField(null=True)),
        migrations.AddField(
            "write", "kind", models.CharField(default="mail", max_length=32), preserve_default=False
        ),
        migrations.RunPython(mark_drafts, migrations.RunPython.noop),
    ]
