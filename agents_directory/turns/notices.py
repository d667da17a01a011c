"""Links that the machine itself gives to the one person they are for, so that no agent decides who gets them."""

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
    linked = ChatLink.objects.filter(machine=machine, membership=member).order_by("-created_at")
    return list(linked.values_list("contact_id", flat=True))


def add(turn: Turn, member: Membership, text: str) -> None:
    """For the chat that this turn is in if it is the member's, else the last that they linked on the machine."""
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
    return [
        *link_requests.to_deliver(machine, turn_id),
        *(
            {"id": n.pk, "contactId": n.contact_id or None, "forOperator": n.for_operator, "text": n.text}
            for n in Notice.objects.filter(machine=machine, turn_id=turn_id)
        ),
    ]


def forget_expired() -> None:
    Notice.objects.filter(expires_at__lt=timezone.now()).delete()
