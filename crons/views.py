"""The pages that show the jobs on a member's machines, and others' changes to that member's jobs.

No page can write a job's message or command.
"""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from crons import descriptions, jobs, notices, runs, versions
from crons.models import Job, KeptVersion
from organizations.access import current_membership, held_by
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import posted_choice

_FAILING = Q(last_run__error__gt="")
_MOST_NOTICES = 20


def _notices_context(rows: QuerySet[KeptVersion]) -> dict[str, Any]:
    """Return the template context for the notices of the newest of these kept versions."""
    newest = list(rows.reverse()[:_MOST_NOTICES])
    as_jobs = {kept.pk: versions.as_job(kept) for kept in newest if kept.can_be_restored}
    prefetch_related_objects(list(as_jobs.values()), "agent")
    facts = {version_id: descriptions.facts(job) for version_id, job in as_jobs.items()}
    shown = [
        {**notice._asdict(), "facts": facts.get(notice.kept.pk, {})}
        for notice in notices.describe(newest, with_chat_names=True)
    ]
    return {"notices": shown, "kept_days": versions.KEPT_FOR.days}


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    """List the jobs on the member's machines, with the notices of others' changes to the member's jobs."""
    member = current_membership(request)
    mine = Job.objects.filter(machine__membership=member)
    counts = mine.aggregate(all=Count("pk"), failing=Count("pk", filter=_FAILING))
    only_failing = request.GET.get("show") == "failing"
    shown = (mine.filter(_FAILING) if only_failing else mine).order_by("created_at", "pk")
    page = Paginator(shown.values_list("pk", flat=True), 50).get_page(request.GET.get("page"))
    rows = shown.filter(pk__in=list(page)).select_related("machine", "agent", "last_run").defer("text")
    context = {"page": page, "jobs": [(job, job.schedule) for job in rows], "counts": counts}
    context |= _notices_context(versions.current().filter(holder=member))
    return render(request, "crons/jobs.html", {**context, "only_failing": only_failing})


@require_http_methods(["GET", "POST"])
def detail(request: HttpRequest, job_id: str) -> HttpResponse:
    """Show a job and its runs to its machine's operator, and pause, resume or run it on POST."""
    mine = Job.objects.filter(held_by(request, "machine__membership"), pk=job_id)
    if not (job := mine.select_related("machine__membership", "agent", "last_run").first()):
        if "HX-Request" in request.headers:
            return render(request, "crons/gone.html")
        raise NotFound(
            "There is no such job on your machines. One that runs once is deleted when it has run well."
        )
    if request.method == "POST":
        if (action := posted_choice(request, "action", {"pause", "resume", "run"})) == "run":
            jobs.run_now(job, None)
            messages.success(request, f"It runs as soon as the daemon on {job.machine.name} takes it.")
        else:
            jobs.set_enabled_in_browser(job, enabled=action == "resume")
            messages.success(
                request, "Resumed." if action == "resume" else "Paused. A run that has begun still finishes."
            )
        return redirect("cron_job", job.pk)
    history = list(job.runs.order_by("-started_at")[: runs.RUNS_KEPT])
    waiting = job.waiting_work().exists()
    changing = waiting or any(not run.finished_at for run in history)
    context = {
        "job": job,
        "facts": descriptions.facts(job),
        "runs": history,
        "waiting": waiting,
        "changing": changing,
        **_notices_context(versions.current().filter(job_id=job.pk, holder=job.machine.membership)),
    }
    return render(
        request, "crons/history.html" if "HX-Request" in request.headers else "crons/job.html", context
    )


@require_POST
def kept_version(request: HttpRequest, version_id: str) -> HttpResponse:
    """Restore the member's kept version of a job, or accept the others' changes.

    A version gets a new id each time one is kept, so an old page cannot act on a later one.
    """
    if not (kept := versions.current().filter(held_by(request, "holder"), pk=version_id).first()):
        raise NotFound("That version has been put back, accepted or forgotten already. Nothing was changed.")
    if posted_choice(request, "action", {"restore", "dismiss"}) == "restore":
        job = versions.restore_in_browser(kept)
        late = f" {descriptions.TIME_PASSED}" if job.enabled and not job.next_run_at else ""
        messages.success(request, f"Your version of the job is back.{late}")
    else:
        seen = request.POST.get("revision", "")
        versions.accept_changes(
            kept, int(seen) if seen.isascii() and seen.isdigit() and len(seen) < 10 else 0
        )
        messages.success(request, "The job stays as it is, and your earlier version is forgotten.")
    return redirect("cron_jobs")
