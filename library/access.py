"""Who may see a Library item, propose a change to it, and publish it."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from library.models import ORG, Item, Proposal
from organizations import projects
from organizations.models import Membership, Project, Role
from ravi_console.core.errors import AccessDenied, NotFound


class NoSuchItem(NotFound):
    message = "The Library has no such item that you can see."


def items_for(member: Membership) -> QuerySet[Item]:
    """Return the items that the member may see, including archived ones and those that have only proposals."""
    readable = Q(scope=ORG) | Q(project__in=projects.visible_to(member).order_by().values("pk"))
    return Item.objects.filter(readable, organization=member.organization_id)


def in_scope(project: Project | None, prefix: str = "") -> Q:
    """Return a filter for the organization's own items and this project's.

    `prefix` is the lookup path to the item.
    """
    return Q(**{f"{prefix}scope": ORG}) | (Q(**{f"{prefix}project": project}) if project else Q())


def find(member: Membership, kind: str, scope: str, slug: str) -> Item:
    """Return the item at this scope and slug, or raise `NoSuchItem` if the member may not see it."""
    rows = items_for(member).filter(kind=kind, scope=scope.lower(), slug=slug.lower())
    if item := rows.select_related("project", "published_by__user").first():
        return item
    raise NoSuchItem


def can_publish(member: Membership, project: Project | None) -> bool:
    """Return whether the member may publish in this project, or with None in the organization.

    Whoever may publish may also review, revert, archive, pin and set the theme.
    """
    return projects.can_manage(member, project) if project else member.is_admin


def can_propose(member: Membership, project: Project | None) -> bool:
    return member.role == Role.DEVELOPER or can_publish(member, project)


def require_publisher(member: Membership, project: Project | None) -> None:
    if not can_publish(member, project):
        who = "this project's admins" if project else "the organization's owners and admins"
        raise AccessDenied(f"Only {who} can do that. A developer can propose a change.")


def proposals_for(member: Membership, among: QuerySet[Item] | None = None) -> QuerySet[Proposal]:
    """Return the proposals that the member may see, on the items in `among` or else on all that they may see.

    A draft is only for its author and its reviewers, even after it is withdrawn.
    """
    items = items_for(member) if among is None else among
    # Asked of each proposal, since listing every item first is slow in a large Library.
    rows = Proposal.objects.filter(Exists(items.filter(pk=OuterRef("item"))))
    rows = rows.select_related("item", "author__user")
    if member.is_admin:
        return rows
    managed = member.project_roles.filter(is_admin=True).values("project")
    return rows.filter(Q(proposed_at__isnull=False) | Q(author=member) | Q(item__project__in=managed))


def abilities(member: Membership, proposal: Proposal, *, reviews: bool) -> dict[str, bool]:
    """Return which actions the member may take on a proposal. `reviews` is `can_publish` for its item."""
    own, proposed = (
        proposal.is_open and proposal.author_id == member.pk,
        proposal.status == Proposal.Status.PROPOSED,
    )
    return {
        "edit": own,
        "submit": own and not proposed,
        "withdraw": own,
        "publish": reviews and proposed and not proposal.is_stale,
        "reject": reviews and proposed,
    }
