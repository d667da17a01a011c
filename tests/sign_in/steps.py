"""What the sign-in tests do again and again."""

import re
import time

from allauth.account.models import EmailAddress
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value

from organizations.models import AuditEvent, Event
from tests.people import Browser

NEW_PASSWORD = "another long phrase"
TWICE = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}


def code_from(secret):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30))


def add_app(browser):
    """The app's secret, and the recovery codes."""
    secret = re.search(r'id="secret">(\w+)', browser.get("/accounts/2fa/app/").text)[1]
    page = browser.submit("/accounts/2fa/app/", {"code": code_from(secret)})
    return secret, re.findall(r"<code>(\d{8})</code>", page.text)


def enter_code(browser, code):
    return browser.submit("/accounts/2fa/authenticate/", {"code": code})


def is_signed_in(browser):
    return browser.get("/accounts/security", allow_redirects=False).status_code == 200


def ask_for_reset(console, email, **options):
    return Browser(console.url).submit("/accounts/password/reset/", {"email": email}, **options)


def link_in(mail):
    return re.search(r"http\S+", mail.body)[0]


def reset_with(console, link):
    browser = Browser(console.url)
    return browser.submit(browser.get(link).url, TWICE)


def unverify(person):
    EmailAddress.objects.filter(email=person.email).update(verified=False)


def audited():
    return [row.reason for row in AuditEvent.objects.filter(event=Event.SIGN_IN_CHANGED).order_by("id")]
