"""Creates, changes and deletes projects.

Owners and admins see and manage them all; others see those they are in.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet

from organizations import audit
from organizations.models import Event, Membership, Project, ProjectMember, Role
from organizations.slugs import clean_slug
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import AccessDenied, Conflict, PayloadInvalid
from ravi_console.core.text import label

# The Library names the organization's own items `org/…`.
RESERVED_SLUG = "org"


def visible_to(member: Membership) -> QuerySet[Project]:
    projects = Project.objects.filter(organization=member.organization_id).order_by("slug")
    return projects if member.is_admin else projects.filter(members__membership=member)


def can_create(member: Membership) -> bool:
    return member.is_admin or member.role == Role.DEVELOPER


def can_manage(member: Membership, project: Project) -> bool:
    return member.is_admin or project.members.filter(membership=member, is_admin=True).exists()


def require_manager(member: Membership, project: Project) -> None:
    if not can_manage(member, project):
        raise AccessDenied("Only this project's admins can change it.")


def _text(value: str, limit: int, what: str) -> str:
    """Return the value as one clean line, or raise `PayloadInvalid` if it is too long."""
    if len(value.strip()) > limit:
        raise PayloadInvalid(f"A project's {what} has at most {limit} characters.")
    return label(value, limit)


def _set_text(project: Project, name: str, description: str) -> None:
    project.name = _text(name, 120, "name") or project.slug
    project.description = _text(description, 500, "description")


@contextmanager
def creating(
    member: Membership,
    *,
    slug: str,
    name: str,
    description: str,
    visibility: str = Project.Visibility.PRIVATE,
) -> Iterator[Project]:
    """Yield a validated, unsaved project. A lock keeps its slug free until the block ends, for `save_new`."""
    if not can_create(member):
        raise AccessDenied("Only owners, admins and developers can create a project.")
    if (slug := clean_slug(slug)) == RESERVED_SLUG:
        raise PayloadInvalid(f"{RESERVED_SLUG!r} stands for the whole organization. Choose another slug.")
    project = Project(organization_id=member.organization_id, slug=slug, default_visibility=visibility)
    _set_text(project, name, description)
    with one_at_a_time(f"projects:{member.organization_id}"):
        if Project.objects.filter(organization=member.organization_id, slug=slug).exists():
            raise Conflict(f"There is a project {slug!r} already.")
        yield project


def save_new(member: Membership, project: Project, *, actor: str = "") -> None:
    """Save a project from `creating`, with `member` as its admin."""
    project.save(force_insert=True)
    ProjectMember.objects.create(project=project, membership=member, is_admin=True)
    audit.record(Event.PROJECT_CREATED, member, actor=actor, subject=project.slug, target_id=project.pk)


def create(member: Membership, *, slug: str, name: str, description: str) -> Project:
    with creating(member, slug=slug, name=name, description=description) as project:
        save_new(member, project)
    return project


@transaction.atomic
def update_details(member: Membership, project: Project, *, name: str, description: str) -> None:
    require_manager(member, project)
    _set_text(project, name, description)
    project.save(update_fields=["name", "description"])
    audit.record(
        Event.PROJECT_CHANGED,
        member,
        subject=project.slug,
        target_id=project.pk,
        reason="Name or description",
    )


@transaction.atomic
def set_members(member: Membership, project: Project, people: Iterable[Membership], role: str) -> None:
    """Give these people a role in the project: "admin", "member", or "none" to take them out."""
    require_manager(member, project)
    for person in people:
        if role == "none":
            project.members.filter(membership=person).delete()
        else:
            project.members.update_or_create(membership=person, defaults={"is_admin": role == "admin"})
        change = f"{person.user.email} is {'no longer in it' if role == 'none' else f'a project {role}'}"
        audit.record(Event.PROJECT_CHANGED, member, subject=project.slug, target_id=project.pk, reason=change)


@transaction.atomic
def delete(member: Membership, project: Project) -> None:
    require_manager(member, project)
    audit.record(Event.PROJECT_DELETED, member, subject=project.slug, target_id=project.pk)
    project.delete()
