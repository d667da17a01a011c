"""A member's devices for push notifications: validating a browser's subscription, storing it, and removing it."""

import re
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric import ec
from django.conf import settings

from approvals.notifications.models import Device, EmailChoice
from organizations import user_agents
from organizations.models import Membership, User
from ravi_console.core.crypto import b64decode, sealer, secret_hash
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict, PayloadInvalid

MOST_DEVICES = 10


_SERVICES = (
    r"fcm\.googleapis\.com",
    r"jmt17\.google\.com",  # Chromium, and Chrome's early channels.
    r"updates\.push\.services\.mozilla\.com",
    r"[a-z0-9-]{1,63}\.push\.apple\.com",
    r"[a-z0-9-]{1,63}\.notify\.windows\.com",
)
# One pattern for the whole address, so that no two URL parsers can disagree about its host.
_ENDPOINT = re.compile(r"(?P<origin>https?://[a-z0-9.:-]+)/[A-Za-z0-9._~%:/?=&+-]{1,2000}")
_ORIGIN = re.compile(f"https://({'|'.join(_SERVICES)})")


class Subscription(NamedTuple):
    """A browser's Web Push subscription: the URL to post to, and the two keys to encrypt with."""

    endpoint: str
    p256dh: str
    auth: str


def service_of(endpoint: str) -> str | None:
    """Return the origin of the endpoint's push service, or None if it is not a service that we send to."""
    if not (match := _ENDPOINT.fullmatch(endpoint)):
        return None
    origin = match["origin"]
    # Only tests can set this: no environment variable does.
    for_tests = getattr(settings, "TEST_PUSH_ORIGINS", ())
    return origin if _ORIGIN.fullmatch(origin) or origin in for_tests else None


def _keys_are_valid(p256dh: str, auth: str) -> bool:
    try:
        point = b64decode(p256dh)
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        return len(point) == 65 and len(b64decode(auth)) == 16
    except ValueError:
        return False


def validate_subscription(endpoint: str, p256dh: str, auth: str) -> Subscription:
    """Return the subscription, or raise PayloadInvalid if its service or keys are not acceptable.

    It makes no connection.
    """
    if not service_of(endpoint):
        raise PayloadInvalid(
            "This browser's push service is not one that the Console sends to. "
            "Use Chrome, Edge, Firefox or Safari."
        )
    if not _keys_are_valid(p256dh, auth):
        raise PayloadInvalid("This browser's push keys are not valid. Reload the page and try again.")
    return Subscription(endpoint, p256dh.rstrip("="), auth.rstrip("="))


def add(member: Membership, subscription: Subscription, *, user_agent: str) -> None:
    """Store the subscription as one of the member's devices, replacing any that they had for the same browser."""
    device = Device(
        membership=member,
        name=user_agents.name_of(user_agent),
        endpoint_hash=secret_hash(subscription.endpoint),
    )
    device.sealed = sealer().seal(subscription, place=device.pk)
    same_browser = Device.objects.filter(endpoint_hash=device.endpoint_hash)
    with one_at_a_time(f"devices:{member.pk}"):
        same_browser.filter(membership=member).delete()
        # Another person who used this browser before must not get their notifications on it any more.
        same_browser.exclude(membership__user=member.user_id).delete()
        if member.devices.count() >= MOST_DEVICES:
            raise Conflict(f"You have {MOST_DEVICES} devices, which is the most. Remove one first.")
        device.save(force_insert=True)


def remove_all(user: User, *, reason: str) -> None:
    """Remove all of the user's devices. Called after a password reset."""
    Device.objects.filter(membership__user=user).delete()


def forget(member: Membership) -> None:
    """Remove the devices and the email choice of a member who has left."""
    member.devices.all().delete()
    EmailChoice.objects.filter(membership=member).delete()
