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
            name="ReadMark",
            fields=[
                ("scope", models.CharField(max_length=128, primary_key=True, serialize=False)),
                ("until", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="DeviceCode",
            fields=[
                ("code_hash", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("user_code", models.CharField(max_length=9, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("approved", "Approved"), ("denied", "Denied")],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("description", models.JSONField(null=True)),
                ("address", models.CharField(blank=True, max_length=64)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "membership",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="InstallCode",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("ic"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("code_hash", models.CharField(max_length=64, unique=True)),
                ("name", models.CharField(max_length=120)),
                ("uses", models.PositiveIntegerField(default=0)),
                ("most_uses", models.PositiveIntegerField()),
                ("revoked", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
                (
                    "operator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Machine",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("i"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("key_hash", models.CharField(db_index=True, max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("active", "Active"), ("removed", "Removed")],
                        default="active",
                        max_length=7,
                    ),
                ),
                ("name", models.CharField(max_length=120)),
                ("hostname", models.CharField(blank=True, max_length=120)),
                ("platform", models.CharField(blank=True, max_length=120)),
                ("ravi_version", models.CharField(blank=True, max_length=120)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_seen_at", models.DateTimeField(null=True)),
                ("online_until", models.DateTimeField(null=True)),
                ("reported_at", models.DateTimeField(null=True)),
                (
                    "assigned_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="machines",
                        to="organizations.membership",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Login",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("l"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("access_hash", models.CharField(max_length=64, unique=True)),
                ("access_expires_at", models.DateTimeField()),
                ("refresh_hash", models.CharField(max_length=64, unique=True)),
                ("refresh_expires_at", models.DateTimeField()),
                ("previous_access_hash", models.CharField(blank=True, db_index=True, max_length=64)),
                ("previous_refresh_hash", models.CharField(blank=True, db_index=True, max_length=64)),
                ("salt", models.CharField(blank=True, max_length=64)),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="logins",
                        to="agents_directory.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LinkRequest",
            fields=[
                ("contact_id", models.CharField(max_length=120)),
                ("contact_name", models.CharField(blank=True, max_length=120)),
                ("identities", models.JSONField(default=dict)),
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("lr"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("denied", "Denied"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=9,
                    ),
                ),
                ("email_hash", models.CharField(blank=True, max_length=64)),
                ("phone_hash", models.CharField(blank=True, max_length=64)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("turn_id", models.CharField(blank=True, db_index=True, max_length=32)),
                ("approved_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents_directory.machine",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ChatLink",
            fields=[
                ("contact_id", models.CharField(max_length=120)),
                ("contact_name", models.CharField(blank=True, max_length=120)),
                ("identities", models.JSONField(default=dict)),
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("b"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="chat_links",
                        to="organizations.membership",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents_directory.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AgentRequest",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("r"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("delivered", "Delivered"),
                            ("answered", "Answered"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("expired", "Expired"),
                        ],
                        default="pending",
                        max_length=9,
                    ),
                ),
                ("sender_agent", models.CharField(blank=True, max_length=120)),
                ("turn_key", models.CharField(blank=True, max_length=32)),
                ("target_agent", models.CharField(max_length=120)),
                ("sealed", models.BinaryField()),
                ("failure", models.CharField(blank=True, max_length=500)),
                ("collected", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("delivered_at", models.DateTimeField(null=True)),
                ("answered_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "asker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
                (
                    "operator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="organizations.project",
                    ),
                ),
                (
                    "sender",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests_sent",
                        to="agents_directory.machine",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests_received",
                        to="agents_directory.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("a"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("local_id", models.CharField(max_length=120)),
                ("redirect_host", models.CharField(blank=True, max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="agents",
                        to="organizations.membership",
                    ),
                ),
                (
                    "machine",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="agents",
                        to="agents_directory.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("turn_id", models.CharField(db_index=True, max_length=32)),
                ("contact_id", models.CharField(blank=True, max_length=120)),
                ("for_operator", models.BooleanField()),
                ("text", models.TextField()),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents_directory.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OpenTurn",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("t"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=32)),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("facts", models.JSONField()),
                ("refusal", models.CharField(blank=True, max_length=400)),
                ("refused_approval", models.CharField(blank=True, max_length=32)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents_directory.agent",
                    ),
                ),
                (
                    "login",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="agents_directory.login",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReadTrace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scope", models.CharField(max_length=128)),
                ("turn_key", models.CharField(blank=True, max_length=128)),
                ("tool", models.CharField(max_length=64)),
                ("connection_id", models.CharField(max_length=32)),
                ("message_ids", models.JSONField()),
                ("at", models.DateTimeField(db_index=True)),
            ],
            options={
                "indexes": [models.Index(fields=["scope", "at"], name="read_trace_by_scope")],
            },
        ),
        migrations.CreateModel(
            name="Work",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("w"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("kind", models.CharField(max_length=16)),
                ("subject", models.CharField(max_length=64)),
                ("pool", models.CharField(blank=True, max_length=16)),
                ("after_turn", models.CharField(blank=True, max_length=32)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("running", models.BooleanField(default=False)),
                ("manual", models.BooleanField(default=False)),
                ("daemon", models.CharField(blank=True, max_length=64)),
                ("sealed", models.BinaryField(null=True)),
                ("until", models.DateTimeField(db_index=True)),
                ("wanted_until", models.DateTimeField(null=True)),
                (
                    "machine",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents_directory.machine",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="listing",
                        serialize=False,
                        to="agents_directory.agent",
                    ),
                ),
                ("local_id", models.CharField(max_length=120)),
                ("name", models.CharField(blank=True, max_length=120)),
                ("provider", models.CharField(blank=True, max_length=120)),
                ("model", models.CharField(blank=True, max_length=120)),
                ("description", models.CharField(blank=True, max_length=300)),
                ("accepts_requests", models.BooleanField(default=False)),
                ("scoped", models.BooleanField(default=False)),
                ("target", models.CharField(max_length=250)),
                ("words", models.TextField()),
                (
                    "machine",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listings",
                        to="agents_directory.machine",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="organizations.organization",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="organizations.project",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="machine",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "removed"), _negated=True),
                fields=("membership", "key_hash"),
                name="one_machine_per_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="chatlink",
            constraint=models.UniqueConstraint(fields=("machine", "contact_id"), name="one_link_per_contact"),
        ),
        migrations.AddIndex(
            model_name="agentrequest",
            index=models.Index(fields=["status", "expires_at"], name="request_by_status"),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("machine", "local_id"), name="one_agent_per_id"),
        ),
        migrations.AddIndex(
            model_name="work",
            index=models.Index(
                fields=["machine", "running", "kind", "pool", "created_at"], name="work_by_machine"
            ),
        ),
        migrations.AddConstraint(
            model_name="work",
            constraint=models.UniqueConstraint(fields=("kind", "subject", "running"), name="one_work_each"),
        ),
        migrations.AddIndex(
            model_name="listing",
            index=models.Index(fields=["organization", "target"], name="listing_in_order"),
        ),
        migrations.AddIndex(
            model_name="listing",
            index=models.Index(fields=["organization", "local_id"], name="listing_by_id"),
        ),
    ]
