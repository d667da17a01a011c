"""The Notifications page, its forms, and the service worker that shows a push."""

import ipaddress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

import qrcode
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from approvals.notifications import devices, push
from approvals.notifications.models import Device, EmailChoice
from organizations.access import current_membership, held_by, posted_membership
from ravi_console.core import rates
from ravi_console.core.errors import Conflict, NotFound
from ravi_console.core.pages import absolute, posted_choice

TESTS_PER_MINUTE = 6


class QrCode(NamedTuple):
    size: int
    # An SVG path of the dark modules.
    path: str


def is_loopback(url: str) -> bool:
    """Return whether the URL's host is this computer, so that a phone could not open it."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


@lru_cache(maxsize=1)
def qr_code(url: str) -> QrCode:
    """Return the QR code with which a phone opens this URL."""
    code = qrcode.QRCode()
    code.add_data(url)
    rows = code.get_matrix()
    squares = (f"M{x} {y}h1v1h-1z" for y, row in enumerate(rows) for x, dark in enumerate(row) if dark)
    return QrCode(len(rows), "".join(squares))


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    """Show the member's devices and email choice, and a QR code for opening this page on a phone."""
    member, url = current_membership(request), absolute(reverse("notifications"))
    context = {
        "devices": member.devices.defer("sealed").order_by("created_at"),
        "email": EmailChoice.objects.filter(membership=member).first(),
        "sends_email": settings.SENDS_EMAIL,
        "public_key": push.public_key(),
        "address": url,
        "code": qr_code(url),
        "is_loopback": is_loopback(url),
        "is_https": url.startswith("https:"),
    }
    return render(request, "notifications/overview.html", context)


@require_POST
def add_device(request: HttpRequest) -> HttpResponse:
    """Store the push subscription that the page's script posts."""
    member = posted_membership(request)
    sent = (request.POST.get(name, "") for name in devices.Subscription._fields)
    devices.add(
        member, devices.validate_subscription(*sent), user_agent=request.headers.get("User-Agent", "")
    )
    messages.success(request, "Notifications are on for this device. Send a test to be sure.")
    return redirect("notifications")


@require_POST
def device(request: HttpRequest, device_id: str) -> HttpResponse:
    """Remove one of the person's devices, or send it a test notification."""
    if not (row := Device.objects.filter(held_by(request), pk=device_id).first()):
        raise NotFound("That device was already removed, or it is not yours.")
    if posted_choice(request, "action", {"test", "remove"}) == "remove":
        row.delete()
        messages.success(request, f"{row.name} gets no more notifications.")
        return redirect("notifications")
    rates.limit(f"test-push:{request.user.pk}", TESTS_PER_MINUTE, what="test notifications")
    if failure := push.send_test(row):
        messages.warning(request, f"The test did not reach {row.name}. {failure}")
    else:
        messages.success(request, f"A test is on its way to {row.name}.")
    return redirect("notifications")


@require_POST
def email(request: HttpRequest) -> HttpResponse:
    """Turn the member's email notifications on or off."""
    member = posted_membership(request)
    if posted_choice(request, "email", {"on", "off"}) == "off":
        EmailChoice.objects.filter(membership=member).delete()
        messages.success(request, "Email is off.")
    elif settings.SENDS_EMAIL:
        EmailChoice.objects.get_or_create(membership=member)
        messages.success(request, "Email is on.")
    else:
        raise Conflict("This Console sends no email. Whoever runs it can set RAVI_EMAIL_URL.")
    return redirect("notifications")


@login_not_required
@require_GET
def service_worker(request: HttpRequest) -> HttpResponse:
    """Serve the service worker's script, without sign-in because browsers refresh it while signed out.

    It is not a static file, because a worker's scope is the folder that it is served from.
    """
    return HttpResponse(render_to_string("notifications/service-worker.js"), content_type="text/javascript")
