import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import ravi_console.core.crypto


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("organizations", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Announcement",
            fields=[
                ("approval_id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="EmailChoice",
            fields=[
                (
                    "membership",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="organizations.membership",
                    ),
                ),
                ("failed", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("ap"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("digest", models.CharField(db_index=True, max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("denied", "Denied"),
                            ("expired", "Expired"),
                            ("consumed", "Consumed"),
                        ],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("tool", models.CharField(max_length=64)),
                ("target_id", models.CharField(db_index=True, max_length=32)),
                ("account", models.CharField(max_length=320)),
                ("title", models.CharField(max_length=200)),
                ("asker", models.CharField(max_length=400)),
                ("asker_key", models.CharField(max_length=64)),
                ("agent_id", models.CharField(blank=True, db_index=True, max_length=32)),
                ("source_id", models.CharField(blank=True, max_length=32)),
                ("for_guest", models.BooleanField(default=False)),
                ("is_draft", models.BooleanField(default=False)),
                ("reason", models.CharField(max_length=64)),
                ("explanations", models.JSONField(default=list)),
                ("template", models.CharField(max_length=100)),
                ("sealed", models.BinaryField(null=True)),
                ("turn_keys", models.JSONField(default=list)),
                ("denial_reported", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("decided_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "holder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="approvals",
                        to="organizations.membership",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "expires_at"], name="approval_by_state"),
                    models.Index(
                        condition=models.Q(("sealed__isnull", False)),
                        fields=["expires_at"],
                        name="approval_to_erase",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state__in", ("pending", "approved"))),
                        fields=("digest",),
                        name="one_open_approval",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Device",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("dev"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("endpoint_hash", models.CharField(max_length=64)),
                ("sealed", models.BinaryField()),
                ("failure", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="devices",
                        to="organizations.membership",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("endpoint_hash", "membership"), name="one_row_for_a_device"
                    )
                ],
            },
        ),
    ]
