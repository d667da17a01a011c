"""What a notification says. Nothing here comes from an approval's content, title or asker."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.urls import reverse
from django.utils import timezone


@dataclass(frozen=True)
class News:
    title: str
    body: str
    path: str
    # After this it is not worth delivering.
    until: datetime
    # On a device, it replaces an earlier one of the same kind.
    kind: str


def of_waiting(approval_ids: list[str], until: datetime) -> News:
    if len(approval_ids) == 1:
        title, path = "An approval is waiting", reverse("approval", args=approval_ids)
    else:
        title, path = f"{len(approval_ids)} approvals are waiting", reverse("home")
    return News(title, "Open Ravi Console to decide.", path, until, "waiting")


def of_test() -> News:
    body = "This is how you will hear that an approval is waiting."
    until = timezone.now() + timedelta(minutes=1)
    return News("Notifications work", body, reverse("notifications"), until, "test")
