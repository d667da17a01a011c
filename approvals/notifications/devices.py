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

MOST = 10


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
    endpoint: str
    p256dh: str
    auth: str


def service_of(endpoint: str) -> str | None:
    """The origin of the push service that this endpoint is at, if it is one that we send to."""
    if not (match := _ENDPOINT.fullmatch(endpoint)):
        return None
    origin = match["origin"]
    # No environment variable sets it.
    for_tests = getattr(settings, "TEST_PUSH_ORIGINS", ())
    return origin if _ORIGIN.fullmatch(origin) or origin in for_tests else None


def _keys_are_sound(p256dh: str, auth: str) -> bool:
    try:
        point = b64decode(p256dh)
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        return len(point) == 65 and len(b64decode(auth)) == 16
    except ValueError:
        return False


def checked(endpoint: str, p256dh: str, auth: str) -> Subscription:
    if not service_of(endpoint):
        raise PayloadInvalid(
            "This browser's push service is not one that the Console sends to. "
            "Use Chrome, Edge, Firefox or Safari."
        )
    if not _keys_are_sound(p256dh, auth):
        raise PayloadInvalid("This browser's push keys are not valid. Reload the page and try again.")
    return Subscription(endpoint, p256dh.rstrip("="), auth.rstrip("="))


def add(member: Membership, subscription: Subscription, *, user_agent: str) -> None:
    device = Device(
        membership=member,
        name=user_agents.name_of(user_agent),
        endpoint_hash=secret_hash(subscription.endpoint),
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
