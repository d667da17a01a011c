"""The pages that list, create, change and delete projects."""

from collections.abc import Callable

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from organizations import pasted_addresses, projects
from organizations.access import held_in, posted_membership, work_in
from organizations.models import Membership, Project
from organizations.slugs import slug_from
from ravi_console.core.errors import Conflict, NotFound, PayloadInvalid
from ravi_console.core.pages import posted_choice
from ravi_console.core.settings_forms import SettingsForm, Values

_DETAILS = {"name": "Name", "description": "Description"}
_ROLES = {"admin": "a project admin", "member": "a project member", "none": "not in the project"}


def _member_and_project(request: HttpRequest, project_id: str) -> tuple[Membership, Project]:
    """Return the user's membership and the project, or raise `NotFound` if they may not see it.

    The project's organization becomes the current one.
    """
    if not (project := Project.objects.filter(pk=project_id).first()):
        raise NotFound
    me = held_in(request, project.organization_id)
    if not projects.visible_to(me).filter(pk=project_id).exists():
        raise NotFound
    work_in(request, me)
    return me, project


@require_http_methods(["GET", "POST"])
def overview(request: HttpRequest) -> HttpResponse:
    me, problem = posted_membership(request), None
    typed = {field: request.POST.get(field, "") for field in ("name", "slug", "description")}
    if request.method == "POST":
        try:
            slug = typed["slug"].strip() or slug_from(typed["name"])
            project = projects.create(me, slug=slug, name=typed["name"], description=typed["description"])
            return redirect("project", project.pk)
        except (PayloadInvalid, Conflict) as error:
            problem = error
    rows = (
        Project.objects.filter(pk__in=projects.visible_to(me))
        .annotate(size=Count("members"))
        .order_by("slug")
    )
    context = {"projects": rows, "can_create": projects.can_create(me), "problem": problem, "typed": typed}
    return render(request, "organizations/projects.html", context, status=problem.status if problem else 200)


def _roles_form(request: HttpRequest, roles: Callable[[], dict[str, str]]) -> SettingsForm:
    """Return a form for people's roles in a project, keyed by email address."""
    return SettingsForm(request, stored=roles, titles={}, words=lambda _, role: _ROLES.get(role, ""))


def _roles_in(project: Project, people: list[Membership]) -> dict[str, str]:
    is_admin = dict(project.members.values_list("membership", "is_admin"))
    roles = {True: "admin", False: "member", None: "none"}
    return {person.user.email: roles[is_admin.get(person.pk)] for person in people}


@require_http_methods(["GET", "POST"])
def detail(request: HttpRequest, project_id: str) -> HttpResponse:
    me, project = _member_and_project(request, project_id)
    form = SettingsForm(
        request, stored=lambda: Project.objects.values(*_DETAILS).get(pk=project.pk), titles=_DETAILS
    )
    if request.method == "POST":
        projects.require_manager(me, project)
        posted = {field: request.POST.get(field, "") for field in _DETAILS}
        if form.save(
            posted,
            lock=f"project:{project.pk}",
            write=lambda _: projects.update_details(me, project, **form.values),
        ):
            messages.success(request, "Project saved.")
            return redirect("project", project.pk)
        project.refresh_from_db()
    members = project.members.select_related("membership__user").order_by(
        "-is_admin", "membership__user__email"
    )
    people = []
    for person in members:
        role = {person.membership.user.email: "admin" if person.is_admin else "member"}
        people.append((person, _roles_form(request, role.copy)))
    context = {
        "project": project,
        "people": people,
        "can_manage": projects.can_manage(me, project),
        "form": form,
    }
    return render(request, "organizations/project.html", context, status=form.status)


@require_POST
def set_member(request: HttpRequest, project_id: str) -> HttpResponse:
    """Add the posted addresses to the project, change their role in it, or take them out."""
    me, project = _member_and_project(request, project_id)
    role = posted_choice(request, "role", _ROLES)
    addresses, _ = pasted_addresses.parse(request.POST.get("addresses", ""))
    people = list(
        me.organization.memberships.filter(ended_at=None, user__email__in=addresses).select_related("user")
    )
    if strangers := set(addresses) - {person.user.email for person in people}:
        raise PayloadInvalid(
            f"{', '.join(sorted(strangers)[:5])}: not in {me.organization.name}. Nothing was changed."
        )
    projects.require_manager(me, project)
    form = _roles_form(request, lambda: _roles_in(project, people))

    def write(changes: Values) -> None:
        # The Add form leaves whoever is in the project already as they are.
        chosen = {email for email in changes if "add" not in request.POST or form.stored[email] == "none"}
        projects.set_members(me, project, [person for person in people if person.user.email in chosen], role)

    if not form.save(dict.fromkeys(addresses, role), lock=f"project:{project.pk}", write=write):
        raise form.refusal()
    messages.success(request, "Project saved.")
    return redirect("projects") if role == "none" and me in people else redirect("project", project.pk)


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, project_id: str) -> HttpResponse:
    me, project = _member_and_project(request, project_id)
    if request.method == "GET":
        projects.require_manager(me, project)
        return render(request, "organizations/delete_project.html", {"project": project})
    projects.delete(me, project)
    messages.success(request, f"{project.name} is deleted.")
    return redirect("projects")
