"""Chat links, which say which member a chat's author is: looking them up and ending them."""

from django.db import transaction

from agents_directory.chats.models import ChatLink
from agents_directory.machines.models import Machine
from organizations import audit
from organizations.models import Event, Membership, User
from ravi_console.core.db import get_or_none


def _link(machine: Machine, contact_id: str) -> ChatLink | None:
    links = ChatLink.objects.select_related("membership__user")
    return get_or_none(links, machine_id=machine.pk, contact_id=contact_id)


def member_behind(machine: Machine, contact_id: str) -> Membership | None:
    """Return the member who linked this contact on the machine, if any.

    A removed member is returned too, so that they can be told why they are refused.
    """
    link = _link(machine, contact_id)
    if link and not machine.is_personal and link.membership_id == machine.membership_id:
        # The machine's copy of the membership, whose role `limit_authority` has lowered for this request.
        return machine.membership
    return link.membership if link else None


def live_link(machine: Machine, contact_id: str) -> ChatLink | None:
    """Return this contact's link on the machine, unless its member has been removed."""
    link = _link(machine, contact_id)
    return link if link and not link.membership.ended_at else None


def in_words(link: ChatLink) -> str:
    """Describe a link for the audit log."""
    return f"A {link.identities.get('channel') or 'private'} chat on {link.machine.name}"


@transaction.atomic
def unlink(link: ChatLink, *, actor: str = "", reason: str = "") -> None:
    """Delete a link and audit that. It does nothing if the link is gone already."""
    if ChatLink.objects.filter(pk=link.pk).delete()[0]:
        audit.record(
            Event.CHAT_UNLINKED,
            link.membership,
            actor=actor,
            subject=in_words(link),
            target_id=link.pk,
            reason=reason,
        )


def unlink_all(user: User, *, reason: str) -> None:
    """Delete all of a person's links, as when their password is reset."""
    for link in ChatLink.objects.filter(membership__user=user):
        unlink(link, actor="The Console", reason=reason)
