"""Using a page in Chromium, at a phone's width unless a test asks for another."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.factories import PASSWORD

PHONE, DESKTOP, HEIGHT = 360, 1280, 740
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, which Django would take for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium, console, settings):
    """A browser of its own. A CSP violation or any other console error fails the test."""
    contexts, errors = [], []

    def open_page(*, javascript=True, width=PHONE):
        viewport = {"width": width, "height": HEIGHT}
        context = chromium.new_context(
            base_url=settings.CONSOLE_URL, viewport=viewport, java_script_enabled=javascript
        )
        contexts.append(context)
        page = context.new_page()
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.errors = errors
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def passkey_page(new_page, console, settings):
    """A browser with an authenticator that makes passkeys and confirms whatever it is asked."""
    # A passkey belongs to a host name, never to an IP address.
    settings.CONSOLE_URL = console.url.replace("127.0.0.1", "localhost")
    page = new_page()
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    abilities = dict.fromkeys(["hasResidentKey", "hasUserVerification", "isUserVerified"], True)
    options = {"protocol": "ctap2", "transport": "internal", **abilities}
    devtools.send("WebAuthn.addVirtualAuthenticator", {"options": options})
    return page


@pytest.fixture
def sign_in(new_page):
    def open_page(person, *, at="/connectors", heading="Connectors", **browser):
        page = new_page(**browser)
        page.goto(at)
        with_password(page, person)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        return page

    return open_page


def with_password(page, person):
    page.get_by_label("Email").fill(person.email)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def shows(page, text):
    expect(page.locator("main")).to_contain_text(text)
    page.wait_for_load_state()
    assert fits(page)
