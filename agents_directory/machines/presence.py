"""Whether a machine's daemon is there."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from agents_directory.machines.models import Machine

# Our daemon polls every 25 seconds. The upstream one is heard every five minutes at most.
POLLING, REPORTING = timedelta(seconds=90), timedelta(minutes=11)
_PRECISION = timedelta(seconds=20)


def heard(machine: Machine, lasts: timedelta) -> None:
    now = timezone.now()
    if not (machine.online_until and machine.last_seen_at and now - machine.last_seen_at < _PRECISION):
        Machine.objects.filter(pk=machine.pk).update(last_seen_at=now, online_until=now + lasts)


def mark_offline() -> None:
    gone = Machine.objects.filter(
        Q(online_until__lt=timezone.now()) | Q(logins=None), online_until__isnull=False
    )
    if gone.exists():
        gone.update(online_until=None)
