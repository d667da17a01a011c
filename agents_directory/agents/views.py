"""The page that shows the directory of agents."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from agents_directory.agents import directory
from agents_directory.agents.models import Listing
from organizations import projects
from organizations.access import current_membership
from ravi_console.core.text import label


@require_GET
def running_agents(request: HttpRequest) -> HttpResponse:
    """List the agents that the member may see, with search and a filter by project."""
    member, words, project = (
        current_membership(request),
        label(request.GET.get("q", "")),
        request.GET.get("project", ""),
    )
    rows = directory.search(directory.visible_to(member), words)
    if project:
        rows = rows.filter(project=directory.project_named(member, label(project)))
    page = Paginator(rows.values_list("pk", flat=True), 50).get_page(request.GET.get("page"))
    listings = Listing.objects.filter(pk__in=list(page)).select_related(
        "machine__membership__user", "project"
    )
    context = {"page": page, "listings": listings.order_by("target"), "words": words, "chosen": project}
    return render(request, "directory/agents.html", {**context, "projects": projects.visible_to(member)})
