import re

import pytest
from allauth.socialaccount.models import SocialAccount, SocialToken
from django.contrib.sessions.models import Session

from organizations import join_rules, roles
from organizations.models import Membership, User
from organizations.sign_in import providers
from tests.clock import later
from tests.people import Browser, text_of
from tests.sign_in.provider import CLIENT_ID, SECRET
from tests.sign_in.steps import TWICE, add_app, audited, code_from, enter_code, is_signed_in, unverify
from tests.tabs import Tab

NOOR, ADD = "noor@acme.example", {"process": "connect"}


def open_domain(admin, provider_id=None):
    join_rules.open_domain(
        admin.membership, provider_id=provider_id or providers.choices()[-1][0], role="viewer"
    )


def test_a_verified_address_joins_by_its_domain(provider, ben, visitor):
    assert "No organization here lets" in text_of(provider.visit(visitor, NOOR))
    open_domain(ben)
    for unverified in (False, "false", None):
        assert "did not confirm" in text_of(provider.visit(visitor, NOOR, email_verified=unverified))
    assert User.objects.count() == 1
    assert provider.visit(visitor, NOOR, form={"next": "/activity"}).url.endswith("/activity")
    assert "Viewer in Acme" in visitor.read("/connectors")
    assert f"{NOOR} Verified" in visitor.read("/accounts/security")


def test_an_invitation_admits_only_its_own_address(provider, ben, visitor):
    page = ben.browser.submit("/members/invite", {"addresses": NOOR, "role": "viewer"})
    path = re.search(
        r"/accounts/invitation/[\w-]+", page.text + ben.browser.submit("/members/invitations").text
    )[0]
    assert provider.visit(visitor, NOOR).status_code == 403
    assert "Continue with Acme ID" in visitor.read(path)
    assert "for another address" in text_of(provider.visit(visitor, "eve@acme.example"))
    assert provider.visit(visitor, NOOR, form={"next": path}).url.endswith(path)
    assert "You have joined Acme" in text_of(visitor.submit(path))


def test_claiming_an_address_gives_no_account_until_its_holder_adds_the_identity(provider, ben, visitor):
    open_domain(ben)
    for form in (None, ADD):
        assert "open Security, and add it there" in text_of(provider.visit(visitor, ben.email, form=form))
    assert not is_signed_in(visitor) and not SocialAccount.objects.exists()
    assert "You can now sign in with Acme ID" in text_of(provider.visit(ben.browser, ben.email, form=ADD))
    assert provider.visit(visitor, ben.email, sub="someone else").status_code == 409
    provider.visit(visitor, "renamed@acme.example", sub=f"id-of-{ben.email}")
    assert ben.email in visitor.read("/accounts/security")
    assert audited() == ["Added signing in with Acme ID"]


def test_another_issuer_inherits_no_accounts_or_domain_rules(provider, ben, visitor, settings):
    open_domain(ben)
    provider.visit(ben.browser, ben.email, form=ADD)
    settings.OIDC_ISSUER = provider.issuer = f"{provider.url}/other"
    assert provider.visit(visitor, ben.email).status_code == 409
    assert provider.visit(visitor, NOOR).status_code == 403
    assert "no longer set up" in ben.browser.read("/accounts/security")


def test_an_unproved_address_does_not_join_through_someone_elses_identity(provider, console, ben):
    open_domain(ben)
    eve = console.member("ceo@acme.example", org="other")
    unverify(eve)
    assert provider.visit(eve.browser, "eve@acme.example", form=ADD).ok
    assert eve.membership.user.memberships.count() == 1
    ana = console.member("ana@acme.example", org="other")
    provider.visit(ana.browser, ana.email, form=ADD)
    assert ana.membership.user.memberships.count() == 2


def test_the_second_factor_is_asked_for_and_no_token_is_kept(provider, ben, visitor):
    provider.visit(ben.browser, ben.email, form=ADD)
    secret, _ = add_app(ben.browser)
    assert "One more step" in provider.visit(visitor, ben.email).text
    kept = str([session.get_decoded() for session in Session.objects.all()])
    kept += str(list(SocialAccount.objects.values()))
    assert not any(token in kept for token in provider.issued) and not SocialToken.objects.exists()
    assert not is_signed_in(Browser(visitor.base))
    assert "Connectors" in enter_code(visitor, code_from(secret)).text and is_signed_in(visitor)


@pytest.mark.parametrize("wrong", [{"iss": "https://x.example"}, {"aud": "another"}, {"exp": 1}, {"sub": ""}])
def test_a_token_that_is_not_for_us_signs_nobody_in(provider, ben, visitor, wrong):
    open_domain(ben)
    assert provider.visit(visitor, NOOR, **wrong).status_code == 400
    assert User.objects.count() == 1


def test_cancelling_and_failures_get_a_plain_page(provider, visitor, settings):
    assert visitor.get("/accounts/oidc/login/callback/?code=a&state=b").status_code == 400
    provider.error = "access_denied"
    assert "cancelled" in provider.visit(visitor, NOOR).text
    provider.issuer = "https://x.example"
    assert "Start again" in provider.visit(visitor, NOOR).text


def test_google_joins_a_domain_only_for_an_account_that_it_manages(provider, ben, visitor, settings):
    settings.GOOGLE_URL, provider.issuer = provider.url, "https://accounts.google.com"
    settings.SIGN_IN_GOOGLE_CLIENT_ID, settings.SIGN_IN_GOOGLE_CLIENT_SECRET = CLIENT_ID, SECRET
    open_domain(ben, "google")
    assert "not managed by acme.example" in provider.visit(visitor, NOOR, slug="google").text
    assert "Viewer in Acme" in text_of(provider.visit(visitor, NOOR, slug="google", hd="acme.example"))


def test_someone_with_no_password_confirms_by_signing_in_again(provider, ben, visitor):
    open_domain(ben)
    provider.visit(visitor, NOOR)
    removal = {"identity": SocialAccount.objects.get().pk}
    assert ben.browser.submit("/accounts/identities/remove", removal).status_code == 404
    assert "only way to sign in" in visitor.submit("/accounts/identities/remove", removal).text
    with later(minutes=10):
        assert "Continue with Acme ID" in text_of(visitor.submit("/accounts/password/set/", TWICE))
        assert "Confirm that it is you" in provider.visit(ben.browser, ben.email, form=ADD).text
        provider.visit(visitor, NOOR)
        visitor.submit("/accounts/password/set/", TWICE)
        assert visitor.submit("/accounts/identities/remove", removal).ok
    assert audited() == ["Set a password", "Stopped signing in with Acme ID"]


def test_an_invitation_decides_the_role_even_where_the_domain_may_join(provider, ben, visitor):
    open_domain(ben)
    ben.browser.submit("/members/invite", {"addresses": NOOR, "role": "admin"})
    path = re.search(r"/accounts/invitation/[\w-]+", ben.browser.submit("/members/invitations").text)[0]
    visitor.get(path)
    assert provider.visit(visitor, NOOR, form={"next": path}).ok
    visitor.submit(path)
    assert Membership.objects.get(user__email=NOOR).role == "admin"


@pytest.mark.parametrize("address", [NOOR, "noor@home.example"])
def test_a_removed_member_cannot_come_back_by_moving_their_identity(provider, ben, console, visitor, address):
    open_domain(ben)
    noor, elsewhere = console.member(address), console.member("n@other.example", org="other")
    provider.visit(noor.browser, NOOR, form=ADD)
    noor.browser.submit("/accounts/identities/remove", {"identity": SocialAccount.objects.get().pk})
    roles.remove(ben.membership, noor.membership)
    provider.visit(visitor, NOOR)
    provider.visit(elsewhere.browser, NOOR, form=ADD)
    assert SocialAccount.objects.get().user == elsewhere.membership.user
    assert list(ben.membership.organization.memberships.filter(ended_at=None)) == [ben.membership]


def test_nul_in_a_claim_or_a_form_is_refused(provider, ben, visitor):
    open_domain(ben)
    assert not provider.visit(visitor, NOOR, name="No\0or").ok and User.objects.count() == 1
    refusal = ben.browser.submit("/members/invite", {"addresses": NOOR, "role": "\0"})
    assert refusal.status_code == 400 and "NUL" in refusal.text


def test_an_old_tab_does_not_raise_the_role_that_a_domain_joins_as(provider, ben, visitor):
    old = Tab(ben.browser, "/organization", having="provider")
    choice = {"provider": providers.choices()[-1][0]}
    assert Tab(ben.browser, "/organization", having="provider").save(choice, role="viewer").ok
    refused = old.save(choice, role="developer")
    assert refused.status_code == 409 and "is now “open, as viewer”" in text_of(refused)
    provider.visit(visitor, NOOR)
    assert "Viewer in Acme" in visitor.read("/connectors")
