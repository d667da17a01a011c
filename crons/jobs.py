"""Making, changing, removing and putting back jobs, for a turn or for the operator's browser."""

import copy
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents_directory.machines.models import Machine
from approvals import console_changes
from approvals.console_changes import ApiCall
from crons import descriptions, edits, runs, versions
from crons.edits import Changes, schedule_of
from crons.models import OPERATOR, Job, KeptVersion
from crons.ownership import Editor
from crons.versions import Author
from organizations import audit
from organizations.models import Event, Membership
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict, ConsoleError, NotFound

MOST_FOR_A_MACHINE, MOST_FOR_OTHERS = 20_000, 20
_OTHERS_HAVE_A_SAY = (
    "shared_session",
    "It was asked for where other people write too, and it would run outside that chat.",
)
_ANOTHER_AGENT = (
    "another_agent",
    "One agent is asking for a job that another would run, with that one's rules.",
)


class JobNotFound(NotFound):
    code = "CRON_JOB_NOT_FOUND"
    message = "This machine has no such cron job."
    hint = "See them with: ravi cron list"


class NothingKept(NotFound):
    message = "No version of yours is kept for that job. It may have been put back or accepted already."
    hint = "See what others have changed with: ravi cron list"


def of_machine(machine: Machine) -> QuerySet[Job]:
    return machine.jobs.select_related("agent", "last_run").order_by("created_at", "pk")


def find(machine: Machine, job_id: str) -> Job:
    if job := of_machine(machine).exclude(kind=Job.Kind.HEARTBEAT).filter(pk=job_id.lower()).first():
        return job
    raise JobNotFound


def editing(machine: Machine) -> AbstractContextManager[None]:
    return one_at_a_time(f"jobs:{machine.pk}")


def lock(job: Job) -> None:
    """Against the scheduler, whose next time for it must not be overwritten with an older one."""
    try:
        job.refresh_from_db(
            from_queryset=Job.objects.select_related("machine", "agent", "last_run").select_for_update(
                of=["self"], no_key=True
            )
        )
    except Job.DoesNotExist:
        raise JobNotFound from None


def _record(job: Job, actor: str, reason: str) -> None:
    """Without its name or text, which admins must not read."""
    what = "A heartbeat" if job.kind == Job.Kind.HEARTBEAT else f"Job {job.pk}"
    subject = f"{what} on {job.machine.name}"
    audit.record(
        Event.CRON_CHANGED,
        job.machine.membership,
        actor=actor,
        subject=subject,
        target_id=job.pk,
        reason=reason,
    )


def _author(editor: Editor) -> Author:
    return Author(editor.principal, editor.name, editor.member.user.email if editor.member else "")


def _unapproved(api_call: ApiCall, editor: Editor, job: Job, before: Job | None) -> ConsoleError | None:
    """A job of the operator's can use their accounts long after the turn that made it."""
    if job.owner != OPERATOR or not editor.is_operator:
        return None
    turn, doubt = editor.turn, None
    if turn.opened and job.agent != turn.agent:
        doubt = _ANOTHER_AGENT
    elif not turn.is_operators_own and (
        job.kind == Job.Kind.SHELL or not all(editor.is_in_session_of(each) for each in (job, before or job))
    ):
        doubt = _OTHERS_HAVE_A_SAY
    title = "Run a heartbeat as you" if job.kind == Job.Kind.HEARTBEAT else "Run a cron job as you"
    change = console_changes.Change(
        "cron.job", title, job.machine_id, job.machine.name, descriptions.facts(job), job.text
    )
    return console_changes.check_approval(api_call, change, doubt)


def _insert(job: Job) -> None:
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
    """`prepare` gives the job as it should be, and what happened to it in words: nothing, if empty."""
    assert editor.turn.machine
    with editing(editor.turn.machine):
        job, reason = prepare()
        before = Job.objects.filter(pk=job.pk or "").first()
        refusal = _unapproved(api_call, editor, job, before) if reason and not harmless else None
        if reason and not refusal:
            job.save() if job.pk else _insert(job)
            _record(job, str(editor.turn), reason)
            if before:
                versions.note_change(before, job, _author(editor))
            if before and (schedule_of(job) != schedule_of(before) or job.enabled < before.enabled):
                runs.cancel_waiting(job, also_manual=job.enabled < before.enabled)
    if refusal:
        raise refusal
    return job


def _require_room(job: Job) -> None:
    others = job.machine.jobs.exclude(pk=job.pk or "")
    # Routines count together, or each could make more of them.
    same_owner = (
        {"owner__startswith": "automation:"} if job.owner.startswith("automation:") else {"owner": job.owner}
    )
    if job.owner != OPERATOR and others.filter(**same_owner).count() >= MOST_FOR_OTHERS:
        raise Conflict(f"Anyone but the operator can have {MOST_FOR_OTHERS} jobs. Remove one first.")
    if others.count() >= MOST_FOR_A_MACHINE:
        raise Conflict(f"A machine can have {MOST_FOR_A_MACHINE:,} jobs. Remove one first.")


def add(api_call: ApiCall, editor: Editor, changes: Changes, key: str | None) -> tuple[Job, bool]:
    """Also returns whether it is new."""
    machine = editor.turn.machine
    assert machine
    new = Job(machine=machine)

    def prepare() -> tuple[Job, str]:
        if key and (
            earlier := of_machine(machine).filter(owner=editor.principal, idempotency_key=key).first()
        ):
            return earlier, ""
        edits.hand_to(new, editor)
        edits.apply(new, changes, editor, timezone.now())
        new.idempotency_key = key
        _require_room(new)
        return new, f"Made. It runs as {new.owner}"

    job = save(api_call, editor, prepare)
    return job, job is new


def edit(api_call: ApiCall, editor: Editor, job: Job, changes: Changes) -> Job:
    def prepare() -> tuple[Job, str]:
        lock(job)
        owner = job.owner
        edits.apply(job, changes, editor, timezone.now())
        reason = f"Changed: {', '.join(sorted(changes.model_fields_set)).replace('_', '-')}"
        if job.owner == owner:
            return job, reason
        _require_room(job)
        return job, f"{reason}. It now runs as {job.owner}"

    return save(api_call, editor, prepare, harmless=changes.model_fields_set == {"description"})


def switched(job: Job, *, enabled: bool) -> tuple[Job, str]:
    if job.enabled == enabled:
        return job, ""
    now = timezone.now()
    job.enabled, job.next_run_at = enabled, schedule_of(job).after(now) if enabled else None
    if enabled and not job.next_run_at:
        raise Conflict(descriptions.TIME_PASSED)
    return job, "Enabled" if enabled else "Disabled"


def switch(api_call: ApiCall, editor: Editor, job: Job, *, enabled: bool) -> Job:
    def prepare() -> tuple[Job, str]:
        lock(job)
        editor.require_control(job)
        return switched(job, enabled=enabled)

    return save(api_call, editor, prepare, harmless=not enabled)


def switch_in_browser(job: Job, *, enabled: bool) -> None:
    with editing(job.machine):
        lock(job)
        before = copy.copy(job)
        if reason := switched(job, enabled=enabled)[1]:
            job.save()
            versions.note_change(before, job, Author(OPERATOR))
            _record(job, "", reason)
        if not enabled:
            runs.cancel_waiting(job)


def run_now(job: Job, editor: Editor | None) -> None:
    """No editor means the operator's browser."""
    with editing(job.machine):
        lock(job)
        if editor:
            editor.require_control(job)
        runs.run_now(job)
        _record(job, str(editor.turn) if editor else "", "Run now")


def remove(job: Job, editor: Editor) -> None:
    with editing(job.machine):
        lock(job)
        editor.require_control(job)
        versions.note_change(job, None, _author(editor))
        _delete(job, str(editor.turn))


def _delete(job: Job, actor: str) -> None:
    _record(job, actor, "Removed")
    runs.cancel_waiting(job)
    Job.objects.filter(pk=job.pk).delete()


def assign_to_member(machine: Machine, contact_id: str, member: Membership) -> None:
    """Record that the jobs which a chat made before it was linked are this member's, and end with them."""
    if member == machine.membership:  # The operator's jobs end with the machine.
        return
    owner = f"contact:{contact_id}"
    with editing(machine):
        machine.jobs.filter(owner=owner, member=None).update(member=member)
        for kept in machine.kept_versions.filter(keeper=owner, holder=None):
            kept.holder, kept.fields["member_id"] = member, member.pk
            kept.save(update_fields=["holder", "fields"])


def remove_for_machine(machine: Machine) -> None:
    """Delete all jobs and kept versions of a machine that is being removed or handed over."""
    machine.jobs.all().delete()
    machine.kept_versions.all().delete()


def remove_all_of(leaver: Membership, *, actor: str) -> None:
    """Remove the jobs on a leaver's machines, and those that they made or took over on anyone else's.

    Whoever they took a job from can still put it back.
    """
    Job.objects.filter(machine__membership=leaver).delete()
    for machine in Machine.objects.filter(pk__in=Job.objects.filter(member=leaver).values("machine")):
        with editing(machine):
            for job in machine.jobs.filter(member=leaver):
                _delete(job, actor)
    KeptVersion.objects.filter(Q(holder=leaver) | Q(machine__membership=leaver)).delete()


def _restored(kept: KeptVersion) -> tuple[Job, Job | None]:
    """The job as it would be put back, and as it is now if it still exists."""
    try:
        kept.refresh_from_db(from_queryset=versions.current())
    except KeptVersion.DoesNotExist:
        raise NothingKept from None
    if not kept.can_be_put_back:
        raise Conflict("The job's agent was deleted, so it cannot be put back. Make a new job.")
    before = Job.objects.select_for_update(no_key=True).filter(pk=kept.job_id).first()
    job, now = versions.as_job(kept), timezone.now()
    job.updated_at, job.last_run_id = now, before.last_run_id if before else None
    job.next_run_at = schedule_of(job).after(now) if job.enabled else None
    others = kept.machine.jobs.exclude(pk=job.pk)
    if job.idempotency_key and others.filter(owner=job.owner, idempotency_key=job.idempotency_key).exists():
        job.idempotency_key = None
    _require_room(job)
    return job, before


def _put_back(kept: KeptVersion, job: Job, before: Job | None, author: Author, actor: str) -> None:
    job.save()
    # A run that someone else asked for must not start as the owner.
    runs.cancel_waiting(job)
    _record(job, actor, f"Put back. It runs as {job.owner}")
    versions.note_put_back(kept, before, job, author)


def restore(api_call: ApiCall, editor: Editor, kept: KeptVersion) -> Job:
    with editing(kept.machine):
        job, before = _restored(kept)
        if not (refusal := _unapproved(api_call, editor, job, before)):
            _put_back(kept, job, before, _author(editor), str(editor.turn))
    if refusal:
        raise refusal
    return job


def restore_in_browser(kept: KeptVersion) -> Job:
    assert kept.holder
    email = kept.holder.user.email
    with editing(kept.machine):
        job, before = _restored(kept)
        _put_back(
            kept, job, before, Author(kept.keeper, email=email), "" if kept.keeper == OPERATOR else email
        )
    return job


def dismiss(kept: KeptVersion, revision: int) -> None:
    """Forget the owner's version, unless the job has been changed again since they saw it at `revision`."""
    with editing(kept.machine):
        if not KeptVersion.objects.filter(pk=kept.pk, revision=revision).delete()[0]:
            raise Conflict("The job has been changed again since you saw it. Look at the changes once more.")
