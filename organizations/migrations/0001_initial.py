import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import ravi_console.core.crypto


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("u"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("email", models.EmailField(max_length=254, unique=True)),
                ("name", models.CharField(blank=True, max_length=120)),
                ("runs_console", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Organization",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("o"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("slug", models.SlugField(max_length=64, unique=True)),
                ("name", models.CharField(max_length=120)),
                ("require_second_factor", models.BooleanField(default=False)),
                ("require_passkey", models.BooleanField(default=False)),
                ("retention_days", models.PositiveSmallIntegerField(null=True)),
                ("approve_new_machines", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="SetupLink",
            fields=[
                ("token_hash", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("m"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner"),
                            ("admin", "Admin"),
                            ("developer", "Developer"),
                            ("viewer", "Viewer"),
                            ("billing", "Billing"),
                        ],
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                ("needs_clearing", models.BooleanField(default=False)),
                ("paused", models.BooleanField(default=False)),
                ("machines_held", models.BooleanField(default=False)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to="organizations.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JoinRule",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("jr"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("domain", models.CharField(db_index=True, max_length=253)),
                ("provider", models.CharField(max_length=200)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner"),
                            ("admin", "Admin"),
                            ("developer", "Developer"),
                            ("viewer", "Viewer"),
                            ("billing", "Billing"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="join_rules",
                        to="organizations.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("inv"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("email", models.EmailField(max_length=254)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("owner", "Owner"),
                            ("admin", "Admin"),
                            ("developer", "Developer"),
                            ("viewer", "Viewer"),
                            ("billing", "Billing"),
                        ],
                        max_length=16,
                    ),
                ),
                ("salt", models.CharField(max_length=64)),
                ("emailed_hash", models.CharField(blank=True, max_length=64)),
                (
                    "mail",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "Not emailed"),
                            ("waiting", "Email on its way"),
                            ("sent", "Emailed"),
                            ("failed", "Email failed"),
                        ],
                        db_index=True,
                        max_length=8,
                    ),
                ),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "invited_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="organizations.membership",
                    ),
                ),
                (
                    "seen_by",
                    models.ManyToManyField(related_name="invitations_seen", to="organizations.membership"),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="invitations",
                        to="organizations.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("member.added", "Member added"),
                            ("member.removed", "Member removed"),
                            ("member.role", "Role changed"),
                            ("invitation.made", "Invited"),
                            ("invitation.withdrawn", "Invitation withdrawn"),
                            ("join_rule.changed", "Joining by domain changed"),
                            ("organization.changed", "Organization settings changed"),
                            ("sign_in.changed", "Sign-in changed"),
                            ("project.created", "Project created"),
                            ("project.changed", "Project changed"),
                            ("project.deleted", "Project deleted"),
                            ("machine.linked", "Machine logged in"),
                            ("machine.refused", "Machine login denied"),
                            ("machine.changed", "Machine changed"),
                            ("machine.removed", "Machine removed"),
                            ("install_code.changed", "Install code"),
                            ("agent.asked", "Asked another machine's agent"),
                            ("login.ended", "Machine logged out"),
                            ("google_client.set", "Google client set"),
                            ("connection.added", "Account connected"),
                            ("connection.renewed", "Account reconnected"),
                            ("connection.expired", "Connection expired"),
                            ("connection.revoked", "Account disconnected"),
                            ("connection.default", "Default account changed"),
                            ("grant.given", "Assistant allowed"),
                            ("grant.removed", "Assistant removed"),
                            ("chat.linked", "Chat linked"),
                            ("chat.unlinked", "Chat unlinked"),
                            ("consent.given", "Agent allowed"),
                            ("consent.withdrawn", "Agent removed"),
                            ("agent.mode", "Mode changed"),
                            ("agent.deleted", "Agent deleted"),
                            ("cron.changed", "Cron job"),
                            ("library.changed", "Library"),
                            ("pause.changed", "Pause"),
                            ("sharing.changed", "Shared account changed"),
                            ("tools.changed", "Tool settings changed"),
                            ("rules.changed", "Label or recipient rules changed"),
                            ("limits.changed", "Organization limits changed"),
                            ("log.exported", "Exported"),
                            ("log.retention", "Retention changed"),
                            ("approval.requested", "Approval requested"),
                            ("approval.approved", "Approved"),
                            ("approval.denied", "Denied"),
                            ("tool.ran", "Ran"),
                            ("tool.refused", "Refused"),
                            ("tool.failed", "Failed"),
                            ("tool.unknown", "Outcome unknown"),
                        ],
                        max_length=32,
                    ),
                ),
                ("actor", models.CharField(blank=True, max_length=400)),
                ("subject", models.CharField(blank=True, max_length=400)),
                ("target_id", models.CharField(blank=True, max_length=32)),
                ("tool", models.CharField(blank=True, max_length=64)),
                ("reason", models.CharField(blank=True, max_length=400)),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="organizations.membership",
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
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=ravi_console.core.crypto.RandomId("p"),
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("slug", models.SlugField(max_length=64)),
                ("name", models.CharField(max_length=120)),
                ("description", models.CharField(blank=True, max_length=500)),
                (
                    "default_visibility",
                    models.CharField(
                        choices=[
                            ("private", "Private"),
                            ("public", "Public"),
                            ("protected_link", "Protected Link"),
                        ],
                        default="private",
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="projects",
                        to="organizations.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProjectMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_admin", models.BooleanField(default=False)),
                (
                    "membership",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="project_roles",
                        to="organizations.membership",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="organizations.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VouchedAddress",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("email", models.EmailField(db_index=True, max_length=254)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vouched_addresses",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="membership",
            index=models.Index(
                condition=models.Q(("needs_clearing", True)), fields=["ended_at"], name="member_to_clear"
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)),
                fields=("user", "organization"),
                name="one_live_membership",
            ),
        ),
        migrations.AddConstraint(
            model_name="joinrule",
            constraint=models.UniqueConstraint(
                fields=("organization", "domain", "provider"), name="one_rule_per_domain"
            ),
        ),
        migrations.AddConstraint(
            model_name="invitation",
            constraint=models.UniqueConstraint(fields=("organization", "email"), name="one_invitation_each"),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(fields=["organization", "event", "at", "id"], name="audit_by_organization"),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(fields=["member", "event", "at", "id"], name="audit_by_member"),
        ),
        migrations.AddConstraint(
            model_name="project",
            constraint=models.UniqueConstraint(fields=("organization", "slug"), name="one_project_per_slug"),
        ),
        migrations.AddConstraint(
            model_name="projectmember",
            constraint=models.UniqueConstraint(fields=("project", "membership"), name="once_per_project"),
        ),
        migrations.AddConstraint(
            model_name="vouchedaddress",
            constraint=models.UniqueConstraint(fields=("user", "email"), name="each_address_once"),
        ),
    ]
