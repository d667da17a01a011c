import re

from allauth.mfa.models import Authenticator

from organizations.models import Organization
from tests.clock import later
from tests.factories import PASSWORD
from tests.people import Browser, text_of
from tests.sign_in.steps import TWICE, add_app, audited, code_from, enter_code, is_signed_in


def halfway(person):
    browser = Browser(person.console.url)
    assert browser.sign_in(person.email).headers["Location"] == "/accounts/2fa/authenticate/"
    return browser


def removal_page():
    return f"/accounts/2fa/remove/?factor={Authenticator.objects.get(type='totp').pk}"


def test_a_code_or_a_recovery_code_works_once(ben):
    secret, recovery = add_app(ben.browser)
    assert len(recovery) == 10 and recovery[0] not in ben.browser.read("/accounts/2fa/codes/")
    for code in (code_from(secret), recovery[0]):
        first, second = halfway(ben), halfway(ben)
        enter_code(first, code)
        assert "not accepted" in enter_code(second, code).text
        assert is_signed_in(first) and not is_signed_in(second)


def test_secrets_are_encrypted(ben):
    secret, _ = add_app(ben.browser)
    stored = str(list(Authenticator.objects.values_list("data")))
    assert secret not in stored and not re.search("[0-9a-f]{80}", stored)


def test_the_first_factor_signs_other_browsers_out(ben, visitor):
    visitor.sign_in(ben.email)
    add_app(ben.browser)
    assert is_signed_in(ben.browser) and not is_signed_in(visitor)


def test_a_required_factor_comes_first_and_cannot_be_removed(ben):
    browser = ben.browser
    Organization.objects.update(require_second_factor=True)
    assert "Acme requires one" in text_of(browser.submit("/cli/authorize", {"decision": "approve"}))
    assert browser.get("/connectors/waiting", headers={"HX-Request": "true"}).headers["HX-Refresh"]
    for path in ("/oauth/authorize", "/activity"):
        assert browser.get(path).url.endswith("/accounts/2fa/required/")
    assert browser.get("/organization/leave").url.endswith("/leave") and is_signed_in(browser)
    add_app(browser)
    assert browser.get("/activity").url.endswith("/activity")
    assert browser.submit(removal_page()).status_code == 409
    Organization.objects.update(require_second_factor=False)
    assert browser.submit(removal_page()).ok and not Authenticator.objects.exists()


def test_changes_need_a_recent_sign_in_and_are_audited(console, ben):
    add_app(ben.browser)
    assert console.member("eve@acme.example").browser.submit(removal_page()).status_code == 404
    with later(minutes=10):
        for path in (removal_page(), "/accounts/2fa/codes/new/", "/accounts/2fa/passkey/"):
            assert "Confirm that it is you" in ben.browser.submit(path).text
        ben.browser.submit("/accounts/reauthenticate/", {"password": PASSWORD})
        ben.browser.submit("/accounts/2fa/codes/new/")
        ben.browser.submit(removal_page())
        ben.browser.submit("/accounts/password/change/", {"oldpassword": PASSWORD, **TWICE})
    assert audited() == [
        "Added an authenticator app",
        "Made new recovery codes",
        "Removed an authenticator app",
        "Changed their password",
    ]


def test_guessing_codes_is_limited_across_browsers(ben):
    secret, _ = add_app(ben.browser)
    for _ in range(5):
        assert "not accepted" in enter_code(halfway(ben), "wrong").text
    assert "Too many" in enter_code(halfway(ben), code_from(secret)).text
