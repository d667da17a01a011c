"""The operator's jobs, on their machines. No page can write a job's message or command."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from crons import jobs, runs, words
from crons.fields import schedule_of
from crons.models import Job
from organizations.access import current_membership, held_by
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import posted_choice

_FAILING = Q(last_run__error__gt="")


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    mine = Job.objects.filter(machine__membership=current_membership(request))
    counts = mine.aggregate(all=Count("pk"), failing=Count("pk", filter=_FAILING))
    only_failing = request.GET.get("show") == "failing"
    shown = (mine.filter(_FAILING) if only_failing else mine).order_by("created_at", "pk")
    page = Paginator(shown.values_list("pk", flat=True), 50).get_page(request.GET.get("page"))
    rows = shown.filter(pk__in=list(page)).select_related("machine", "agent", "last_run").defer("text")
    context = {"page": page, "jobs": [(job, schedule_of(job)) for job in rows], "counts": counts}
    return render(request, "crons/jobs.html", {**context, "only_failing": only_failing})


@require_http_methods(["GET", "POST"])
def detail(request: HttpRequest, job_id: str) -> HttpResponse:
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
            jobs.switch_in_browser(job, enabled=action == "resume")
            messages.success(
                request, "Resumed." if action == "resume" else "Paused. A run that has begun still finishes."
            )
        return redirect("cron_job", job.pk)
    history = list(job.runs.order_by("-started_at")[: runs.RUNS_KEPT])
    waiting = runs.waiting(job).exists()
    changing = waiting or any(not run.finished_at for run in history)
    context = {
        "job": job,
        "facts": words.facts(job),
        "runs": history,
        "waiting": waiting,
        "changing": changing,
    }
    return render(
        request, "crons/history.html" if "HX-Request" in request.headers else "crons/job.html", context
    )
