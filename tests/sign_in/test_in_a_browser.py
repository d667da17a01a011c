"""In Chromium at a phone's width, where a CSP violation fails the test."""

import pytest

from organizations import joining
from organizations.models import Organization
from organizations.sign_in import providers
from tests.clock import later
from tests.journeys.pages import WIDTH, chromium, follow, press, shows  # noqa: F401
from tests.people import PASSWORD
from tests.sign_in.steps import audited, code_from


@pytest.fixture
def open_page(chromium, console, settings):
    # A passkey belongs to a host name, never to an IP address.
    settings.CONSOLE_URL = console.url.replace("127.0.0.1", "localhost")
    contexts, errors = [], []

    def new(**options):
        viewport = {"width": WIDTH, "height": 740}
        contexts.append(chromium.new_context(base_url=settings.CONSOLE_URL, viewport=viewport, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        return page

    yield new
    for context in contexts:
        context.close()
    assert not errors


def with_password(page, person):
    page.get_by_label("Email").fill(person.email)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")


def use_passkey(page):
    page.wait_for_load_state()
    press(page, "Use a passkey")


def test_a_passkey_is_a_second_factor_and_signs_in_alone(open_page, ben):
    Organization.objects.update(require_second_factor=True)
    page = open_page()
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    abilities = dict.fromkeys(["hasResidentKey", "hasUserVerification", "isUserVerified"], True)
    options = {"protocol": "ctap2", "transport": "internal", **abilities}
    devtools.send("WebAuthn.addVirtualAuthenticator", {"options": options})
    page.goto("/activity")
    with_password(page, ben)
    follow(page, "Add a passkey")
    shows(page, "Also sign in with it alone")
    press(page, "Add")
    shows(page, "Recovery codes")
    follow(page, "Continue")
    page.wait_for_url("/activity")

    for password_first in (True, False):
        page.context.clear_cookies()
        page.goto("/accounts/security")
        if password_first:
            with_password(page, ben)
            shows(page, "One more step")
        use_passkey(page)
        shows(page, "Passkey 1")

    with later(minutes=10):
        follow(page, "Make new codes")
        follow(page, "Use a passkey")
        page.wait_for_url("**/passkey/**")
        use_passkey(page)
        shows(page, "will stop working")
    assert audited() == ["Added a passkey"]


def test_a_provider_and_an_authenticator_app_need_no_javascript(open_page, ben, provider):
    joining.open_domain(ben.membership, provider_id=providers.choices()[0][0], role="viewer")
    provider.claims = {"sub": "1", "email": "noor@acme.example", "email_verified": True}
    page = open_page(java_script_enabled=False)
    page.goto("/accounts/security")
    press(page, "Continue with Acme ID")
    follow(page, "Add an authenticator app")
    shows(page, "Scan this")
    page.get_by_label("Authenticator code").fill(code_from(page.locator("#secret").inner_text()))
    press(page, "Add")
    shows(page, "Recovery codes")
    assert audited() == ["Added an authenticator app"]
