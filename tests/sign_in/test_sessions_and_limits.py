import re

from allauth.account.signals import user_logged_in

from tests.factories import PASSWORD
from tests.people import Browser
from tests.sign_in.steps import ask_for_reset, is_signed_in


def test_a_person_ends_their_own_browser_sessions_only(console, ben, visitor):
    visitor.sign_in(ben.email)
    [session] = re.findall(r'name="session" value="(\d+)"', ben.browser.get("/accounts/security").text)
    eve = console.member("eve@acme.example")
    assert eve.browser.submit("/accounts/sessions/end", {"session": session}).status_code == 404
    assert is_signed_in(visitor)
    ben.browser.submit("/accounts/sessions/end", {"session": session})
    assert is_signed_in(ben.browser) and not is_signed_in(visitor)


def try_password(browser, email, password, forwarded_for):
    form, headers = {"login": email, "password": password}, {"X-Forwarded-For": forwarded_for}
    return browser.submit("/accounts/login/", form, headers=headers, allow_redirects=False)


def test_guesses_at_one_account_are_limited_from_any_address(ben, visitor):
    for number in range(5):
        assert "not correct" in try_password(visitor, ben.email, "wrong", f"192.0.2.{number}").text
    assert "Too many" in try_password(visitor, ben.email, PASSWORD, "192.0.2.99").text


def test_a_forged_forwarded_for_does_not_dodge_the_limit(ben, visitor, settings):
    settings.ACCOUNT_RATE_LIMITS = settings.ACCOUNT_RATE_LIMITS | {"login": "3/m/ip"}
    # The proxy, which is this test, appends the address that it saw.
    tries = [try_password(visitor, f"u{n}@x.example", "wrong", f"192.0.2.{n}, 203.0.113.7") for n in range(4)]
    assert [reply.status_code for reply in tries] == [200, 200, 200, 429]
    assert "console.css" in tries[-1].text
    assert try_password(visitor, ben.email, PASSWORD, "203.0.113.8").status_code == 302


def test_sixty_colleagues_behind_one_address_sign_in_with_a_typo_each(console):
    for number in range(60):
        person, browser = console.member(f"p{number}@acme.example"), Browser(console.url)
        browser.cookies["csrftoken"] = "c" * 32
        assert "not correct" in try_password(browser, person.email, "typo", "203.0.113.7").text
        form = {"login": person.email, "password": PASSWORD, "csrfmiddlewaretoken": "c" * 32}
        headers = {"X-Forwarded-For": "203.0.113.7"}
        assert browser.post("/accounts/login/", form, headers=headers, allow_redirects=False).is_redirect


def test_reset_mails_to_one_address_are_limited(console, ben, outbox):
    assert [ask_for_reset(console, ben.email).status_code for _ in range(4)] == [200, 200, 200, 429]
    assert len(outbox) == 3


def test_a_next_page_that_is_no_address_is_ignored(ben, visitor):
    assert visitor.get("/accounts/login/", params={"next": "http://["}).ok
    form = {"login": ben.email, "password": PASSWORD, "next": "//[a"}
    assert visitor.submit("/accounts/login/", form).ok and is_signed_in(visitor)


def test_a_browser_is_listed_even_if_a_view_signs_it_in_without_allauth(ben, visitor, monkeypatch):
    assert is_signed_in(ben.browser)
    monkeypatch.setattr(user_logged_in, "send", lambda **details: [])
    visitor.sign_in(ben.email)
    assert is_signed_in(visitor)
    ben.browser.submit("/accounts/sessions/end", {"session": "others"})
    assert is_signed_in(ben.browser) and not is_signed_in(visitor)
