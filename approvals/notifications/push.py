"""One push to one device."""

import json
import math

import requests
import structlog
from django.utils import timezone

from approvals.notifications import vapid
from approvals.notifications.models import Device
from approvals.notifications.news import News
from approvals.notifications.subscriptions import Subscription, service_of
from ravi_console.core import db
from ravi_console.core.crypto import BrokenSeal, digest, sealer

log = structlog.get_logger()
TIMEOUT_SECONDS = 5
GONE = "Its subscription has ended, so it was removed."
_PADDED_BYTES = 256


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
        "Authorization": vapid.authorization(service),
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
