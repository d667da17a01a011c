"""Private messages with a link, such as to an approval, that the daemon delivers to the one person they are for.

They do not pass through the agent, so no agent decides who gets a link.
"""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from agents_directory.chats import link_requests
from agents_directory.chats.models import ChatLink
from agents_directory.machines.models import Machine
from agents_directory.turns.models import Notice
from agents_directory.turns.turn import Turn
from organizations.models import Membership
from ravi_console.core.crypto import digest


def contacts_of(machine: Machine, member: Membership) -> list[str]:
    """Return the ids of the chat contacts that this member has linked on the machine, the latest first."""
    linked = ChatLink.objects.filter(machine=machine, membership=member).order_by("-created_at")
    return list(linked.values_list("contact_id", flat=True))


def add(turn: Turn, member: Membership, text: str) -> None:
    """Queue a private message for a member. It does nothing for a turn that was not opened with a token.

    The message goes to this turn's chat if that is the member's, and otherwise to the last one that they linked.
    """
    if not (turn.opened and turn.machine):
        return
    contacts = contacts_of(turn.machine, member)
    here = (turn.opened.facts.get("contact") or {}).get("id")
    contact_id = here if here in contacts else next(iter(contacts), "")
    if contact_id or member == turn.membership:
        notice = Notice(
            id=digest("notice", turn.opened.pk, text)[:32],
            machine=turn.machine,
            turn_id=turn.opened.pk,
            contact_id=contact_id,
            for_operator=member == turn.membership,
            text=text,
            expires_at=turn.opened.expires_at + timedelta(hours=1),
        )
        Notice.objects.bulk_create([notice], ignore_conflicts=True)


def to_deliver(machine: Machine, turn_id: str) -> list[dict[str, Any]]:
    """Return the turn's private messages as the API gives them: links for linking a chat, and then notices."""
    return [
        *link_requests.to_deliver(machine, turn_id),
        *(
            {"id": n.pk, "contactId": n.contact_id or None, "forOperator": n.for_operator, "text": n.text}
            for n in Notice.objects.filter(machine=machine, turn_id=turn_id)
        ),
    ]


def forget_expired() -> None:
    Notice.objects.filter(expires_at__lt=timezone.now()).delete()
