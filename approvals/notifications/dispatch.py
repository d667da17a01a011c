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
from approvals.notifications.models import Announcement, Device, EmailChoice, News
from ravi_console.core.db import one_at_a_time
from ravi_console.core.pages import absolute

log = structlog.get_logger()


_HOLDERS_PER_SWEEP = 200
# An approval that follows a waiting one this closely is found through that one's email.
_BURST = timedelta(minutes=1)
_CLAIMS_KEPT = timedelta(hours=1)


def _pending() -> QuerySet[Approval]:
    return pending().filter(holder__ended_at=None)


def _send_email(choice: EmailChoice, news: News) -> None:
    context = {"news": news, "link": absolute(news.path), "settings": absolute(reverse("notifications"))}
    message = EmailMessage(
        f"{news.title} on Ravi Console",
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


def _about_waiting(approval_ids: list[str], until: datetime) -> News:
    if len(approval_ids) == 1:
        title, path = "An approval is waiting", reverse("approval", args=approval_ids)
    else:
        title, path = f"{len(approval_ids)} approvals are waiting", reverse("home")
    return News(title, "Open Ravi Console to decide.", path, until, "waiting")


def _announce(holder_id: str) -> None:
    # The claim is committed before anything is sent: a crash loses a notification, and never repeats one.
    with one_at_a_time(f"announcing:{holder_id}"):
        waiting = dict(_pending().filter(holder=holder_id).values_list("pk", "expires_at"))
        told = dict(Announcement.objects.filter(pk__in=waiting).values_list("pk", "created_at"))
        if not Announcement.objects.bulk_create(Announcement(pk=pk) for pk in waiting.keys() - told):
            return
    message = _about_waiting(list(waiting), max(waiting.values()))
    for device in Device.objects.filter(membership=holder_id):
        delivery_threads.deliver(device.pk, partial(push.send, device, message))
    if settings.SENDS_EMAIL and not any(at > timezone.now() - _BURST for at in told.values()):
        for choice in EmailChoice.objects.filter(pk=holder_id).select_related("membership__user"):
            delivery_threads.deliver(holder_id, partial(_send_email, choice, message))


def tell(member_id: str, message: News) -> None:
    """Send news of something other than an approval to the member's devices, and by email if they chose that."""
    for device in Device.objects.filter(membership=member_id):
        delivery_threads.deliver(f"{device.pk}:{message.kind}", partial(push.send, device, message))
    if settings.SENDS_EMAIL:
        for choice in EmailChoice.objects.filter(pk=member_id).select_related("membership__user"):
            delivery_threads.deliver(f"{member_id}:{message.kind}", partial(_send_email, choice, message))


def announce_new() -> None:
    has_device = Exists(Device.objects.filter(membership=OuterRef("holder")))
    wants_email = Exists(EmailChoice.objects.filter(membership=OuterRef("holder")))
    claimed = Exists(Announcement.objects.filter(pk=OuterRef("pk")))
    new = _pending().filter(has_device | wants_email, ~claimed)
    for holder_id in list(new.values_list("holder", flat=True).distinct()[:_HOLDERS_PER_SWEEP]):
        _announce(holder_id)


def forget_expired() -> None:
    old = Announcement.objects.filter(created_at__lt=timezone.now() - _CLAIMS_KEPT)
    old.exclude(pk__in=_pending().values("pk")).delete()
