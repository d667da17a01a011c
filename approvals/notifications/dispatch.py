"""Sending notifications to members, by push and by email.

A sweep finds the new approvals, so the call that asks for an approval does none of this.
"""

from datetime import datetime, timedelta
from functools import partial
from smtplib import SMTPException

import structlog
from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import Exists, OuterRef, QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from approvals.models import Approval, pending
from approvals.notifications import delivery_threads, push
from approvals.notifications.models import Announcement, Device, EmailChoice, Notification
from ravi_console.core.db import one_at_a_time
from ravi_console.core.pages import absolute

log = structlog.get_logger()


_HOLDERS_PER_SWEEP = 200
# No email is sent if one went out this recently for an approval that still waits. That email leads to both.
_BURST = timedelta(minutes=1)
_CLAIMS_KEPT = timedelta(hours=1)


def _pending() -> QuerySet[Approval]:
    """Return the undecided approvals whose holder is still a member."""
    return pending().filter(holder__ended_at=None)


def _send_email(choice: EmailChoice, notification: Notification) -> None:
    """Email the notification to the member, and record on their choice whether that failed."""
    context = {
        "notification": notification,
        "link": absolute(notification.path),
        "settings": absolute(reverse("notifications")),
    }
    message = EmailMessage(
        f"{notification.title} on Ravi Console",
        render_to_string("notifications/waiting_mail.txt", context),
        to=[choice.membership.user.email],
        headers={"Auto-Submitted": "auto-generated"},
    )
    failed = False
    try:
        message.send()
    except (SMTPException, OSError, ValueError):
        log.exception("notification_not_emailed")
        failed = True
    if failed != choice.failed:
        EmailChoice.objects.filter(pk=choice.pk).update(failed=failed)


def _waiting_notification(approval_ids: list[str], until: datetime) -> Notification:
    """Return the notification that these approvals are waiting.

    It links to the approval, or home if there are several.
    """
    if len(approval_ids) == 1:
        title, path = "An approval is waiting", reverse("approval", args=approval_ids)
    else:
        title, path = f"{len(approval_ids)} approvals are waiting", reverse("home")
    return Notification(title, "Open Ravi Console to decide.", path, until, "waiting")


def _announce(holder_id: str) -> None:
    """Send the holder one notification for all of their waiting approvals, if any of them is new."""
    # The claim is committed before anything is sent: a crash loses a notification, and never repeats one.
    with one_at_a_time(f"announcing:{holder_id}"):
        waiting = dict(_pending().filter(holder=holder_id).values_list("pk", "expires_at"))
        announced = dict(Announcement.objects.filter(pk__in=waiting).values_list("pk", "created_at"))
        if not Announcement.objects.bulk_create(Announcement(pk=pk) for pk in waiting.keys() - announced):
            return
    message = _waiting_notification(list(waiting), max(waiting.values()))
    for device in Device.objects.filter(membership=holder_id):
        delivery_threads.deliver(device.pk, partial(push.send, device, message))
    if settings.SENDS_EMAIL and not any(at > timezone.now() - _BURST for at in announced.values()):
        for choice in EmailChoice.objects.filter(pk=holder_id).select_related("membership__user"):
            delivery_threads.deliver(holder_id, partial(_send_email, choice, message))


def notify(member_id: str, message: Notification) -> None:
    """Send a notification that is not about an approval to the member's devices, and by email if they chose that."""
    for device in Device.objects.filter(membership=member_id):
        delivery_threads.deliver(f"{device.pk}:{message.kind}", partial(push.send, device, message))
    if settings.SENDS_EMAIL:
        for choice in EmailChoice.objects.filter(pk=member_id).select_related("membership__user"):
            delivery_threads.deliver(f"{member_id}:{message.kind}", partial(_send_email, choice, message))


def announce_new() -> None:
    """Notify each holder who has a device or chose email, and has an approval that they have not been told about."""
    has_device = Exists(Device.objects.filter(membership=OuterRef("holder")))
    wants_email = Exists(EmailChoice.objects.filter(membership=OuterRef("holder")))
    claimed = Exists(Announcement.objects.filter(pk=OuterRef("pk")))
    new = _pending().filter(has_device | wants_email, ~claimed)
    for holder_id in list(new.values_list("holder", flat=True).distinct()[:_HOLDERS_PER_SWEEP]):
        _announce(holder_id)


def forget_expired() -> None:
    """Delete the old announcements of approvals that no longer wait."""
    old = Announcement.objects.filter(created_at__lt=timezone.now() - _CLAIMS_KEPT)
    old.exclude(pk__in=_pending().values("pk")).delete()
