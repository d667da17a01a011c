import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import ravi_console.core.crypto


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents_directory", "0001_initial"),
        ("allauth_idp_oidc", "0003_client_allow_uri_wildcards"),
        ("approvals", "0001_initial"),
        ("organizations", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AgentMode",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="agents_directory.agent",
                    ),
                ),
                ("google", models.CharField(max_length=16)),
            ],
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("tools", models.JSONField(default=dict)),
                ("labels", models.JSONField(default=dict)),
                ("recipients", models.JSONField(null=True)),
                ("labels_version", models.PositiveIntegerField(default=0)),
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("c"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("account_id", models.CharField(db_index=True, max_length=255)),
                ("email", models.CharField(max_length=320)),
                ("sender_name", models.CharField(blank=True, max_length=120)),
                ("display_name", models.CharField(blank=True, max_length=120)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("degraded", "Needs reconnecting"),
                            ("revoke_pending", "Disconnecting"),
                            ("revoked_by_user", "Disconnected"),
                        ],
                        default="active",
                        max_length=20,
                    ),
                ),
                (
                    "access_mode",
                    models.CharField(choices=[("full", "Full"), ("read_only", "Read Only")], max_length=10),
                ),
                ("scopes", models.JSONField(default=list)),
                ("is_default", models.BooleanField(default=False)),
                ("is_shared", models.BooleanField(default=False)),
                ("paused", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_reauth_at", models.DateTimeField(null=True)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="connections",
                        to="organizations.membership",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Limits",
            fields=[
                (
                    "organization",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="organizations.organization",
                    ),
                ),
                ("google_enabled", models.BooleanField(default=True)),
                ("paused", models.BooleanField(default=False)),
                ("writes_allowed", models.BooleanField(default=True)),
                ("shared_allowed", models.BooleanField(default=False)),
                ("ceilings", models.JSONField(default=dict)),
                ("redirect_hosts", models.JSONField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Credential",
            fields=[
                (
                    "connection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="connectors.connection",
                    ),
                ),
                ("sealed", models.BinaryField()),
                ("version", models.CharField(max_length=64)),
                ("refreshing_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="AgentRules",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tools", models.JSONField(default=dict)),
                ("labels", models.JSONField(default=dict)),
                ("recipients", models.JSONField(null=True)),
                ("labels_version", models.PositiveIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rules",
                        to="agents_directory.agent",
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="agent_rules",
                        to="connectors.connection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ConnectRequest",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("pg"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("oauth_state_hash", models.CharField(max_length=64, null=True, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("consumed", "Consumed"), ("rejected", "Rejected")],
                        default="pending",
                        max_length=8,
                    ),
                ),
                (
                    "access_mode",
                    models.CharField(choices=[("full", "Full"), ("read_only", "Read Only")], max_length=10),
                ),
                ("display_name", models.CharField(blank=True, max_length=120)),
                ("shared_address", models.CharField(blank=True, max_length=320)),
                ("message", models.CharField(blank=True, max_length=400)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "connection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="connectors.connection",
                    ),
                ),
                (
                    "manager",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
                (
                    "reconnecting",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="connectors.connection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("cs"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="agents_directory.agent",
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="connectors.connection",
                    ),
                ),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="organizations.membership",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ConsentRequest",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("cr"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("agent_title", models.CharField(blank=True, max_length=120)),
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
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Familiar",
            fields=[
                ("hash", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="connectors.connection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("g"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("oauth_grant_id", models.CharField(max_length=64, unique=True)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grant",
                        to="agents_directory.agent",
                    ),
                ),
                (
                    "client",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="allauth_idp_oidc.client",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Send",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("s"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("tool", models.CharField(max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("claimed", "Claimed"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("mail_hash", models.CharField(blank=True, db_index=True, max_length=64)),
                ("idempotency_hash", models.CharField(max_length=64, null=True, unique=True)),
                ("request_digest", models.CharField(blank=True, max_length=64)),
                ("asker", models.CharField(max_length=400)),
                ("subject", models.CharField(max_length=400)),
                ("result", models.JSONField(null=True)),
                ("failure", models.CharField(blank=True, max_length=400)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                (
                    "approval",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sends",
                        to="approvals.approval",
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sends",
                        to="connectors.connection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="share",
                        serialize=False,
                        to="agents_directory.agent",
                    ),
                ),
                ("private_chats", models.BooleanField()),
                ("groups", models.BooleanField()),
                (
                    "connection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="connectors.connection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SpentRefreshToken",
            fields=[
                ("token_hash", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "grant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spent_tokens",
                        to="connectors.grant",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_shared", False)),
                fields=("membership", "account_id"),
                name="one_connection_per_account",
            ),
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_default", True)),
                fields=("membership",),
                name="one_default_connection",
            ),
        ),
        migrations.AddConstraint(
            model_name="agentrules",
            constraint=models.UniqueConstraint(fields=("connection", "agent"), name="one_rule_per_agent"),
        ),
        migrations.AddConstraint(
            model_name="consent",
            constraint=models.UniqueConstraint(fields=("agent", "membership"), name="one_consent_per_agent"),
        ),
        migrations.AddIndex(
            model_name="send",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="send_due"
            ),
        ),
    ]
