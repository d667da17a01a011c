"""Which member a chat's author is."""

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
    """Also one whose membership has ended, who is told so."""
    link = _link(machine, contact_id)
    if link and not machine.is_personal and link.membership_id == machine.membership_id:
        # With no more authority than the machine has of theirs.
        return machine.membership
    return link.membership if link else None


def live_link(machine: Machine, contact_id: str) -> ChatLink | None:
    link = _link(machine, contact_id)
    return link if link and not link.membership.ended_at else None


def in_words(link: ChatLink) -> str:
    return f"A {link.identities.get('channel') or 'private'} chat on {link.machine.name}"


@transaction.atomic
def unlink(link: ChatLink, *, actor: str = "", reason: str = "") -> None:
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
    for link in ChatLink.objects.filter(membership__user=user):
        unlink(link, actor="The Console", reason=reason)
