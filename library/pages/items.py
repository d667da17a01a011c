"""An item's page, and the difference between two of its versions."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from agents_directory.agents import directory
from agents_directory.machines.models import Machine
from library import access, publishing
from library.models import Item, Pin
from library.pages import changes, files
from library.pages.gates import item_of, item_path, number_in, version_of
from organizations.models import Membership
from ravi_console.core.pages import posted_choice

PER_PAGE = 20


def _pins_seen_by(member: Membership, item: Item) -> QuerySet[Pin]:
    pins = item.pins.filter(machine__state=Machine.State.ACTIVE, machine__membership__ended_at=None)
    if not member.is_admin:
        listed = directory.visible_to(member).order_by().values("agent")
        pins = pins.filter(Q(machine__membership=member) | Q(agent__in=listed))
    return pins.select_related("machine", "agent").order_by("machine__name", "agent__local_id", "pk")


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
        return redirect(item_path(item))
    number = number_in(request.GET["version"]) if "version" in request.GET else item.number
    version = None if number is None else version_of(item, number)
    history = item.versions.select_related("published_by__user").defer("files").order_by("-number")
    proposals = access.proposals_for(member).filter(item=item).defer("files").order_by("-number")
    lists = {"history": history, "proposals": proposals, "pins": _pins_seen_by(member, item)}
    context = {
        "member": member,
        "item": item,
        "path": item_path(item),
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
    context = {"item": item, "path": item_path(item), "old": old, "new": new}
    return render(request, "library/compare.html", context | changes.between(old, new))
