"""A read mark names what was read, and a session's lasts for as long as the session."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("agents_directory", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="unrecorded_sessions",
            field=models.BooleanField(default=False, db_default=False),
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("name_hash", models.CharField(max_length=64)),
                ("seen_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents_directory.agent",
                    ),
                ),
            ],
            options={"indexes": [models.Index(fields=["agent", "name_hash"], name="session_by_name")]},
        ),
        migrations.RenameField(model_name="readmark", old_name="scope", new_name="key"),
        migrations.AlterField(
            model_name="readmark",
            name="until",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="readmark",
            name="source",
            field=models.CharField(default="unrecorded", max_length=16),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="readmark",
            name="scope",
            field=models.CharField(default="", max_length=128),
            preserve_default=False,
        ),
        # Named here: on PostgreSQL, the renamed column's index keeps the name that Django would choose.
        migrations.AddIndex(
            model_name="readmark", index=models.Index(fields=["scope"], name="read_mark_by_scope")
        ),
    ]
