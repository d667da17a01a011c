"""Which theme an organization or a project uses."""

from django.db.models import Q, QuerySet

from library import access
from library.models import ActiveTheme, Item
from organizations.models import Membership, Project
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import NotFound


class NoSuchTheme(NotFound):
    message = "The organization has no such theme, nor has the project, if you named one."
    hint = "`ravi themes search` shows those that are published and not archived."


def named(themes: QuerySet[Item], ref: str, project: Project | None) -> Item:
    """Return the unarchived theme that `ref` (a slug, or scope/slug) names, or raise `NoSuchTheme`."""
    scope, _, slug = ref.lower().rpartition("/")
    if item := themes.filter(
        access.in_scope(project), Q(scope=scope) if scope else Q(), slug=slug, archived=False
    ).first():
        return item
    raise NoSuchTheme


def _of(member: Membership) -> QuerySet[ActiveTheme]:
    return ActiveTheme.objects.filter(organization=member.organization_id).select_related(
        "item", "set_by__user"
    )


def chosen(member: Membership, project: Project | None, themes: QuerySet[Item]) -> list[ActiveTheme]:
    """Return the project's choice and then the organization's, if among `themes`, even when archived."""
    rows = _of(member).filter(Q(project=None) | Q(project=project), item__in=themes.values("pk"))
    return sorted(rows, key=lambda row: row.project_id is None)


def effective(choices: list[ActiveTheme]) -> ActiveTheme | None:
    """Return the first of these choices whose theme is not archived."""
    return next((row for row in choices if not row.item.archived), None)


def choose(
    member: Membership, project: Project | None, item: Item | None, *, dry_run: bool, actor: str
) -> tuple[ActiveTheme | None, ActiveTheme | None]:
    """Set or clear the theme in use.

    Return the choice before and after, which are one object if nothing changes.
    """
    access.require_publisher(member, project)
    with one_at_a_time(f"library:{member.organization_id}:active-theme"):
        before = (rows := _of(member).filter(project=project)).first()
        if (before and before.item) == item:
            return before, before
        place = {"organization_id": member.organization_id, "project": project}
        after = ActiveTheme(**place, item=item, set_by=member) if item else None
        if not dry_run:
            whose = f"the project {project.slug}" if project else "the organization"
            rows.delete()
            if after:
                after.save()
                after.item.record_change(member, f"Made the theme of {whose}", actor=actor)
            elif before:
                before.item.record_change(member, f"No longer the theme of {whose}", actor=actor)
        return before, after
