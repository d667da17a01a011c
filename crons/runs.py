"""From a job that is due to a finished run.

A due job becomes waiting work, of which each job has one row at most. So runs that a machine misses collapse
into one, and since that row is not offered while another runs, they never overlap.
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


def _work(job_id: str, machine_id: str, owner: str, now: datetime, *, manual: bool = False) -> Work:
    return Work(
        machine_id=machine_id,
        kind=WORK_KIND,
        subject=job_id,
        pool="" if owner == OPERATOR else "others",
        manual=manual,
        until=now + _WAITS_FOR,
    )


def fire_due() -> int:
    """Returns how many this scheduler fired. Each job's row is locked until it has its next time."""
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
                    work.append(_work(job_id, machine_id, owner, now))
            if not by_next_time:  # Another scheduler has the rest.
                break
            for moment, job_ids in by_next_time.items():
                Job.objects.filter(pk__in=job_ids).update(next_run_at=moment)
            queue.add(work)
        fired += len(work)
    return fired


@transaction.atomic
def run_now(job: Job) -> None:
    job.cancel_waiting_run()
    queue.add([_work(job.pk, job.machine_id, job.owner, timezone.now(), manual=True)])


def _close(run: Run, error: str, exit_code: int | None = None) -> None:
    run.finished_at, run.error, run.exit_code = timezone.now(), error, exit_code
    run.save()
    Job.objects.filter(pk=run.job_id).update(last_run=run)
    history = Run.objects.filter(job=run.job_id).order_by("-started_at")
    if old := list(history.values_list("pk", flat=True)[RUNS_KEPT:]):
        Run.objects.filter(pk__in=old).delete()


def _start(work: Work) -> dict[str, Any] | None:
    """Owner and destination are read here, once. A later edit does not reach this run."""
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
        _close(run, UNLINKED)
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


def _finish(work: Work, outcome: Outcome) -> None:
    # The job's row first, as an edit takes it.
    job = Job.objects.select_for_update(no_key=True).filter(pk=work.subject).first()
    if not (job and (run := job.runs.filter(pk=work.pk).first())):
        return
    if outcome.again or outcome.skipped:
        run.delete()
        return
    # One that was edited while it ran has not run as it is now.
    if outcome.ok and job.delete_after and job.updated_at <= run.started_at:
        versions.note_finished(job)
        job.delete()
    else:
        _close(run, "" if outcome.ok else outcome.error or "It failed.", outcome.exit_code)


KINDS[WORK_KIND] = Kind(at_once=8, start=_start, finish=_finish)
