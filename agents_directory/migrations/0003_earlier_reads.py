"""Keeps the marks that are stored, and finds the agents whose sessions may still hold what they once read."""

from typing import Any

from django.db import migrations
from django.db.models import F, Q

_WRITES = ["gmail.message.send", "gmail.message.reply", "gmail.draft.create", "gmail.draft.reply"]


def keep_marks(apps: Any, schema_editor: Any) -> None:
    apps.get_model("agents_directory", "ReadMark").objects.update(scope=F("key"))


def find_agents_that_read(apps: Any, schema_editor: Any) -> None:
    """A session's mark used to be deleted after an hour, so only the audit log can show that an agent never read."""
    Agent = apps.get_model("agents_directory", "Agent")
    AuditEvent = apps.get_model("organizations", "AuditEvent")
    on_machines = Agent.objects.exclude(machine=None)
    # A turn that is still open can read after the upgrade, in a session that has no record.
    open_turns = apps.get_model("agents_directory", "OpenTurn").objects.values("agent")
    on_machines.filter(pk__in=open_turns).update(unrecorded_sessions=True)
    # An agent that asked another machine was given the answer.
    reading = (Q(event="tool.ran") & ~Q(tool__in=_WRITES)) | Q(event="agent.asked")
    for organization in set(on_machines.values_list("membership__organization", flat=True)):
        agents = on_machines.filter(membership__organization=organization)
        log = AuditEvent.objects.filter(organization=organization)
        # An actor reads "Agent ID on MACHINE, ...". Machines get renamed, so only the id is compared.
        readers = set()
        for actor in (
            log.filter(reading, actor__startswith="Agent ").values_list("actor", flat=True).distinct()
        ):
            parts = actor.removeprefix("Agent ").split(" on ")
            readers |= {" on ".join(parts[:end]) for end in range(1, len(parts))}
        for local_id in readers:
            agents.filter(local_id=local_id).update(unrecorded_sessions=True)
        log_begins = log.order_by("at").values_list("at", flat=True).first()
        (agents.filter(created_at__lt=log_begins) if log_begins else agents).update(unrecorded_sessions=True)


class Migration(migrations.Migration):
    dependencies = [("agents_directory", "0002_session_marks"), ("organizations", "0001_initial")]

    operations = [
        migrations.RunPython(keep_marks, migrations.RunPython.noop),
        migrations.RunPython(find_agents_that_read, migrations.RunPython.noop),
    ]
