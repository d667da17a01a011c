"""Adding and removing a member's devices."""

from approvals.notifications.models import Device, EmailChoice
from approvals.notifications.subscriptions import Subscription
from organizations import browsers
from organizations.models import Membership, User
from ravi_console.core.crypto import sealer, secret_hash
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict

MOST = 10


def add(member: Membership, subscription: Subscription, *, user_agent: str) -> None:
    device = Device(
        membership=member, name=browsers.name_of(user_agent), endpoint_hash=secret_hash(subscription.endpoint)
    )
    device.sealed = sealer().seal(subscription, place=device.pk)
    same_browser = Device.objects.filter(endpoint_hash=device.endpoint_hash)
    with one_at_a_time(f"devices:{member.pk}"):
        same_browser.filter(membership=member).delete()
        # Whoever used this browser before no longer hears through it.
        same_browser.exclude(membership__user=member.user_id).delete()
        if member.devices.count() >= MOST:
            raise Conflict(f"You have {MOST} devices, which is the most. Remove one first.")
        device.save(force_insert=True)


def remove_all(user: User, *, reason: str) -> None:
    """After a password reset."""
    Device.objects.filter(membership__user=user).delete()


def forget(member: Membership) -> None:
    member.devices.all().delete()
    EmailChoice.objects.filter(membership=member).delete()
