"""Creating, editing, pausing, running and removing jobs, for a turn or for the operator's browser."""

import copy
import secrets
from collections.abc import Callable

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents_directory.machines.models import Machine
from approvals.console_changes import ApiCall
from crons import descriptions, edits, runs, safeguards, versions
from crons.edits import Changes
from crons.models import OPERATOR, Job, KeptVersion
from crons.ownership import Editor
from crons.safeguards import JobNotFound
from crons.versions import Author
from organizations.models import Membership
from ravi_console.core.errors import Conflict


def of_machine(machine: Machine) -> QuerySet[Job]:
    """Return the machine's cron jobs and heartbeats, oldest first."""
    return machine.jobs.select_related("agent", "last_run").order_by("created_at", "pk")


def find(machine: Machine, job_id: str) -> Job:
    """Return the machine's cron job with this id, or raise JobNotFound. Heartbeats are not found by id."""
    if job := of_machine(machine).exclude(kind=Job.Kind.HEARTBEAT).filter(pk=job_id.lower()).first():
        return job
    raise JobNotFound


def _insert(job: Job) -> None:
    """Insert the job under a new random id. Ids are short, so try again if one is taken."""
    while True:
        job.pk = secrets.token_hex(4)
        if KeptVersion.objects.filter(job_id=job.pk).exists():  # A removed job may come back under that id.
            continue
        try:
            with transaction.atomic():
                job.save(force_insert=True)
            return
        except IntegrityError:
            if not Job.objects.filter(pk=job.pk).exists():
                raise


def save(
    api_call: ApiCall, editor: Editor, prepare: Callable[[], tuple[Job, str]], *, harmless: bool = False
) -> Job:
    """Run `prepare` under the machine's lock, save the job that it returns, and record the change.

    `prepare` returns the changed job and the reason for the audit log. An empty reason means that nothing changed.
    Unless the change is `harmless`, it may need approval: then the job is not saved, and that error is raised.
    """
    assert editor.turn.machine
    with safeguards.lock_machine_jobs(editor.turn.machine):
        job, reason = prepare()
        before = Job.objects.filter(pk=job.pk or "").first()
        refusal = (
            safeguards.check_approval(api_call, editor, job, before) if reason and not harmless else None
        )
        if reason and not refusal:
            job.save() if job.pk else _insert(job)
            safeguards.audit_change(job, str(editor.turn), reason)
            if before:
                versions.note_change(before, job, Author.of(editor))
            if before and (job.schedule != before.schedule or job.enabled < before.enabled):
                job.cancel_waiting_run(also_manual=job.enabled < before.enabled)
    if refusal:
        raise refusal
    return job


def add(api_call: ApiCall, editor: Editor, changes: Changes, key: str | None) -> tuple[Job, bool]:
    """Create a job that the editor owns, and return it with True.

    If they have already made one with this idempotency `key`, return that job with False.
    """
    machine = editor.turn.machine
    assert machine
    new = Job(machine=machine)

    def prepare() -> tuple[Job, str]:
        if key and (
            earlier := of_machine(machine).filter(owner=editor.principal, idempotency_key=key).first()
        ):
            return earlier, ""
        edits.set_owner(new, editor)
        edits.apply(new, changes, editor, timezone.now())
        new.idempotency_key = key
        safeguards.require_room(new)
        return new, f"Made. It runs as {new.owner}"

    job = save(api_call, editor, prepare)
    return job, job is new


def edit(api_call: ApiCall, editor: Editor, job: Job, changes: Changes) -> Job:
    """Apply the changes to the job and save it. Some edits make the editor its owner: see `ownership`."""

    def prepare() -> tuple[Job, str]:
        safeguards.lock_and_reload(job)
        owner = job.owner
        edits.apply(job, changes, editor, timezone.now())
        reason = f"Changed: {', '.join(sorted(changes.model_fields_set)).replace('_', '-')}"
        if job.owner == owner:
            return job, reason
        safeguards.require_room(job)
        return job, f"{reason}. It now runs as {job.owner}"

    return save(api_call, editor, prepare, harmless=changes.model_fields_set == {"description"})


def apply_enabled(job: Job, *, enabled: bool) -> tuple[Job, str]:
    """Enable or disable the job without saving it.

    Return it with the reason for the audit log, or "" if nothing changed.
    """
    if job.enabled == enabled:
        return job, ""
    now = timezone.now()
    job.enabled, job.next_run_at = enabled, job.schedule.after(now) if enabled else None
    if enabled and not job.next_run_at:
        raise Conflict(descriptions.TIME_PASSED)
    return job, "Enabled" if enabled else "Disabled"


def set_enabled(api_call: ApiCall, editor: Editor, job: Job, *, enabled: bool) -> Job:
    """Enable or disable the job for its owner or the operator. Disabling never needs approval."""

    def prepare() -> tuple[Job, str]:
        safeguards.lock_and_reload(job)
        editor.require_control(job)
        return apply_enabled(job, enabled=enabled)

    return save(api_call, editor, prepare, harmless=not enabled)


def set_enabled_in_browser(job: Job, *, enabled: bool) -> None:
    """Enable or disable the job for the signed-in operator, which needs no approval."""
    with safeguards.lock_machine_jobs(job.machine):
        safeguards.lock_and_reload(job)
        before = copy.copy(job)
        if reason := apply_enabled(job, enabled=enabled)[1]:
            job.save()
            versions.note_change(before, job, Author(OPERATOR))
            safeguards.audit_change(job, "", reason)
        if not enabled:
            job.cancel_waiting_run()


def run_now(job: Job, editor: Editor | None) -> None:
    """Queue a run of the job now, whatever its schedule. `editor` is None when the operator asks in the browser."""
    with safeguards.lock_machine_jobs(job.machine):
        safeguards.lock_and_reload(job)
        if editor:
            editor.require_control(job)
        runs.run_now(job)
        safeguards.audit_change(job, str(editor.turn) if editor else "", "Run now")


def remove(job: Job, editor: Editor) -> None:
    """Remove the job for its owner or the operator.

    If the operator removes another's job, that owner can restore it.
    """
    with safeguards.lock_machine_jobs(job.machine):
        safeguards.lock_and_reload(job)
        editor.require_control(job)
        versions.note_change(job, None, Author.of(editor))
        _delete(job, str(editor.turn))


def _delete(job: Job, actor: str) -> None:
    """Audit the job's removal, cancel its waiting run, and delete it."""
    safeguards.audit_change(job, actor, "Removed")
    job.cancel_waiting_run()
    Job.objects.filter(pk=job.pk).delete()


def assign_to_member(machine: Machine, contact_id: str, member: Membership) -> None:
    """Give this member the jobs that their chat made before it was linked, so that they end with the membership."""
    if member == machine.membership:  # The operator's jobs end with the machine.
        return
    owner = f"contact:{contact_id}"
    with safeguards.lock_machine_jobs(machine):
        machine.jobs.filter(owner=owner, member=None).update(member=member)
        for kept in machine.kept_versions.filter(keeper=owner, holder=None):
            kept.holder, kept.fields["member_id"] = member, member.pk
            kept.save(update_fields=["holder", "fields"])


def remove_for_machine(machine: Machine) -> None:
    """Delete all jobs and kept versions of a machine that is being removed or handed over."""
    machine.jobs.all().delete()
    machine.kept_versions.all().delete()


def remove_all_of(leaver: Membership, *, actor: str) -> None:
    """Remove the jobs on a former member's machines, and those that they made or took over on anyone else's.

    Whoever they took a job from can still restore it.
    """
    Job.objects.filter(machine__membership=leaver).delete()
    for machine in Machine.objects.filter(pk__in=Job.objects.filter(member=leaver).values("machine")):
        with safeguards.lock_machine_jobs(machine):
            for job in machine.jobs.filter(member=leaver):
                _delete(job, actor)
    KeptVersion.objects.filter(Q(holder=leaver) | Q(machine__membership=leaver)).delete()
