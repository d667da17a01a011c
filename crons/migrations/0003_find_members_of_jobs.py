"""Gives each existing job the member to whom its owner's chat is linked."""

from typing import Any

from django.db import migrations


def find_members(apps: Any, schema_editor: Any) -> None:
    jobs, memberships = apps.get_model("crons", "Job"), apps.get_model("organizations", "Membership")
    for link in apps.get_model("agents_directory", "ChatLink").objects.select_related("machine"):
        theirs = jobs.objects.filter(machine=link.machine_id, owner=f"contact:{link.contact_id}")
        if link.membership_id != link.machine.membership_id and theirs.update(member=link.membership_id):
            # If they have left already, the sweep for leavers runs for them again and removes these jobs.
            memberships.objects.filter(pk=link.membership_id, ended_at__isnull=False).update(
                needs_clearing=True
            )


class Migration(migrations.Migration):
    dependencies = [("crons", "0002_members_and_kept_versions")]

    operations = [migrations.RunPython(find_members, migrations.RunPython.noop)]
