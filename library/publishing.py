"""Publishes, reverts and archives items. Every change to an item or its proposals happens inside `locked`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, Self

from django.db.models import Max
from django.utils import timezone

from library import access, kinds, packages, pins, search
from library.diagnostics import Diagnostic, refusal
from library.kinds import KINDS, diagnose
from library.models import ORG, Item, Proposal, Version
from organizations.models import Membership, Project
from organizations.slugs import SLUG
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import AccessDenied, Conflict, PayloadInvalid


class ScriptNeedsAdmin(AccessDenied):
    code = "LIBRARY_SCRIPT_REQUIRES_ORG_ADMIN"
    message = "Only the organization's owners and admins can publish a widget that has widget.js."


@dataclass(frozen=True)
class Content:
    """What a version or a proposal holds."""

    name: str
    description: str
    external_allowed: bool
    files: dict[str, str]
    note: str = ""

    @classmethod
    def of(cls, row: Version | Proposal, note: str | None = None) -> Self:
        return cls(
            row.name, row.description, row.external_allowed, row.files, row.note if note is None else note
        )

    def columns(self) -> dict[str, Any]:
        """Return the content as field values for a `Version` or a `Proposal`."""
        return asdict(self) | {"content_hash": packages.content_hash(self.files)}

    def is_current_in(self, item: Item) -> bool:
        """Return whether the item's current version has this same content, apart from its note."""
        mine = (self.name, self.description, self.external_allowed, packages.content_hash(self.files))
        return mine == (item.name, item.description, item.external_allowed, item.content_hash)


@contextmanager
def locked(member: Membership, kind: str, slug: str, *rows: Item | Proposal) -> Iterator[None]:
    """Lock out other changes to this slug, in any scope, and read `rows` again from the database."""
    with one_at_a_time(f"library:{member.organization_id}:{kind}:{slug}"):
        for row in rows:
            row.refresh_from_db()
        yield


def require_slug_free(item: Item) -> None:
    """Raise `Conflict` if both the organization and a project would have a published item with this slug.

    A slug with no scope must mean one item in each project.
    """
    taken = Item.objects.filter(
        organization=item.organization_id, kind=item.kind, slug=item.slug, number__isnull=False
    )
    if item.scope != ORG and taken.filter(scope=ORG).exists():
        raise Conflict(
            f"The organization has the {item.kind} {item.slug}. Choose another slug.",
            reason="slug_taken_in_org",
        )
    if item.scope == ORG and taken.filter(project__isnull=False).exists():
        raise Conflict(
            f"A project has the {item.kind} {item.slug}. Choose another slug.", reason="slug_taken_in_project"
        )


def get_or_build_item(member: Membership, kind: str, project: Project | None, slug: str) -> Item:
    """Return the item with this slug in this project or the organization, or else a new, unsaved one."""
    if not re.fullmatch(SLUG, slug):
        raise PayloadInvalid("A slug has 1 to 64 letters, digits and hyphens, and no hyphen at either end.")
    if slug in KINDS[f"{kind}s"].reserved or (kind == "skill" and slug.startswith("ravi-")):
        raise Conflict(f"The slug {slug} is reserved.", reason="slug_reserved")
    place = {"organization_id": member.organization_id, "kind": kind, "slug": slug, "project": project}
    scope = project.slug if project else ORG
    return Item.objects.filter(**place, scope=scope).first() or Item(**place, scope=scope)


def copy_details(item: Item, content: Content) -> None:
    """Copy the content's name, description and search words to the item, without saving."""
    item.name, item.description, item.external_allowed = (
        content.name,
        content.description,
        content.external_allowed,
    )
    item.words, item.updated_at = (
        search.words_of(item.slug, content.name, content.description),
        timezone.now(),
    )


def validate(item: Item, content: Content) -> list[Diagnostic]:
    """Check the content's files and return the warnings. Raise `PayloadInvalid` if there is an error."""
    diagnostics = diagnose(KINDS[f"{item.kind}s"], content.files)
    if any(each.severity == "error" for each in diagnostics):
        raise refusal(diagnostics)
    if item.kind == "agent":
        for ref in kinds.agent_manifest(content.files).skills or ():
            if "/" in ref and ref.partition("/")[0] not in {ORG, item.scope}:
                raise PayloadInvalid(
                    f"{item.ref} can require the organization's skills and its own project's, not {ref}."
                )
    return diagnostics


def require_base(item: Item, base_version: int) -> None:
    """Raise `Conflict` unless `base_version` is the item's current version, or 0 for a new item."""
    if base_version != (current := item.number or 0):
        raise Conflict(
            f"This is based on version {base_version}, and {item.ref} is now at {current}. Look at what changed first.",
            reason="stale_base",
            currentVersion=current,
            baseVersion=base_version,
        )


def add_version(
    member: Membership, item: Item, content: Content, base_version: int, *, actor: str = ""
) -> Version | None:
    """Publish the content as the item's next version, or return None if nothing would change.

    Call it inside `locked`.
    """
    access.require_publisher(member, item.project)
    if "widget.js" in content.files and item.kind == "widget" and not member.is_admin:
        raise ScriptNeedsAdmin
    require_base(item, base_version)
    if item.archived:
        raise Conflict(f"{item.ref} is archived. Restore it in the Console first.", reason="archived")
    if item.number and content.is_current_in(item):
        return None
    require_slug_free(item)
    namesakes = Item.objects.filter(
        organization=item.organization_id, kind=item.kind, slug=item.slug, scope=item.scope
    )
    item.number = (namesakes.aggregate(last=Max("number"))["last"] or 0) + 1
    version = Version(item=item, number=item.number, published_by=member, **content.columns())
    copy_details(item, content)
    item.content_hash, item.published_at, item.published_by = (
        version.content_hash,
        version.published_at,
        member,
    )
    item.save()
    version.save()
    item.proposals.filter(status=Proposal.Status.PUBLISHED).update(status=Proposal.Status.SUPERSEDED)
    pins.request_sync_for(item)
    item.record_change(member, f"Published version {item.number}", actor=actor)
    return version


def revert(member: Membership, item: Item, version: Version, *, base_version: int) -> Version | None:
    """Publish an earlier version's content again, under a new number."""
    with locked(member, item.kind, item.slug, item):
        validate(item, content := Content.of(version, f"Back to version {version.number}"))
        return add_version(member, item, content, base_version)


def set_archived(member: Membership, item: Item, *, archived: bool) -> None:
    """Archive or restore an item.

    An archived one leaves searches and machines, but its history and pins stay.
    """
    access.require_publisher(member, item.project)
    with locked(member, item.kind, item.slug, item):
        if item.archived != archived:
            item.archived, item.updated_at = archived, timezone.now()
            item.save(update_fields=["archived", "updated_at"])
            pins.request_sync_for(item)
            item.record_change(member, "Archived" if archived else "Restored")
