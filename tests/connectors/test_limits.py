"""What an organization's admins can limit, and what they can see."""

import re

import pytest

from tests.people import ALWAYS, MAIL


@pytest.fixture
def admin(console):
    return console.member("adam@acme.example", role="admin")


def test_google_off_stops_everything(console, mia, agent, admin, google):
    admin.set_limits(google=False)
    google.requests.clear()
    assert agent.search().code == agent.send().code == "CONNECTOR_DISABLED_BY_ORG"
    started = mia.machine.post("/api/cli/connectors/connect/start", json={"provider": "google"})
    assert started.json()["error"]["code"] == "CONNECTOR_DISABLED_BY_ORG"
    assert mia.browser.get(f"{mia.settings_page}/labels").status_code == 403
    assert not google.requests
    assert console.member("zed@globex.example", org="globex").connected().agent().search().ok


def test_writing_off_blocks_sends_and_drafts_even_approved_ones(mia, agent, admin):
    approval = mia.approve(agent.send())
    admin.set_limits(writing=False)
    assert (
        agent.send(approval=approval).code
        == agent.call("gmail.draft.create", MAIL).code
        == "CONNECTOR_TOOL_BLOCKED"
    )
    assert agent.search().ok


def test_a_setting_above_the_limit_stays_visible_disabled_with_the_reason(mia, agent, admin):
    mia.set_tools(ALWAYS)
    admin.set_limits(ceilings={"gmail.message.send": "needs_approval"})
    assert agent.send().code == "CONNECTOR_APPROVAL_REQUIRED"
    page = mia.browser.get(mia.settings_page).text
    menu = re.search(r'(?s)<select id="gmail.message.send".*?</select>', page)[0]
    assert '"always_allow" disabled' in menu and "The organization requires approval" in page
    assert mia.browser.submit(mia.settings_page, {"gmail.message.send": "always_allow"}).status_code == 409
    admin.set_limits()
    assert agent.send().ok


def test_admins_see_that_a_tool_ran_and_nothing_of_the_mail(mia, admin):
    label = mia.mailbox.add_label("PLANTED-label")
    message = mia.mailbox.add_message(sender="planted@x.example", subject="PLANTED", body="PLANTED")
    mia.set_labels(block=[label])
    mia.set_recipients("planted@x.example")
    agent = mia.agent()
    agent.search("PLANTED")
    agent.search(labelIds=["PLANTED-missing"])
    agent.read(message)
    agent.send(to=["planted@refused.example"])
    mail = {"to": ["planted@x.example"], "subject": "PLANTED", "body": "PLANTED"}
    agent.send(**mail, approval=mia.approve(agent.send(**mail)))
    log = admin.browser.read("/audit")
    for expected in ("Search mail", "Send email", "Approved", "Refused", "Agent desk on desk-1", mia.email):
        assert expected in log
    assert "planted" not in log.lower()
    assert "Search mail" not in admin.browser.read("/activity")
