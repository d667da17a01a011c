"""The sessions that machines hold, known here only so that what was read in one is remembered while it exists.

Resetting a session gives it a new id on its machine. It is then another session, with no marks, so the Console
need not hear of the reset. The old record goes when the machine's list of sessions no longer has it.

The Console can lack the record of a session that has read something: the session is older than these records, a
backup was restored, or nobody mentioned it for a year. Its agent then has `unrecorded_sessions`, and a session
of that agent which the Console does not know counts as having read.
"""

from datetime import timedelta
from typing import Annotated

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from pydantic import Field

from agents_directory.agents.models import Agent, LocalId
from agents_directory.machines.models import Machine
from agents_directory.turns import reads
from agents_directory.turns.kinds import Source
from agents_directory.turns.models import ReadMark, Session
from agents_directory.turns.turn import Turn
from ravi_console.core.api import Schema
from ravi_console.core.crypto import digest
from ravi_console.core.db import hold

# A session that began after its machine made the list is missing from it, and must not be taken for erased.
KEPT_UNLISTED = timedelta(days=7)
KEPT_UNMENTIONED = timedelta(days=365)
_BATCH = 500


class HeldSession(Schema):
    agent_id: LocalId
    session: LocalId
    session_id: LocalId | None = None


class HeldSessions(Schema):
    sessions: Annotated[list[HeldSession], Field(description="Every session that has had a turn")]


def _lock(machine_id: str | None) -> None:
    """Wait for other transactions that change this machine's sessions, and keep them waiting until this one ends."""
    hold(f"sessions:{machine_id}")


def enter(turn: Turn) -> None:
    """Record the session of a turn that is being opened. Call it in a transaction.

    A session that the Console should know and does not is marked as having read something.
    """
    assert turn.opened
    agent, facts = turn.opened.agent, turn.opened.facts
    if "session" not in facts:
        return
    session = Session.of(agent.pk, facts["session"], facts.get("sessionId"))
    if Session.objects.filter(pk=session.pk).update(seen_at=session.seen_at):
        return
    _lock(agent.machine_id)
    may_be_unrecorded = Agent.objects.filter(pk=agent.pk, unrecorded_sessions=True).exists()
    # A new id for a name that the Console knows is a reset.
    if may_be_unrecorded and not Session.objects.filter(agent=agent, name_hash=session.name_hash).exists():
        reads.mark(session.pk, [Source.UNRECORDED], None)
    # Marks that were stored before sessions had records are under this scope, for up to an hour after the upgrade.
    earlier_scope = digest("session", agent.pk, facts["session"], facts.get("sessionId"))
    reads.mark(session.pk, reads.read_in(earlier_scope), None)
    Session.objects.bulk_create([session], ignore_conflicts=True)


@transaction.atomic
def reconcile(machine: Machine, held: HeldSessions) -> None:
    """Compare a machine's full list of sessions with our records: renew those listed, and delete those erased."""
    _lock(machine.pk)
    now, agents = timezone.now(), {agent.local_id: agent for agent in machine.agents.all()}
    recorded = Session.objects.filter(agent__machine=machine)
    known, listed = set(recorded.values_list("pk", flat=True)), {}
    for entry in held.sessions:
        if agent := agents.get(entry.agent_id):
            session = Session.of(agent.pk, entry.session, entry.session_id)
            if session.pk not in known and agent.unrecorded_sessions:
                reads.mark(session.pk, [Source.UNRECORDED], None)
            if session.pk in known or agent.unrecorded_sessions:
                listed[session.pk] = session
    Session.objects.bulk_create(
        listed.values(), _BATCH, update_conflicts=True, unique_fields=["key"], update_fields=["seen_at"]
    )
    # Every session that it holds has a record now, so any other is new.
    machine.agents.filter(unrecorded_sessions=True).update(unrecorded_sessions=False)
    recorded.filter(seen_at__lt=now - KEPT_UNLISTED).delete()


def distrust_restored() -> None:
    """Count every existing session as having read. After a restore, any may have read since the backup was made."""
    Session.objects.all().delete()
    Agent.objects.exclude(machine=None).update(unrecorded_sessions=True)


@transaction.atomic
def forget_abandoned() -> None:
    """Delete the records of sessions that no machine has mentioned for a year.

    If one of them had read something and could come back, its agent gets `unrecorded_sessions`, so that
    forgetting the session does not let it write without approval.
    """
    abandoned = Session.objects.filter(seen_at__lt=timezone.now() - KEPT_UNMENTIONED)
    marked = ReadMark.objects.filter(scope=OuterRef("pk"))
    successor = Session.objects.filter(
        agent=OuterRef("agent"), name_hash=OuterRef("name_hash"), seen_at__gt=OuterRef("seen_at")
    )
    may_come_back = abandoned.filter(Exists(marked), ~Exists(successor))
    Agent.objects.filter(pk__in=may_come_back.values("agent")).update(unrecorded_sessions=True)
    abandoned.delete()
