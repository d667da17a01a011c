import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents_directory", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.CharField(max_length=8, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("agent", "Agent"), ("shell", "Shell"), ("heartbeat", "Heartbeat")],
                        default="agent",
                        max_length=9,
                    ),
                ),
                ("name", models.CharField(max_length=120)),
                ("description", models.CharField(blank=True, max_length=500)),
                ("owner", models.CharField(max_length=160)),
                ("owner_name", models.CharField(blank=True, max_length=160)),
                ("idempotency_key", models.CharField(max_length=255, null=True)),
                ("text", models.TextField(blank=True)),
                ("cron", models.CharField(blank=True, max_length=120)),
                ("every", models.PositiveIntegerField(null=True)),
                ("at", models.DateTimeField(null=True)),
                ("zone", models.CharField(default="UTC", max_length=64)),
                ("active_hours", models.CharField(blank=True, max_length=11)),
                ("enabled", models.BooleanField(default=True)),
                ("delete_after", models.BooleanField(default=False)),
                ("next_run_at", models.DateTimeField(db_index=True, null=True)),
                ("isolated", models.BooleanField(default=False)),
                ("reply_session", models.CharField(blank=True, max_length=120)),
                ("reply_chat", models.CharField(blank=True, max_length=120)),
                ("account", models.CharField(blank=True, max_length=32)),
                ("error_session", models.CharField(blank=True, max_length=120)),
                ("env_file", models.CharField(blank=True, max_length=1024)),
                ("model", models.CharField(blank=True, max_length=120)),
                ("timeout", models.PositiveIntegerField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents_directory.agent",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="agents_directory.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("owner", models.CharField(max_length=160)),
                ("manual", models.BooleanField(default=False)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("error", models.CharField(blank=True, max_length=500)),
                ("exit_code", models.SmallIntegerField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="crons.job"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="last_run",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="crons.run"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                fields=("machine", "owner", "idempotency_key"), name="one_job_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "heartbeat")), fields=("agent",), name="one_heartbeat"
            ),
        ),
    ]
