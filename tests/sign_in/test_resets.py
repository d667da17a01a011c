import io
import socket

import pytest
from allauth.socialaccount.models import SocialAccount
from django.core.management import call_command

from organizations.members import has_verified_address
from ravi_console.core.errors import PayloadInvalid
from tests.clock import later
from tests.machines.fleet import code_of, install, make_code
from tests.people import Machine, text_of
from tests.sign_in.steps import (
    NEW_PASSWORD,
    add_app,
    ask_for_reset,
    audited,
    is_signed_in,
    link_in,
    reset_with,
    unverify,
)


def test_a_reset_works_once_and_ends_browsers_and_machines(console, ben, outbox, visitor, settings):
    assert ben.machine.get("/api/cli/me").ok
    settings.CONSOLE_URL = "https://ravi.example.com"
    assert "Check your email" in ask_for_reset(console, ben.email.upper()).text
    assert link_in(outbox[0]).startswith("https://ravi.example.com/accounts/")
    path = link_in(outbox[0]).removeprefix(settings.CONSOLE_URL)
    settings.CONSOLE_URL = console.url
    with later(minutes=61):
        assert visitor.get(path).status_code == 404
    assert visitor.get(path[:-2] + "/").status_code == 404
    assert reset_with(console, path).url.endswith("/accounts/login/")
    assert reset_with(console, path).status_code == 404
    assert not is_signed_in(ben.browser) and ben.machine.get("/api/cli/me").status_code == 401
    assert not visitor.sign_in(ben.email).is_redirect and visitor.sign_in(ben.email, NEW_PASSWORD).is_redirect
    assert audited() == ["Password reset"]


def test_a_reset_ends_the_logins_that_the_old_password_had_prepared(console, outbox):
    ada, cy = (console.member(f"{name}@acme.example", role="admin") for name in ("ada", "cy"))
    hers, anothers, waiting = make_code(ada, cy), make_code(cy, cy), Machine(console.url)
    waiting.start_login()
    ada.browser.submit("/cli/authorize", {"user_code": waiting.codes["user_code"], "decision": "approve"})
    ask_for_reset(console, ada.email)
    reset_with(console, link_in(outbox[0]))
    assert code_of(waiting.exchange()) == "AUTH_EXPIRED"
    assert [code_of(install(console, code).reply) for code in (hers, anothers)] == [
        "INSTALL_CODE_INVALID",
        "ok",
    ]


def test_a_reset_never_skips_the_second_factor(console, ben, outbox, visitor):
    add_app(ben.browser)
    unverify(ben)
    ask_for_reset(console, ben.email)
    assert reset_with(console, link_in(outbox[0])).url.endswith("/accounts/login/")
    assert visitor.sign_in(ben.email, NEW_PASSWORD).headers["Location"] == "/accounts/2fa/authenticate/"
    assert not is_signed_in(visitor)
    # The factor may be a stranger's, who must not gain a verified address from this.
    assert not has_verified_address(ben.membership.user)


@pytest.mark.parametrize("verified", [True, False])
def test_a_reset_drops_the_identities_of_an_unverified_account(console, ben, outbox, provider, verified):
    provider.visit(ben.browser, "eve@x.example", form={"process": "connect"})
    if not verified:
        unverify(ben)
    ask_for_reset(console, ben.email)
    reset_with(console, link_in(outbox[0]))
    assert SocialAccount.objects.exists() == verified and has_verified_address(ben.membership.user)


def test_no_answer_tells_whether_an_address_has_an_account(console, ben, outbox, settings):
    def answers():
        pages = [ask_for_reset(console, email) for email in (ben.email, "nobody@acme.example")]
        return {(page.status_code, text_of(page)) for page in pages}

    assert len(answers()) == 1 and "/reset/key/" not in outbox[1].body
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = not_listening.getsockname()
        [(status, text)] = answers()
    assert status == 503 and "mail server did not take the email" in text


def test_with_no_email_the_page_names_the_command(console, ben, mailoutbox):
    assert "ravi-console reset-password" in ask_for_reset(console, ben.email).text and not mailoutbox


def test_only_the_signed_in_holder_verifies_an_address(console, ben, outbox, visitor):
    unverify(ben)
    ben.browser.submit("/accounts/confirm-email")
    link = link_in(outbox[0])
    assert "/accounts/login/" in visitor.submit(link).url
    assert console.member("eve@acme.example").browser.submit(link).status_code == 404
    assert ben.browser.get(link).ok and not has_verified_address(ben.membership.user)
    assert f"{ben.email} Verified" in text_of(ben.browser.submit(link))


def test_the_command_resets_and_can_clear_the_second_factor(ben, visitor, monkeypatch):
    for step in ("load_django", "migrate"):
        monkeypatch.setattr(f"ravi_console.management.startup.{step}", lambda: None)

    def run(*arguments, password=NEW_PASSWORD):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\n"))
        call_command("reset_password", *arguments, stdout=(said := io.StringIO()))
        return said.getvalue()

    add_app(ben.browser)
    machine = ben.machine
    for email, password in ((ben.email, "short"), ("nobody@acme.example", NEW_PASSWORD)):
        with pytest.raises(PayloadInvalid):
            run(email, password=password)
    assert "still need their second factor" in run(ben.email)
    assert not is_signed_in(ben.browser) and machine.get("/api/cli/me").status_code == 401
    run(ben.email, "--clear-second-factor")
    visitor.sign_in(ben.email, NEW_PASSWORD)
    assert is_signed_in(visitor) and audited()[-1] == "Second factors removed"
