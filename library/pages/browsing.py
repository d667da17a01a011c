"""The list of items, under the proposals that wait."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from library import access, search
from library.kinds.registry import KINDS
from library.models import ORG, Item, Proposal
from organizations import projects
from organizations.access import current_membership

PER_PAGE, PROPOSALS_FIRST_SHOWN = 50, 5
_TABS = {"": "All", "skills": "Skills", "agents": "Agents", "themes": "Themes", "widgets": "Widgets"}


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    member = current_membership(request)
    words, scope, show = (request.GET.get(name, "")[:200] for name in ("q", "scope", "show"))
    kind = named if (named := request.GET.get("kind", "")) in KINDS else ""
    narrowed = {"kind": KINDS[kind].name} if kind else {}
    narrowed |= {"scope": scope} if scope else {}
    items = search.search(access.items_for(member).filter(**narrowed), words)
    waiting = access.proposals_for(member, items).filter(status__in=Proposal.OPEN)
    waiting = waiting.defer("files").order_by("-status", "-updated_at", "pk")
    context: dict[str, object] = {
        "tabs": _TABS,
        "kind": kind,
        "words": words,
        "scope": scope,
        "show": show,
        "scopes": [ORG, *projects.visible_to(member).values_list("slug", flat=True)],
    }
    if show == "proposals":
        context["page"] = context["proposals"] = Paginator(waiting, PER_PAGE).get_page(
            request.GET.get("page")
        )
        return render(request, "library/overview.html", context)
    listed = items.filter(number__isnull=False, archived=show == "archived")
    # Only ids are sorted: the rows are wide, and a late page would sort them all.
    ids = listed.order_by(*listed.query.order_by, "kind").values_list("pk", flat=True)
    page = Paginator(ids, PER_PAGE).get_page(request.GET.get("page"))
    rows = Item.objects.defer("words").in_bulk(list(page))
    context |= {"page": page, "items": [rows[pk] for pk in page]}
    if show != "archived" and page.number == 1:
        context |= {"proposals": waiting[:PROPOSALS_FIRST_SHOWN], "waiting": waiting.count()}
    return render(request, "library/overview.html", context)
