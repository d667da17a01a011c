"""The Machines page, and a page for each. They show no request's text, unlisted agent or cron job."""

from collections import Counter

from django.core.paginator import Paginator
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from agents_directory.machines import admission, fleet
from agents_directory.machines.access import machine_seen_by
from agents_directory.machines.fleet import Health
from organizations.access import current_membership, membership_in, work_in
from ravi_console.core.text import label

PER_PAGE = 50


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    """A poll names the rows on its page and refreshes those in place, so no link moves."""
    polled = "HX-Request" in request.headers
    # Another tab may have switched organization since the page was shown.
    named = request.GET.get("organization") if polled else None
    member = membership_in(request, named) if named else current_membership(request)
    search, show = label(request.GET.get("q", "")), request.GET.get("show", "")
    found = fleet.matching(fleet.visible_to(member), member, search).order_by(Lower("name"), "pk")
    healths: dict[str, str] = dict(found.values_list("pk", "health"))  # type: ignore[misc]
    wanted = {show} if show in Health.values else set(Health.values) - {Health.REMOVED}
    ids = [machine_id for machine_id, health in healths.items() if health in wanted]
    page = Paginator(ids, PER_PAGE).get_page(request.GET.get("page"))
    shown = request.GET.get("shown", "").split()[:PER_PAGE] if polled else list(page)
    counts = Counter(healths.values())
    context = {
        "page": page,
        "rows": fleet.rows(member, shown),
        "shown": " ".join(shown),
        "outdated": shown != list(page),
        "polled": polled,
        "search": search,
        "show": show,
        "choices": Health.choices,
        "total": len(healths) - counts[Health.REMOVED],
        "online": counts[Health.ONLINE] + counts[Health.FAILING],
        "waiting": counts[Health.WAITING],
    }
    return render(request, "machines/refreshed.html" if polled else "machines/machines.html", context)


@require_GET
def detail(request: HttpRequest, machine_id: str) -> HttpResponse:
    machine, member = machine_seen_by(request, machine_id)
    [row] = fleet.rows(member, [machine.pk])
    listings = machine.listings.defer("words").order_by("local_id")
    context = {
        "machine": machine,
        "row": row,
        "agents": [(listing, row.failures[listing.local_id]) for listing in listings],
    }
    if "HX-Request" in request.headers:
        return render(request, "machines/condition.html", context)
    work_in(request, member)
    was_removed = row.health == Health.WAITING and admission.was_removed(
        member.organization_id, machine.key_hash
    )
    return render(request, "machines/machine.html", {**context, "was_removed": was_removed})
