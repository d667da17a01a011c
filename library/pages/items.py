"""An item's page, and the difference between two of its versions."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from library import access, pins, publishing
from library.models import Item
from library.pages import changes, files
from library.pages.gates import item_of, number_in, version_of
from organizations.models import Membership
from ravi_console.core.pages import posted_choice

PER_PAGE = 20


def _act(request: HttpRequest, member: Membership, item: Item) -> str:
    access.require_publisher(member, item.project)
    if (action := posted_choice(request, "action", {"revert", "archive", "restore"})) != "revert":
        publishing.set_archived(member, item, archived=action == "archive")
        return "Archived." if item.archived else "Restored."
    earlier = version_of(item, number_in(request.POST.get("version", "")))
    if new := publishing.revert(member, item, earlier, base_version=number_in(request.POST.get("base", ""))):
        return f"Published version {new.number}, with the content of version {earlier.number}."
    return f"The current version has the content of version {earlier.number} already."


@require_http_methods(["GET", "POST"])
def detail(request: HttpRequest, kind: str, scope: str, slug: str) -> HttpResponse:
    member, item = item_of(request, kind, scope, slug)
    if request.method == "POST":
        messages.success(request, _act(request, member, item))
        return redirect(item.path)
    number = number_in(request.GET["version"]) if "version" in request.GET else item.number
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
    """Without `to`, the current version. Without `from`, the one before `to`."""
    _, item = item_of(request, kind, scope, slug)
    new = version_of(item, number_in(request.GET.get("to", str(item.number or 1))))
    if "from" in request.GET:
        old = version_of(item, number) if (number := number_in(request.GET["from"])) else None
    else:
        old = item.versions.filter(number__lt=new.number).order_by("-number").first()
    context = {"item": item, "path": item.path, "old": old, "new": new}
    return render(request, "library/compare.html", context | changes.between(old, new))
