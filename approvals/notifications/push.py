"""Sending one Web Push message to one device, signed with this Console's VAPID key (RFC 8292)."""

import json
import math
import time
from datetime import timedelta
from email.utils import parseaddr

import requests
import structlog
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from py_vapid import Vapid

from approvals.notifications.devices import Subscription, service_of
from approvals.notifications.models import Device, Notification
from ravi_console.core import db
from ravi_console.core.crypto import BrokenSeal, b64encode, digest, sealer

log = structlog.get_logger()
TIMEOUT_SECONDS = 5
GONE = "Its subscription has ended, so it was removed."
_PADDED_BYTES = 256


_P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
_VALID_SECONDS = 12 * 3600


def _private_key() -> ec.EllipticCurvePrivateKey:
    """Return the VAPID key. It is derived from the secret key, which every process of a fleet already shares."""
    return ec.derive_private_key(int(digest("vapid"), 16) % (_P256_ORDER - 1) + 1, ec.SECP256R1())


def public_key() -> str:
    """Return the VAPID public key, which a browser needs in order to subscribe."""
    return b64encode(_private_key().public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))


def _authorization(service: str) -> str:
    """Return the signed `Authorization` header by which this push service recognizes the Console."""
    url = settings.CONSOLE_URL
    contact = url if url.startswith("https:") else f"mailto:{parseaddr(settings.DEFAULT_FROM_EMAIL)[1]}"
    # The library's own check refuses a contact address that has a port.
    signer = Vapid(_private_key(), conf={"no-strict": True})
    claims = {"aud": service, "sub": contact, "exp": int(time.time()) + _VALID_SECONDS}
    return str(signer.sign(claims)["Authorization"])


def _encrypt(subscription: Subscription, message: dict[str, str]) -> bytes:
    """Return the message encrypted for this subscription, padded so that its length does not show what it says."""
    # Imported here, because it imports aiohttp, which would slow every start.
    from pywebpush import WebPusher

    keys = {"p256dh": subscription.p256dh, "auth": subscription.auth}
    pusher = WebPusher({"endpoint": subscription.endpoint, "keys": keys})
    return bytes(pusher.encode(json.dumps(message).ljust(_PADDED_BYTES).encode())["body"])


def _post(device: Device, notification: Notification) -> str:
    """Post the notification to the device's push service. Return why that failed, or "" if it was accepted."""
    try:
        subscription = Subscription(*sealer().open(device.sealed, place=device.pk))
    except BrokenSeal:
        # The secret key has changed, and with it the key that the browser subscribed to.
        return GONE
    if not (service := service_of(subscription.endpoint)):
        return GONE
    tag = digest("push topic", device.pk, notification.kind)[:32]
    body = _encrypt(
        subscription,
        {"title": notification.title, "body": notification.body, "path": notification.path, "tag": tag},
    )
    headers = {
        "Authorization": _authorization(service),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(max(1, math.ceil((notification.until - timezone.now()).total_seconds()))),
        "Topic": tag,
        "Urgency": "high",
    }
    db.release()
    try:
        # Not pywebpush's own request, which follows redirects and reads an answer of any length.
        with requests.post(
            subscription.endpoint,
            data=body,
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as reply:
            status = reply.status_code
    except (requests.RequestException, ValueError):
        return "Its push service did not answer."
    if status in {404, 410}:
        return GONE
    return "" if 200 <= status < 300 else f"Its push service refused it (HTTP {status})."


def send(device: Device, notification: Notification) -> str:
    """Push the notification, and return why that failed, or "" if it was accepted.

    The failure is stored on the device, and a device whose subscription has ended is removed.
    """
    failure, row = _post(device, notification), Device.objects.filter(pk=device.pk)
    if failure == GONE:
        row.delete()
    elif failure != device.failure:
        row.update(failure=failure)
    if failure:
        log.warning("push_failed", device=device.pk, reason=failure)
    return failure


def send_test(device: Device) -> str:
    """Push a test notification, and return why that failed, or "" if it was accepted."""
    body = "This is how you will hear that an approval is waiting."
    until = timezone.now() + timedelta(minutes=1)
    return send(device, Notification("Notifications work", body, reverse("notifications"), until, "test"))
