"""The pages in Chromium, at a phone's width. A CSP violation or any other console error fails the test."""

import pytest
from playwright.sync_api import expect

from tests.journeys.pages import follow, press, shows


@pytest.mark.parametrize("javascript", [True, False], ids=["htmx", "no JavaScript"])
def test_connect_then_approve_on_a_phone(sign_in, console, google, javascript):
    mia = console.member("mia@acme.example")
    mailbox, page = google.add_account(mia.email), sign_in(mia, javascript=javascript)
    press(page, "Connect")
    press(page, "Allow")
    shows(page, "mia@acme.example is connected.")
    shows(page, "Nothing is waiting.")

    agent, hidden_copy = mia.agent(), f"{'long' * 15}@partner.example"
    mail = {"bcc": [hidden_copy], "body": f"<script>alert(1)</script> {'x' * 200}"}
    asked = agent.send(**mail)
    if not javascript:
        page.reload()
    follow(page, "Review")
    shows(page, hidden_copy)
    shows(page, mail["body"])
    deny, approve = (page.get_by_role("button", name=name).bounding_box() for name in ("Deny", "Approve"))
    assert (deny["width"], deny["height"]) == (approve["width"], approve["height"])
    assert min(deny["width"], deny["height"]) >= 44
    assert approve["x"] - (deny["x"] + deny["width"]) >= 16
    expect(page.locator(":focus")).to_have_count(0)

    press(page, "Approve")
    shows(page, "Approved.")
    assert not mailbox.sent
    assert agent.send(approval=asked.approval_id, **mail).ok
    if not javascript:
        page.reload()
    shows(page, "It was sent")
    assert len(mailbox.sent) == 1


def test_presets_labels_recipients_and_limits(sign_in, mia):
    mia.mailbox.add_label("Work")
    mia.mailbox.add_message(subject="Roadmap", labels=["Work/Plans"])
    mia.mailbox.add_message(subject="Payslip", labels=["Work/Pay"])
    agent, page = mia.agent(), sign_in(mia)
    follow(page, "Tools and rules")
    press(page, "Use Draft but never send")
    shows(page, "Tool settings saved.")
    assert agent.send().code == "CONNECTOR_TOOL_BLOCKED"
    press(page, "Use Ask before sending")
    expect(page.get_by_label("Send", exact=True)).to_have_value("needs_approval")

    follow(page, "Choose labels")
    page.get_by_label("Only the labels I allow").check()
    page.get_by_label("Work", exact=True).select_option("allow")
    page.get_by_label("Pay").select_option("block")
    press(page, "Preview")
    shows(page, "Roadmap")
    expect(page.locator("main")).not_to_contain_text("Payslip")
    assert len(agent.subjects()) == 2
    press(page, "Save labels")
    shows(page, "Label rules saved.")
    assert agent.subjects() == ["Roadmap"]

    follow(page, "Choose recipients")
    page.get_by_label("Only these addresses").check()
    page.get_by_role("textbox").fill("Ben <BEN@acme.example>; gmail.com")
    press(page, "Save recipients")
    shows(page, "Not saved yet.")
    press(page, "Save anyway")
    shows(page, "Recipient rules saved.")
    assert agent.send().code == "CONNECTOR_TOOL_BLOCKED"
    assert agent.send(to=["ben@acme.example"]).code == "CONNECTOR_APPROVAL_REQUIRED"

    follow(page, "Limits")
    page.get_by_label("Search mail").select_option(label="Require approval")
    press(page, "Save limits")
    shows(page, "Limits saved.")
    assert agent.search().code == "CONNECTOR_APPROVAL_REQUIRED"
    page.goto(mia.settings_page)
    expect(page.get_by_label("Search mail").locator("[value=always_allow]")).to_be_disabled()
