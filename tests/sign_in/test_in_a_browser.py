"""In Chromium at a phone's width, where a CSP violation fails the test."""

from organizations import join_rules
from organizations.models import Organization
from organizations.sign_in import providers
from tests.clock import later
from tests.journeys.pages import chromium, follow, new_page, passkey_page, press, shows, with_password  # noqa: F401
from tests.sign_in.steps import audited, code_from


def use_passkey(page):
    page.wait_for_load_state()
    press(page, "Use a passkey")


def test_a_passkey_is_a_second_factor_and_signs_in_alone(passkey_page, ben):
    Organization.objects.update(require_second_factor=True)
    page = passkey_page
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


def test_a_provider_and_an_authenticator_app_need_no_javascript(new_page, ben, provider):
    join_rules.open_domain(ben.membership, provider_id=providers.choices()[0][0], role="viewer")
    provider.claims = {"sub": "1", "email": "noor@acme.example", "email_verified": True}
    page = new_page(javascript=False)
    page.goto("/accounts/security")
    press(page, "Continue with Acme ID")
    follow(page, "Add an authenticator app")
    shows(page, "Scan this")
    page.get_by_label("Authenticator code").fill(code_from(page.locator("#secret").inner_text()))
    press(page, "Add")
    shows(page, "Recovery codes")
    assert audited() == ["Added an authenticator app"]
