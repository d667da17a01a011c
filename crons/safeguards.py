"""What a change to a job goes through: locks, limits on the number of jobs, approval and the audit log."""

from contextlib import AbstractContextManager

from agents_directory.machines.models import Machine
from approvals import console_changes
from approvals.console_changes import ApiCall
from crons import descriptions
from crons.models import OPERATOR, Job
from crons.ownership import Editor
from organizations import audit
from organizations.models import Event
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict, ConsoleError, NotFound

MOST_FOR_A_MACHINE, MOST_FOR_OTHERS = 20_000, 20
_SHARED_SESSION = (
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


def lock_machine_jobs(machine: Machine) -> AbstractContextManager[None]:
    """Open a transaction that holds the lock on this machine's jobs and kept versions."""
    return one_at_a_time(f"jobs:{machine.pk}")


def lock_and_reload(job: Job) -> None:
    """Lock the job's row and read it again, or raise JobNotFound if it is gone.

    Without the lock, saving the job could overwrite the next run that the scheduler has just set with an older one.
    """
    try:
        job.refresh_from_db(
            from_queryset=Job.objects.select_related("machine", "agent", "last_run").select_for_update(
                of=["self"], no_key=True
            )
        )
    except Job.DoesNotExist:
        raise JobNotFound from None


def audit_change(job: Job, actor: str, reason: str) -> None:
    """Write a change to the job in the audit log, without the job's name or text, which admins must not read."""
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


def check_approval(api_call: ApiCall, editor: Editor, job: Job, before: Job | None) -> ConsoleError | None:
    """Return None if the editor may save this job now, or else the error to raise about its approval.

    Only the operator's own jobs need approval, because they can use the operator's accounts long after the turn
    that made them. They need it after a read, when one agent asks for a job that another runs, and when a shared
    session asks for a job outside that chat.
    """
    if job.owner != OPERATOR or not editor.is_operator:
        return None
    turn, reason_to_ask = editor.turn, None
    if turn.opened and job.agent != turn.agent:
        reason_to_ask = _ANOTHER_AGENT
    elif not turn.is_operators_own and (
        job.kind == Job.Kind.SHELL or not all(editor.is_in_session_of(each) for each in (job, before or job))
    ):
        reason_to_ask = _SHARED_SESSION
    title = "Run a heartbeat as you" if job.kind == Job.Kind.HEARTBEAT else "Run a cron job as you"
    change = console_changes.Change(
        "cron.job", title, job.machine_id, job.machine.name, descriptions.facts(job), job.text
    )
    return console_changes.check_approval(api_call, change, reason_to_ask)


def require_room(job: Job) -> None:
    """Raise Conflict if saving this job would give its owner or its machine too many."""
    others = job.machine.jobs.exclude(pk=job.pk or "")
    # Routines count together, or each could make more of them.
    same_owner = (
        {"owner__startswith": "automation:"} if job.owner.startswith("automation:") else {"owner": job.owner}
    )
    if job.owner != OPERATOR and others.filter(**same_owner).count() >= MOST_FOR_OTHERS:
        raise Conflict(f"Anyone but the operator can have {MOST_FOR_OTHERS} jobs. Remove one first.")
    if others.count() >= MOST_FOR_A_MACHINE:
        raise Conflict(f"A machine can have {MOST_FOR_A_MACHINE:,} jobs. Remove one first.")
