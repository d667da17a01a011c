"""Finds approvals that their holder has not heard of. A sweep, so the call that asks does none of this."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from approvals.models import Approval, pending
from approvals.notifications import lanes, mail, news, push
from approvals.notifications.models import Announcement, Device, EmailChoice
from ravi_console.core.db import one_at_a_time

_HOLDERS_PER_SWEEP = 200
# An approval that follows a waiting one this closely is found through that one's email.
_BURST = timedelta(minutes=1)
_CLAIMS_KEPT = timedelta(hours=1)


def _pending() -> QuerySet[Approval]:
    return pending().filter(holder__ended_at=None)


def _announce(holder_id: str) -> None:
    # The claim is committed before anything is sent: a crash loses a notification, and never repeats one.
    with one_at_a_time(f"announcing:{holder_id}"):
        waiting = dict(_pending().filter(holder=holder_id).values_list("pk", "expires_at"))
        told = dict(Announcement.objects.filter(pk__in=waiting).values_list("pk", "created_at"))
        if not Announcement.objects.bulk_create(Announcement(pk=pk) for pk in waiting.keys() - told):
            return
    message = news.of_waiting(list(waiting), max(waiting.values()))
    for device in Device.objects.filter(membership=holder_id):
        lanes.deliver(device.pk, partial(push.send, device, message))
    if settings.SENDS_EMAIL and not any(at > timezone.now() - _BURST for at in told.values()):
        for choice in EmailChoice.objects.filter(pk=holder_id).select_related("membership__user"):
            lanes.deliver(holder_id, partial(mail.send, choice, message))


def tell(member_id: str, message: news.News) -> None:
    """Send news of something other than an approval to the member's devices, and by email if they chose that."""
    for device in Device.objects.filter(membership=member_id):
        lanes.deliver(f"{device.pk}:{message.kind}", partial(push.send, device, message))
    if settings.SENDS_EMAIL:
        for choice in EmailChoice.objects.filter(pk=member_id).select_related("membership__user"):
            lanes.deliver(f"{member_id}:{message.kind}", partial(mail.send, choice, message))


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
