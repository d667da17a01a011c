import re

import pytest

from connectors.models import Credential
from organizations import join_rules
from organizations.models import Membership
from tests.assistants import Assistant
from tests.factories import JoinRuleFactory
from tests.people import at_once, hidden_field


@pytest.fixture
def bo(console):
    return console.member("bo@acme.example").connected()


def set_role(admin, person, role):
    return admin.browser.submit(f"/members/{person.membership.pk}", {"role": role})


def remove(admin, person):
    return admin.browser.submit(f"/members/{person.membership.pk}/remove")


def revocations(google):
    return sum("revoke" in request.operations for request in google.requests)


def test_every_credential_of_a_removed_member_fails_on_its_next_use(console, mia, bo, google):
    agent, assistant = bo.agent(), Assistant(bo).allowed()
    approved, pending = bo.approve(agent.send()), agent.send(subject="Later")
    form = {
        "digest": hidden_field(bo.browser.get(pending.details["approvalUrl"]), "digest"),
        "decision": "approve",
    }
    link = bo.machine.post("/api/cli/connectors/connect/start", json={"provider": "google"}).json()[
        "connectUrl"
    ]

    assert "is removed" in remove(mia, bo).text
    google.requests.clear()
    assert (
        agent.send(approval=approved).code
        == bo.machine.refresh().json()["error"]["code"]
        == "INSTALLATION_REVOKED"
    )
    assert assistant.search().status == 401 and not assistant.refresh().ok
    for page in ("/connectors", "/members", "/activity", bo.settings_page, link):
        assert bo.browser.get(page).status_code in {403, 404}
    assert bo.browser.submit(pending.details["approvalUrl"], form).status_code == 404
    assert not google.requests

    console.sweep()
    assert revocations(google) == 1 and not Credential.objects.filter(pk=bo.connection_id).exists()
    # Coming back brings none of it back.
    again = console.member(bo.email)
    assert again.connections() == [] and agent.search().code == "INSTALLATION_REVOKED"


def test_removing_asks_first(mia, bo):
    link = re.search(r'href="([^"]+)" aria-label="Remove bo@', mia.browser.get("/members").text)[1]
    asked = mia.browser.read(link)
    assert "Remove Bo from Acme?" in asked and bo.email in asked and "cannot be undone" in asked
    assert bo.agent().search().ok
    assert "is removed" in mia.browser.submit(link).text and not bo.agent().search().ok


def test_removal_leaves_a_persons_other_organization_alone(console, mia, bo, google):
    elsewhere = console.member(bo.email, org="globex")
    elsewhere.connect()
    remove(mia, bo)
    console.sweep()
    assert revocations(google) == 0 and elsewhere.agent().search().ok
    assert "Developer in Globex" in bo.browser.read("/connectors") and "Acme" not in bo.browser.read(
        "/connectors"
    )


def test_every_change_of_a_role_or_limit_is_in_the_audit_log(mia, bo):
    set_role(mia, bo, "admin")
    bo.set_limits(writing=False)
    mia.browser.submit(f"/members/{bo.membership.pk}", {"hand_over": ""})
    mia.browser.submit("/organization", {"name": "Acme Ltd"})
    mia.browser.submit("/organization/leave")
    log = bo.browser.read("/audit")
    for line in (
        "From developer to admin",
        "writing off",
        "From admin to owner",
        "From owner to admin",
        "Acme Ltd",
        "Renamed from Acme",
        "Left",
    ):
        assert line in log
    assert "second factor" not in log


def test_a_role_takes_effect_at_once(mia, bo):
    set_role(mia, bo, "admin")
    assert bo.browser.get("/audit").ok
    assert (
        set_role(bo, bo, "owner").status_code
        == set_role(bo, mia, "viewer").status_code
        == remove(bo, mia).status_code
        == 403
    )
    set_role(mia, bo, "viewer")
    assert bo.browser.get("/audit").status_code == 403


def test_the_last_owner_cannot_leave_or_step_down(mia, bo):
    assert (
        mia.browser.submit("/organization/leave").status_code
        == set_role(mia, mia, "admin").status_code
        == 409
    )
    set_role(mia, bo, "owner")
    leaving = [mia.browser, bo.browser]
    statuses = at_once(2, lambda: leaving.pop().submit("/organization/leave").status_code)
    assert sorted(statuses) == [200, 409]
    assert Membership.objects.filter(role="owner", ended_at=None).count() == 1


def test_requiring_a_second_factor_starts_with_your_own(mia):
    refused = mia.browser.submit("/organization", {"name": "Acme", "require_second_factor": "on"})
    assert refused.status_code == 409 and "your own second factor first" in refused.text


def test_a_person_ends_one_of_their_machine_logins(mia):
    laptop = mia.log_in("laptop")
    page = mia.browser.get("/accounts/machines").text
    mia.browser.submit(re.search(r'(?s)<strong>laptop.*?action="([^"]+)"', page)[1])
    assert laptop.get("/api/cli/me").status_code == laptop.refresh().status_code == 401
    assert mia.machine.get("/api/cli/me").ok


def test_a_domain_admits_through_its_provider_only_and_never_the_removed(console, mia):
    JoinRuleFactory(
        organization=mia.membership.organization, domain="acme.example", provider="okta", role="viewer"
    )
    person = console.member("cy@acme.example", org="globex")
    user = person.membership.user
    join_rules.join_by_domain(user, "other", person.email)
    join_rules.join_by_domain(user, "okta", "cy@sub.acme.example")
    assert person.email not in mia.browser.read("/members")
    join_rules.join_by_domain(user, "okta", person.email)
    mia.browser.submit(f"/members/{user.memberships.get(role='viewer').pk}/remove")
    join_rules.join_by_domain(user, "okta", person.email)
    assert person.email not in mia.browser.read("/members")
