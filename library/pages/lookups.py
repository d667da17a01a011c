"""Finds the item, proposal or version that a page's URL names.

What the user may not see answers as missing.
"""

import re

from django.http import HttpRequest

from library import access
from library.models import Item, Proposal, Version
from organizations.access import current_membership, memberships, posted_membership, work_in
from organizations.models import Membership
from ravi_console.core.errors import NotFound, PayloadInvalid


def _seen(member: Membership, kind: str, scope: str, slug: str) -> Item | None:
    """Return the item if the member may see a version of it or a proposal for it.

    `kind` is the URL's plural.
    """
    try:
        item = access.find(member, kind[:-1] if kind.endswith("s") else "", scope, slug)
    except access.NoSuchItem:
        return None
    return item if item.number or access.proposals_for(member).filter(item=item).exists() else None


def item_of(request: HttpRequest, kind: str, scope: str, slug: str) -> tuple[Membership, Item]:
    """Return the membership through which the user sees this item, and the item.

    The URL names no organization, so on GET the user's other organizations are tried too, and the one that
    has the item becomes current.
    """
    if request.method == "POST":
        candidates = [posted_membership(request)]
    else:
        current = current_membership(request)
        candidates = sorted(memberships(request), key=lambda member: member != current)
    for member in candidates:
        if item := _seen(member, kind, scope, slug):
            if member != candidates[0]:
                work_in(request, member)
            return member, item
    raise access.NoSuchItem


def proposal_of(member: Membership, item: Item, number: int) -> Proposal:
    rows = access.proposals_for(member).select_related("decided_by__user", "item__project")
    if proposal := rows.filter(item=item, number=number).first():
        return proposal
    raise access.NoSuchItem


def parse_number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise PayloadInvalid("A version or a line is given by its number.")
    return int(text)


def version_of(item: Item, number: int) -> Version:
    if version := item.versions.select_related("published_by__user").filter(number=number).first():
        return version
    raise NotFound(f"{item.ref} has no version {number}.")
