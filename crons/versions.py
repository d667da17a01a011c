"""Keeping an owner's version of a job when someone else changes it, and restoring that version.

The first change by someone else keeps the version, and later ones only add to its list of changes. So it never
holds another person's edits. Call the `note_` functions while holding `safeguards.lock_machine_jobs`.
"""

from datetime import timedelta
from typing import Any, NamedTuple, Self

from django.db.models import QuerySet
from django.utils import timezone

from agents_directory.agents.models import Agent
from approvals.console_changes import ApiCall
from crons import ownership, safeguards
from crons.models import OPERATOR, Job, KeptVersion
from crons.ownership import Editor
from ravi_console.core.errors import Conflict, NotFound

KEPT_FOR = timedelta(days=30)
MOST_FOR_OTHERS, MOST_AUTHORS = 40, 10
# An act is one thing that an author did to a job: one of these, or the name of a part that they changed.
TOOK, PAUSED, RESUMED, REMOVED, AGENT_DELETED = "took", "paused", "resumed", "removed", "agent deleted"
# The parts of a job as a notice names them. The fields of one part are always kept together.
PARTS = {
    "name": ("name",),
    "description": ("description", "described_by_other"),
    "text": ("kind", "text"),
    "schedule": ("cron", "every", "at"),
    "time zone": ("zone",),
    "agent": ("agent_id",),
    "destination": ("isolated", "reply_session", "reply_chat", "account"),
    "error target": ("error_session",),
    "env file": ("env_file",),
    "time limit": ("timeout",),
    "delete-after setting": ("delete_after",),
}
_SETTINGS = ("enabled", *(field for fields in PARTS.values() for field in fields))
_IDENTITY = ("owner", "owner_name", "member_id", "idempotency_key", "created_at")


class NothingKept(NotFound):
    message = "No version of yours is kept for that job. It may have been put back or accepted already."
    hint = "See what others have changed with: ravi cron list"


class Author(NamedTuple):
    """The person or routine that changed a job."""

    principal: str
    # What their chat calls them, which they chose themselves.
    name: str = ""
    # The address of the member that they are, if any.
    email: str = ""

    @classmethod
    def of(cls, editor: Editor) -> Self:
        return cls(editor.principal, editor.name, editor.member.user.email if editor.member else "")


def _values(job: Job, fields: tuple[str, ...]) -> dict[str, Any]:
    """Return these fields of the job as a dict that can be stored as JSON."""
    values = {field: getattr(job, field) for field in fields}
    return values | {field: values[field].isoformat() for field in ("at", "created_at") if values.get(field)}


def as_job(kept: KeptVersion) -> Job:
    """Return the kept version as an unsaved job."""
    values = {name: Job._meta.get_field(name).to_python(value) for name, value in kept.fields.items()}  # type: ignore[union-attr]
    return Job(pk=kept.job_id, machine=kept.machine, **values)


def current() -> QuerySet[KeptVersion]:
    """Return the kept versions that have not expired, oldest first."""
    fresh = KeptVersion.objects.filter(changed_at__gt=timezone.now() - KEPT_FOR)
    return fresh.select_related("machine").order_by("created_at")


def _changed_parts(before: Job, after: Job) -> list[str]:
    """Return the names of the PARTS that differ between the two jobs."""
    return [part for part, fields in PARTS.items() if _values(before, fields) != _values(after, fields)]


def _acts(before: Job, after: Job | None) -> list[str]:
    """Return the acts that turned `before` into `after`, which is None if the job was removed."""
    if not after:
        return [REMOVED]
    acts = _changed_parts(before, after)
    if after.enabled != before.enabled:
        acts.append(RESUMED if after.enabled else PAUSED)
    elif after.next_run_at != before.next_run_at and not {"schedule", "time zone"} & set(acts):
        # Setting the same interval again puts the next run off.
        acts.append("schedule")
    return [TOOK, *acts] if after.owner != before.owner else acts


def _new_version(job: Job) -> KeptVersion:
    """Return an unsaved kept version of the job as it is now.

    To make room, delete any that its keeper has of this job, and the keeper's oldest ones beyond the limit.
    """
    keeper = ownership.keeper_of(job)
    # One that has expired may still be waiting for the sweep.
    KeptVersion.objects.filter(job_id=job.pk, keeper=keeper).delete()
    if keeper != OPERATOR:
        theirs = KeptVersion.objects.filter(machine=job.machine, keeper=keeper).order_by("-changed_at")
        KeptVersion.objects.filter(
            pk__in=list(theirs.values_list("pk", flat=True)[MOST_FOR_OTHERS - 1 :])
        ).delete()
    return KeptVersion(
        machine=job.machine,
        job_id=job.pk,
        keeper=keeper,
        holder=job.machine.membership if keeper == OPERATOR else ownership.member_of(job),
        fields=_values(job, (*_SETTINGS, *_IDENTITY)),
    )


def _add_change(kept: KeptVersion, author: Author, acts: list[str]) -> None:
    """Add the acts to the author's one entry in the version's list of changes, and save it.

    The owner is notified again only if the author has done something that they had not done before.
    """
    earlier: list[str] = next(
        (entry["acts"] for entry in kept.changes if entry["principal"] == author.principal), []
    )
    others = [entry for entry in kept.changes if entry["principal"] != author.principal]
    entry = {**author._asdict(), "acts": [*(act for act in earlier if act not in acts), *acts]}
    kept.changes = [*others, entry][-MOST_AUTHORS:]
    kept.announced = kept.announced and set(acts) <= set(earlier)
    kept.changed_at, kept.revision = timezone.now(), kept.revision + 1
    kept.save()


def _apply_owners_change(kept: KeptVersion, before: Job, after: Job | None) -> None:
    """Copy an owner's own edit into their kept version, so that restoring it never undoes that edit.

    Delete the version if the owner removed the job or took it back, or if it no longer differs from the job.
    """
    if before.owner != kept.fields["owner"]:
        # Someone else has the job. Pausing or removing that is no edit of the owner's version, but taking it is.
        if after and after.owner != before.owner:
            kept.delete()
        return
    if not after or after.owner != before.owner:
        kept.delete()
        return
    for part in _changed_parts(before, after):
        kept.fields |= _values(after, PARTS[part])
    if after.enabled != before.enabled:
        kept.fields["enabled"] = after.enabled
    if _values(as_job(kept), _SETTINGS) == _values(after, _SETTINGS):
        kept.delete()
    else:
        kept.save()


def note_change(before: Job, after: Job | None, author: Author, *, keep: bool = True) -> None:
    """Update the job's kept versions after a change.

    `after` is None if the job was removed. If the author is not the owner, keep the owner's version first, unless
    one is kept already or `keep` is false.
    """
    if not (acts := _acts(before, after)):
        return
    versions, keeper = list(current().filter(job_id=before.pk)), ownership.keeper_of(before)
    if keep and author.principal not in {before.owner, keeper} and keeper not in {v.keeper for v in versions}:
        _add_change(_new_version(before), author, acts)
    for kept in versions:
        if author.principal in {kept.keeper, kept.fields["owner"]} and kept.can_be_restored:
            _apply_owners_change(kept, before, after)
        else:
            _add_change(kept, author, acts)


def _note_restored(kept: KeptVersion, before: Job | None, after: Job, author: Author) -> None:
    """Update the job's kept versions after `kept` was restored.

    Versions that were kept after it, for people who had taken the job, are deleted. The operator's never is: they
    are told of the change instead.
    """
    later = KeptVersion.objects.filter(job_id=kept.job_id, created_at__gt=kept.created_at)
    later.exclude(keeper=OPERATOR).delete()
    kept.delete()
    if before:
        note_change(before, after, author, keep=before.owner == OPERATOR)
        return
    # The job had been removed. Whoever else has a version of it learns who has it now.
    for other in current().filter(job_id=after.pk):
        _add_change(other, author, [TOOK])


def note_finished(job: Job) -> None:
    """For a job that deletes itself after a run, delete the kept versions that would have ended with that run too."""
    same_run = ("owner", "delete_after", *PARTS["schedule"])
    for kept in current().filter(job_id=job.pk):
        if _values(as_job(kept), same_run) == _values(job, same_run):
            kept.delete()


def of_agent(agent: Agent) -> QuerySet[KeptVersion]:
    """Return the kept versions of this agent's jobs."""
    return current().filter(machine=agent.machine_id, fields__agent_id=agent.pk)


def note_agent_deleted(agent: Agent) -> None:
    """Leave a notice for each person but the operator whose jobs are deleted with this agent.

    Only the jobs' names and owners are kept, for that notice, so they cannot be restored.
    """
    for job in Job.objects.filter(agent=agent).select_related("machine__membership"):
        note_change(job, None, Author(OPERATOR))
    of_agent(agent).filter(keeper=OPERATOR).delete()
    for kept in of_agent(agent):
        kept.fields = {field: kept.fields[field] for field in ("name", "owner")}
        _add_change(kept, Author(OPERATOR), [AGENT_DELETED])


def _prepare_restore(kept: KeptVersion) -> tuple[Job, Job | None]:
    """Return the unsaved job as it would be restored, and the job as it is now, or None if it was removed.

    Raise if the version is gone or cannot be restored, or if there is no room for the job.
    """
    try:
        kept.refresh_from_db(from_queryset=current())
    except KeptVersion.DoesNotExist:
        raise NothingKept from None
    if not kept.can_be_restored:
        raise Conflict("The job's agent was deleted, so it cannot be put back. Make a new job.")
    before = Job.objects.select_for_update(no_key=True).filter(pk=kept.job_id).first()
    job, now = as_job(kept), timezone.now()
    job.updated_at, job.last_run_id = now, before.last_run_id if before else None
    job.next_run_at = job.schedule.after(now) if job.enabled else None
    others = kept.machine.jobs.exclude(pk=job.pk)
    if job.idempotency_key and others.filter(owner=job.owner, idempotency_key=job.idempotency_key).exists():
        job.idempotency_key = None
    safeguards.require_room(job)
    return job, before


def _save_restored(kept: KeptVersion, job: Job, before: Job | None, author: Author, actor: str) -> None:
    """Save and audit the restored job, cancel its waiting run, and update its kept versions."""
    job.save()
    # A run that someone else asked for must not start as the owner.
    job.cancel_waiting_run()
    safeguards.audit_change(job, actor, f"Put back. It runs as {job.owner}")
    _note_restored(kept, before, job, author)


def restore(api_call: ApiCall, editor: Editor, kept: KeptVersion) -> Job:
    """Restore the editor's kept version of a job from a turn, which may need approval, and return the job."""
    with safeguards.lock_machine_jobs(kept.machine):
        job, before = _prepare_restore(kept)
        if not (refusal := safeguards.check_approval(api_call, editor, job, before)):
            _save_restored(kept, job, before, Author.of(editor), str(editor.turn))
    if refusal:
        raise refusal
    return job


def restore_in_browser(kept: KeptVersion) -> Job:
    """Restore a kept version for the signed-in member whose it is, which needs no approval, and return the job."""
    assert kept.holder
    email = kept.holder.user.email
    with safeguards.lock_machine_jobs(kept.machine):
        job, before = _prepare_restore(kept)
        _save_restored(
            kept, job, before, Author(kept.keeper, email=email), "" if kept.keeper == OPERATOR else email
        )
    return job


def accept_changes(kept: KeptVersion, revision: int) -> None:
    """Accept others' changes to the job by deleting the owner's version.

    Raise Conflict if the job has been changed again since they saw it at `revision`.
    """
    with safeguards.lock_machine_jobs(kept.machine):
        if not KeptVersion.objects.filter(pk=kept.pk, revision=revision).delete()[0]:
            raise Conflict("The job has been changed again since you saw it. Look at the changes once more.")


def forget_expired() -> None:
    KeptVersion.objects.filter(changed_at__lte=timezone.now() - KEPT_FOR).delete()
