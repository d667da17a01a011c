"""Running jobs: queuing the ones that are due, handing each to its daemon, and recording how it ended.

A due job becomes waiting work, and a job has at most one such row. So the runs that a machine misses collapse into
one. That row is not offered while another run of the job is going, so runs never overlap.
"""

from collections import defaultdict
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents_directory.work import queue
from agents_directory.work.models import Work
from agents_directory.work.queue import KINDS, Kind, Outcome
from crons import ownership, versions
from crons.models import OPERATOR, WORK_KIND, Job, Run
from crons.schedules import Schedule

RUNS_KEPT = 50
UNLINKED = "The chat that it was made in is no longer linked to its owner. It runs again once they link it."
_BATCH = 1000
_WAITS_FOR = timedelta(days=366)
_SCHEDULE = ("cron", "every", "at", "zone", "active_hours")


def _new_work(job_id: str, machine_id: str, owner: str, now: datetime, *, manual: bool = False) -> Work:
    """Return the unsaved work for one run.

    Others' jobs have their own pool, so they cannot crowd out the operator's.
    """
    return Work(
        machine_id=machine_id,
        kind=WORK_KIND,
        subject=job_id,
        pool="" if owner == OPERATOR else "others",
        manual=manual,
        until=now + _WAITS_FOR,
    )


def fire_due() -> int:
    """Queue a run of every job that is due, set its next time, and return how many were queued.

    Each job's row is locked until it has its next time, so several schedulers can run this at once.
    """
    now, fired = timezone.now(), 0
    due = Job.objects.filter(next_run_at__lte=now)

    @cache
    def following(schedule: Schedule, was_due: datetime | None) -> datetime | None:
        return schedule.after(now, was_due)

    while due.exists():
        with transaction.atomic():
            mine = due.select_for_update(skip_locked=True, no_key=True).order_by("next_run_at")
            rows = mine.values_list("pk", "machine_id", "owner", "next_run_at", *_SCHEDULE)[:_BATCH]
            by_next_time, work = defaultdict(list), []
            for job_id, machine_id, owner, was_due, *fields in rows:
                schedule = Schedule(*fields)
                by_next_time[following(schedule, was_due if schedule.every else None)].append(job_id)
                if schedule.is_active(now):
                    work.append(_new_work(job_id, machine_id, owner, now))
            if not by_next_time:  # Another scheduler has the rest.
                break
            for moment, job_ids in by_next_time.items():
                Job.objects.filter(pk__in=job_ids).update(next_run_at=moment)
            queue.add(work)
        fired += len(work)
    return fired


@transaction.atomic
def run_now(job: Job) -> None:
    """Queue a manual run of the job, in place of any run that is waiting."""
    job.cancel_waiting_run()
    queue.add([_new_work(job.pk, job.machine_id, job.owner, timezone.now(), manual=True)])


def _record_end(run: Run, error: str, exit_code: int | None = None) -> None:
    """Record how the run ended, make it the job's last run, and delete the runs beyond RUNS_KEPT."""
    run.finished_at, run.error, run.exit_code = timezone.now(), error, exit_code
    run.save()
    Job.objects.filter(pk=run.job_id).update(last_run=run)
    history = Run.objects.filter(job=run.job_id).order_by("-started_at")
    if old := list(history.values_list("pk", flat=True)[RUNS_KEPT:]):
        Run.objects.filter(pk__in=old).delete()


def _start_work(work: Work) -> dict[str, Any] | None:
    """Create the Run and return what the daemon needs for it, or return None if the job should not run now.

    The owner and destination are read here, once, so a later edit does not affect this run.
    """
    job = (
        Job.objects.filter(pk=work.subject, machine=work.machine_id)
        .select_related("agent", "machine")
        .first()
    )
    if not job or not (work.manual or (job.enabled and job.schedule.is_active(timezone.now()))):
        return None
    member = ownership.linked_member(job)
    if any(each and each.ended_at for each in (member, job.member)):
        return None  # The sweep for leavers is about to remove it.
    run = Run.objects.create(pk=work.pk, job=job, owner=job.owner, manual=work.manual)
    if job.member and job.member != member:
        _record_end(run, UNLINKED)
        return None
    in_a_session = job.kind != Job.Kind.SHELL and not job.isolated
    return {
        "jobId": job.pk,
        "kind": job.kind,
        "name": job.name,
        "owner": job.owner,
        # The run may wait on the machine, which checks that the owner's chat is still linked to this user.
        "ownerUserId": member and member.user_id,
        "agentId": job.agent and job.agent.local_id,
        "text": job.text,
        "timezone": job.zone,
        "session": (job.reply_session or "main") if in_a_session else f"cron:{job.pk}",
        "chat": job.reply_chat if in_a_session else "",
        "account": job.account,
        "errorSession": job.error_session,
        "envFile": job.env_file,
        "model": job.model,
        "timeout": job.timeout,
    }


def _finish_work(work: Work, outcome: Outcome) -> None:
    """Record the run's outcome, or delete the job if it succeeded and was set to delete itself.

    A run that never began, or had nothing to do, leaves no record.
    """
    # Lock the job's row before the run's, in the same order as an edit does.
    job = Job.objects.select_for_update(no_key=True).filter(pk=work.subject).first()
    if not (job and (run := job.runs.filter(pk=work.pk).first())):
        return
    if outcome.again or outcome.skipped:
        run.delete()
        return
    # Keep a job that was edited during the run: its new version has not run yet.
    if outcome.ok and job.delete_after and job.updated_at <= run.started_at:
        versions.note_finished(job)
        job.delete()
    else:
        _record_end(run, "" if outcome.ok else outcome.error or "It failed.", outcome.exit_code)


KINDS[WORK_KIND] = Kind(at_once=8, start=_start_work, finish=_finish_work)
