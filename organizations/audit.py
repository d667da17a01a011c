"""The audit log. Call `record` inside the transaction that makes the change."""

from organizations.models import AuditEvent, Event, Membership


def record(
    event: Event,
    member: Membership,
    *,
    actor: str = "",
    subject: str = "",
    target_id: str = "",
    tool: str = "",
    reason: str = "",
) -> None:
    AuditEvent.objects.create(
        organization_id=member.organization_id,
        member_id=member.pk,
        event=event,
        actor=actor[:400],
        subject=subject[:400],
        target_id=target_id,
        tool=tool,
        reason=reason[:400],
    )
