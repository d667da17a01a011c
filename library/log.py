"""The Library's rows in the audit log."""

from library.models import Item
from organizations import audit
from organizations.models import Event, Membership


def record(member: Membership, item: Item, reason: str, *, actor: str = "") -> None:
    subject = f"The {item.kind} {item.ref}"
    audit.record(
        Event.LIBRARY_CHANGED, member, actor=actor, subject=subject, target_id=item.pk, reason=reason
    )
