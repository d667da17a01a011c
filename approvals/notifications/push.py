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
from approvals.notifications.models import Device, News
from ravi_console.core import db
from ravi_console.core.crypto import BrokenSeal, b64encode, digest, sealer

log = structlog.get_logger()
TIMEOUT_SECONDS = 5
GONE = "Its subscription has ended, so it was removed."
_PADDED_BYTES = 256


_P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
_VALID_SECONDS = 12 * 3600


def _private_key() -> ec.EllipticCurvePrivateKey:
    """From the secret key, which every process of a fleet already shares."""
    return ec.derive_private_key(int(digest("vapid"), 16) % (_P256_ORDER - 1) + 1, ec.SECP256R1())


def public_key() -> str:
    return b64encode(_private_key().public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint))


def authorization(service: str) -> str:
    url = settings.CONSOLE_URL
    contact = url if url.startswith("https:") else f"mailto:{parseaddr(settings.DEFAULT_FROM_EMAIL)[1]}"
    # The library's own check refuses a contact address that has a port.
    signer = Vapid(_private_key(), conf={"no-strict": True})
    claims = {"aud": service, "sub": contact, "exp": int(time.time()) + _VALID_SECONDS}
    return str(signer.sign(claims)["Authorization"])


def _encrypted(subscription: Subscription, message: dict[str, str]) -> bytes:
    # Here, because it brings aiohttp, which would slow every start.
    from pywebpush import WebPusher

    keys = {"p256dh": subscription.p256dh, "auth": subscription.auth}
    pusher = WebPusher({"endpoint": subscription.endpoint, "keys": keys})
    return bytes(pusher.encode(json.dumps(message).ljust(_PADDED_BYTES).encode())["body"])


def _attempt(device: Device, news: News) -> str:
    try:
        subscription = Subscription(*sealer().open(device.sealed, place=device.pk))
    except BrokenSeal:
        # The secret key has changed, and with it the key that the browser subscribed to.
        return GONE
    if not (service := service_of(subscription.endpoint)):
        return GONE
    tag = digest("push topic", device.pk, news.kind)[:32]
    body = _encrypted(subscription, {"title": news.title, "body": news.body, "path": news.path, "tag": tag})
    headers = {
        "Authorization": authorization(service),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(max(1, math.ceil((news.until - timezone.now()).total_seconds()))),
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


def send(device: Device, news: News) -> str:
    """Why it failed, or nothing when the push service took it."""
    failure, row = _attempt(device, news), Device.objects.filter(pk=device.pk)
    if failure == GONE:
        row.delete()
    elif failure != device.failure:
        row.update(failure=failure)
    if failure:
        log.warning("push_failed", device=device.pk, reason=failure)
    return failure


def send_test(device: Device) -> str:
    body = "This is how you will hear that an approval is waiting."
    until = timezone.now() + timedelta(minutes=1)
    return send(device, News("Notifications work", body, reverse("notifications"), until, "test"))
