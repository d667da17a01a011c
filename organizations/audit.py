"""Writing to the audit log."""

from organizations.models import AuditEvent, Event, Membership


def entry(
    event: Event,
    member: Membership,
    *,
    actor: str = "",
    subject: str = "",
    target_id: str = "",
    tool: str = "",
    reason: str = "",
) -> AuditEvent:
    """Return an unsaved audit row about this member. Admins read it, so it must hold nothing of their mail."""
    return AuditEvent(
        organization_id=member.organization_id,
        member_id=member.pk,
        event=event,
        actor=actor[:400],
        subject=subject[:400],
        target_id=target_id,
        tool=tool,
        reason=reason[:400],
    )


def record(event: Event, member: Membership, **details: str) -> None:
    """Save an `entry`. Call it inside the transaction that makes the change, so that both commit or neither."""
    entry(event, member, **details).save()
