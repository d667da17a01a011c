"""Push and email, with a push service on loopback that decrypts what it gets."""

import json
import re
import secrets
import struct
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

import http_ece
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.db import connections
from django.utils import timezone
from py_vapid import Vapid

from approvals.notifications import delivery_threads, devices, dispatch, push, views
from approvals.notifications.models import Announcement, Device, EmailChoice
from organizations.models import Membership
from ravi_console import former_members, sweeps
from ravi_console.core.crypto import b64decode, b64encode
from tests.factories import EmailChoiceFactory
from tests.people import Http, at_once, text_of

PRIVATE = {"to": ["aubergine@partner.example"], "subject": "aubergine", "body": "aubergine"}


class Phone:
    def __init__(self, service):
        self.key, self.auth = ec.generate_private_key(ec.SECP256R1()), secrets.token_bytes(16)
        self.path, self.status, self.inbox = f"/push/{secrets.token_hex(16)}", 201, Queue()
        self.answering = threading.Event()
        self.answering.set()
        point = self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        self.form = {
            "endpoint": service.url + self.path,
            "p256dh": b64encode(point),
            "auth": b64encode(self.auth),
        }
        service.phones[self.path] = self

    def subscribe(self, person, **changes):
        return person.browser.submit("/notifications/devices", self.form | changes, allow_redirects=False)

    def heard(self):
        self.headers, body = self.inbox.get(timeout=5)
        return json.loads(http_ece.decrypt(body, private_key=self.key, auth_secret=self.auth))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.paths.append(self.path)
        phone = self.server.phones[self.path]
        phone.inbox.put((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        if phone.answering.wait(5):
            self.send_response(phone.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(console, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.phones, server.paths = f"http://127.0.0.1:{server.server_port}", {}, []
        server.handle_error = lambda *_: None  # Answering a caller who has given up.
        settings.TEST_PUSH_ORIGINS = [server.url]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        for phone in server.phones.values():
            phone.answering.set()
        assert delivery_threads.wait_until_idle(5)
        server.shutdown()


def phone_of(person, service):
    phone = Phone(service)
    assert phone.subscribe(person).status_code == 302
    return phone


def sweep():
    sweeps.run(group="notifications")
    assert delivery_threads.wait_until_idle(5)


def press(person, action):
    device = Device.objects.get(membership=person.membership)
    return text_of(person.browser.submit(f"/notifications/devices/{device.pk}", {"action": action}))


def test_the_holder_alone_hears_once_and_nothing_of_the_mail(console, mia, service):
    phone, colleague = phone_of(mia, service), phone_of(console.member("ben@acme.example"), service)
    asked = mia.agent().send(**PRIVATE)
    assert not service.paths

    def scheduler():
        dispatch.announce_new()
        connections.close_all()

    at_once(4, scheduler)
    sweep()
    news = phone.heard()
    assert service.paths == [phone.path] and colleague.inbox.empty()
    assert console.url + news["path"] == asked.details["approvalUrl"]
    assert news["title"] == "An approval is waiting" and "aubergine" not in f"{news}{phone.headers}"
    assert 800 < int(phone.headers["TTL"]) <= 900
    token, key = re.fullmatch(r"vapid t=(.+),k=(.+)", phone.headers["Authorization"]).groups()
    assert Vapid.verify(phone.headers["Authorization"])
    assert json.loads(b64decode(token.split(".")[1]))["aud"] == service.url
    assert f'data-key="{key}"' in mia.browser.get("/notifications").text
    assert phone.path not in str(list(Device.objects.values_list()))

    mia.decide(mia.agent().send(subject="Decided before the sweep"), "deny")
    Announcement.objects.update(created_at=timezone.now() - timedelta(days=1))
    dispatch.forget_expired()
    sweep()
    assert phone.inbox.empty()
    mia.agent().send(subject="Two")
    mia.agent().send(subject="Three")
    sweep()
    assert (
        phone.heard().items() >= {"title": "3 approvals are waiting", "path": "/", "tag": news["tag"]}.items()
    )
    assert phone.inbox.empty()


def test_a_slow_device_holds_up_no_other(mia, service):
    slow, quick = phone_of(mia, service), phone_of(mia, service)
    slow.answering.clear()
    for subject in ("One", "Two", "Three"):
        mia.agent().send(subject=subject)
        sweeps.run(group="notifications")
        assert quick.heard()
    assert slow.heard() and slow.inbox.empty()
    slow.answering.set()
    assert slow.heard()["title"] == "3 approvals are waiting"


def test_a_test_push_says_how_it_went(console, service, monkeypatch):
    ben = console.member("ben@acme.example")
    phone = phone_of(ben, service)
    phone.status = 307
    assert "Last push failed Its push service refused it (HTTP 307)" in press(ben, "test")
    assert service.paths == [phone.path] and phone.heard()["path"] == "/notifications"
    phone.answering.clear()
    with monkeypatch.context() as patch:
        patch.setattr(push, "TIMEOUT_SECONDS", 0.05)
        assert "did not answer" in press(ben, "test")
    phone.answering.set()
    phone.status = 201
    page = press(ben, "test")
    assert "on its way" in page and "Last push failed" not in page
    with monkeypatch.context() as patch:
        patch.setattr(views, "TESTS_PER_MINUTE", 0)
        assert "Too many tries" in press(ben, "test")
    phone.status = 410
    assert "so it was removed" in press(ben, "test") and not Device.objects.exists()


def test_only_the_push_services_are_endpoints():
    for host in ("fcm.googleapis.com", "web.push.apple.com", "updates.push.services.mozilla.com"):
        assert devices.service_of(f"https://{host}/a:b_c-d") == f"https://{host}"
    assert devices.service_of("https://wns2-par02p.notify.windows.com/w/?token=a%2bb%3d")
    for endpoint in (
        "http://fcm.googleapis.com/a",
        "https://fcm.googleapis.com:8443/a",
        "https://fcm.googleapis.com.other.example/a",
        "https://fcm.googleapis.com@other.example/a",
        "https://other.example\\@fcm.googleapis.com/a",
        "https://other.example/.push.apple.com/a",
        "https://fcm.googleapis.com/a\n",
        "https://fcm.googleapis.com/" + "a" * 3000,
        "",
    ):
        assert not devices.service_of(endpoint), endpoint


def test_subscriptions_are_checked_capped_and_ended(console, service, settings, monkeypatch):
    ben, ada, phone = console.member("ben@acme.example"), console.member("ada@acme.example"), Phone(service)
    for broken in ({"auth": "short"}, {"auth": "é"}, {"p256dh": ""}, {"p256dh": b64encode(b"\4" * 65)}):
        assert phone.subscribe(ben, **broken).status_code == 400
    del settings.TEST_PUSH_ORIGINS
    assert phone.subscribe(ben).status_code == 400
    settings.TEST_PUSH_ORIGINS = [service.url]

    monkeypatch.setattr(devices, "MOST_DEVICES", 1)
    assert [p.subscribe(ben).status_code for p in (phone, phone, Phone(service))] == [302, 302, 409]
    phone.subscribe(ada)
    assert Device.objects.get().membership == ada.membership
    assert "no more notifications" in press(ada, "remove") and not Device.objects.exists()

    phone.subscribe(ada)
    devices.remove_all(ada.membership.user, reason="The password was reset")
    phone_of(ben, service)
    EmailChoiceFactory(membership=ben.membership)
    Membership.objects.filter(pk=ben.membership.pk).update(ended_at=timezone.now(), needs_clearing=True)
    former_members.clear()
    assert not Device.objects.exists() and not EmailChoice.objects.exists() and not service.paths


def test_email_is_a_choice_and_a_burst_sends_one(mia, settings, mailoutbox):
    assert mia.browser.submit("/notifications/email", {"email": "on"}).status_code == 409
    settings.SENDS_EMAIL = True
    asked = mia.agent().send(**PRIVATE)
    sweep()
    assert not mailoutbox
    mia.browser.submit("/notifications/email", {"email": "on"})
    sweep()
    mia.agent().send(subject="Right after")
    sweep()
    [mail] = mailoutbox
    assert mail.to == [mia.email] and asked.details["approvalUrl"] in mail.body
    assert "aubergine" not in mail.message().as_string()

    Announcement.objects.update(created_at=timezone.now() - timedelta(minutes=2))
    mia.agent().send(subject="Later")
    sweep()
    assert mailoutbox[1].subject == "3 approvals are waiting on Ravi Console"
    mia.browser.submit("/notifications/email", {"email": "off"})
    assert not EmailChoice.objects.exists()


def test_the_page_says_when_a_phone_cannot_use_the_address_and_can_be_installed(console, settings):
    browser = console.member("ben@acme.example").browser
    for url, warning in {
        "http://localhost:8000": ["open this Console"],
        "https://[::1]:8000": ["open this Console"],
        "http://ravi.example": ["get notifications from this Console"],
        "https://ravi.example": [],
    }.items():
        settings.CONSOLE_URL = url
        page = browser.get("/notifications").text
        assert re.findall("A phone cannot ([^:]+)", page) == warning and f"QR code of {url}/" in page

    stranger = Http(console.url)
    assert stranger.get("/service-worker.js").headers["Content-Type"] == "text/javascript"
    manifest = stranger.get("/static/manifest.json")
    assert manifest.headers["Content-Type"].startswith("application/json")
    for icon in manifest.json()["icons"]:
        width, height = struct.unpack(">II", stranger.get(f"/static/{icon['src']}").content[16:24])
        assert icon["sizes"] == f"{width}x{height}"
