"""The pages that list the Library, show an item, and compare two of its versions."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from library import access, pins, publishing, search
from library.kinds import KINDS
from library.models import ORG, Item, Proposal
from library.pages import files
from library.pages.lookups import item_of, parse_number, version_of
from organizations import projects
from organizations.access import current_membership
from organizations.models import Membership
from ravi_console.core.pages import posted_choice

PER_PAGE = 20


def _act(request: HttpRequest, member: Membership, item: Item) -> str:
    """Revert, archive or restore the item, as the form asks, and return the message to show."""
    access.require_publisher(member, item.project)
    if (action := posted_choice(request, "action", {"revert", "archive", "restore"})) != "revert":
        publishing.set_archived(member, item, archived=action == "archive")
        return "Archived." if item.archived else "Restored."
    earlier = version_of(item, parse_number(request.POST.get("version", "")))
    if new := publishing.revert(
        member, item, earlier, base_version=parse_number(request.POST.get("base", ""))
    ):
        return f"Published version {new.number}, with the content of version {earlier.number}."
    return f"The current version has the content of version {earlier.number} already."


@require_http_methods(["GET", "POST"])
def detail(request: HttpRequest, kind: str, scope: str, slug: str) -> HttpResponse:
    member, item = item_of(request, kind, scope, slug)
    if request.method == "POST":
        messages.success(request, _act(request, member, item))
        return redirect(item.path)
    number = parse_number(request.GET["version"]) if "version" in request.GET else item.number
    version = None if number is None else version_of(item, number)
    history = item.versions.select_related("published_by__user").defer("files").order_by("-number")
    proposals = access.proposals_for(member).filter(item=item).defer("files").order_by("-number")
    pinned = pins.seen_by(member, item).select_related("machine", "agent")
    pinned = pinned.order_by("machine__name", "agent__local_id", "pk")
    lists = {"history": history, "proposals": proposals, "pins": pinned}
    context = {
        "member": member,
        "item": item,
        "path": item.path,
        "version": version,
        "files": files.compared(version.files, version.files) if version else [],
        "publishes": access.can_publish(member, item.project),
    }
    pages = {name: Paginator(rows, PER_PAGE).get_page(request.GET.get(name)) for name, rows in lists.items()}
    return render(request, "library/item.html", context | pages)


@require_GET
def compare(request: HttpRequest, kind: str, scope: str, slug: str) -> HttpResponse:
    """Show the difference between two versions.

    `to` defaults to the current one, and `from` to the one before `to`.
    """
    _, item = item_of(request, kind, scope, slug)
    new = version_of(item, parse_number(request.GET.get("to", str(item.number or 1))))
    if "from" in request.GET:
        old = version_of(item, number) if (number := parse_number(request.GET["from"])) else None
    else:
        old = item.versions.filter(number__lt=new.number).order_by("-number").first()
    context = {"item": item, "path": item.path, "old": old, "new": new}
    return render(request, "library/compare.html", context | files.comparison_context(old, new))


ITEMS_PER_PAGE, PROPOSALS_FIRST_SHOWN = 50, 5
_TABS = {"": "All", "skills": "Skills", "agents": "Agents", "themes": "Themes", "widgets": "Widgets"}


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    """List the items that match the filters, under the first few proposals that wait for review."""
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
        context["page"] = context["proposals"] = Paginator(waiting, ITEMS_PER_PAGE).get_page(
            request.GET.get("page")
        )
        return render(request, "library/overview.html", context)
    listed = items.filter(number__isnull=False, archived=show == "archived")
    # Only ids are sorted: the rows are wide, and a late page would sort them all.
    ids = listed.order_by(*listed.query.order_by, "kind").values_list("pk", flat=True)
    page = Paginator(ids, ITEMS_PER_PAGE).get_page(request.GET.get("page"))
    rows = Item.objects.defer("words").in_bulk(list(page))
    context |= {"page": page, "items": [rows[pk] for pk in page]}
    if show != "archived" and page.number == 1:
        context |= {"proposals": waiting[:PROPOSALS_FIRST_SHOWN], "waiting": waiting.count()}
    return render(request, "library/overview.html", context)
