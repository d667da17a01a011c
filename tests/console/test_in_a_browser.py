"""Approving, seeing and stopping, in Chromium on a phone and on a desktop.

Each step is checked with axe in the light and in the dark. A CSP violation fails the test.
"""

import csv
import json
from functools import partial

import pytest
from playwright.sync_api import expect

from demo.google import Fault
from tests.console import looks
from tests.console.test_notifications import Phone, service, sweep  # noqa: F401
from tests.journeys.pages import chromium, follow, new_page, press, shows, sign_in  # noqa: F401
from tests.people import MAIL

pytestmark = pytest.mark.pages
# Chromium would subscribe at its maker's push service. This subscribes at ours, on loopback.
PUSH_MANAGER = """(({endpoint, ...keys}) => {
    const bytes = (key) => Uint8Array.from(atob(key.replaceAll("-", "+").replaceAll("_", "/")), c => c.charCodeAt());
    const subscription = () => localStorage.server && {
        endpoint,
        options: {applicationServerKey: bytes(localStorage.server)},
        toJSON: () => ({endpoint, keys}),
    };
    PushManager.prototype.getSubscription = async () => subscription();
    PushManager.prototype.subscribe = async ({applicationServerKey}) => {
        localStorage.server = applicationServerKey;
        return subscription();
    };
})"""


@pytest.fixture(params=looks.WIDTHS)
def page(request, sign_in, mia):
    """Mia's home page."""
    return sign_in(mia, at="/", heading="Home", width=looks.WIDTHS[request.param])


def sees(page, text):
    shows(page, text)
    faults = looks.faults_of(page, f"step {text}")
    assert not faults, "\n".join(faults)


def lacks(page, text):
    expect(page.locator("main")).not_to_contain_text(text)


def exported(page, kind):
    with page.expect_download() as started:
        press(page, f"Export {kind}")
    lines = started.value.path().read_text("utf-8-sig").splitlines()
    return list(csv.DictReader(lines) if kind == "CSV" else map(json.loads, lines))


def test_the_open_page_shows_a_request_arrive_and_then_be_sent(page, mia):
    sees(page, "Nothing is waiting.")
    agent = mia.agent()
    question = mia.mailbox.add_message(subject="Figures", body="Could you send them today?")
    assert agent.read(question).ok
    body = "They are at https://acme.example.files.test/q3\u200b"
    reply = partial(agent.call, "gmail.message.reply", {"id": question.id, "body": body})
    asked = reply()
    sees(page, "min left")

    follow(page, "Review")
    sees(page, "Could you send them today?")
    shows(page, "Check the spelling.")
    press(page, "Approve")
    sees(page, "Take it back")
    assert not mia.mailbox.sent
    assert reply(approval=asked.approval_id).ok
    sees(page, "It was sent")
    assert len(mia.mailbox.sent) == 1


def test_the_open_page_shows_a_send_fail_or_go_unconfirmed(page, mia, google):
    agent = mia.agent()
    for subject, fault, outcome in (
        ("Lunch", Fault(status=400), "It was not sent"),
        ("Dinner", Fault(drop="after"), "Google did not confirm"),
    ):
        page.goto(agent.send(subject=subject).details["approvalUrl"])
        press(page, "Approve")
        shows(page, "Take it back")
        google.fail("messages.send", fault)
        assert not agent.send(subject=subject).ok
        sees(page, outcome)


def test_denying_with_a_note(page, mia):
    agent, note = mia.agent(), "Shorter, and leave out the <figures>"
    page.goto(agent.send().details["approvalUrl"])
    page.get_by_text("Deny with a note").click()
    page.get_by_label("What should change?").fill(note)
    sees(page, "The agent receives this")
    press(page, "Send the note and deny")
    sees(page, "Denied. Nothing was done.")
    shows(page, note)
    denied = agent.send()
    assert denied.code == "CONNECTOR_APPROVAL_DENIED" and note in denied.message
    assert not mia.mailbox.sent


def test_approving_drafts_together(page, mia):
    mia.set_tools({"gmail.draft.create": "needs_approval"})
    agent = mia.agent()

    def save_drafts():
        return [agent.call("gmail.draft.create", MAIL | {"body": f"Version {n}"}).ok for n in (1, 2, 3)]

    assert save_drafts() == [False] * 3
    follow(page, "Review 3 drafts together")
    sees(page, "Version 3")
    page.locator("section", has_text="Version 2").get_by_role("checkbox").uncheck()
    press(page, "Approve")
    sees(page, "Approved 2 drafts.")
    assert save_drafts() == [True, False, True] and len(mia.mailbox.drafts) == 2


def test_pausing_and_resuming(page, mia, console):
    agents = mia.agent(), console.member("ben@acme.example").connected().agent()
    for whose, notice, running in (
        ("my accounts", "Your accounts are paused.", [False, True]),
        ("everyone", "Acme is paused.", [False, False]),
    ):
        press(page, f"Pause {whose}")
        sees(page, notice)
        assert [agent.search().ok for agent in agents] == running
        press(page, f"Resume {whose}")
        shows(page, f"Pause {whose}")
        lacks(page, notice)
        assert all(agent.search().ok for agent in agents)


def test_why_answers_as_the_choices_change(page, mia):
    mia.set_tools({"gmail.message.read": "blocked"}, page=mia.agent().settings_page)
    for link in ("Connectors", "Tools and rules", "Why?"):
        follow(page, link)
    sees(page, "It would ask for approval first.")
    page.get_by_label("Tool").select_option("gmail.message.read")
    shows(page, "It would run without asking.")
    page.get_by_label("Agent").select_option(index=1)
    sees(page, "It would be refused.")
    shows(page, "Decided by: The account's tools for this agent")


def test_filtering_and_exporting_activity(page, mia):
    mia.set_tools({"gmail.message.send": "blocked"})
    assert mia.agent("reader").search().ok and not mia.agent("writer").send().ok
    follow(page, "Activity")
    page.get_by_text("Show as a table").click()
    sees(page, "2 uses in the 14 days")

    page.get_by_label("Kind").select_option(label="Uses that were refused")
    page.get_by_label("From").fill("soon")
    press(page, "Filter")
    sees(page, "Correct the filter above")
    page.get_by_label("From").fill("3 days ago")
    press(page, "Filter")
    sees(page, "Uses that were refused from")
    lacks(page, "reader")
    for kind in ("CSV", "JSON Lines"):
        [row] = exported(page, kind)
        assert (row["event"], row["tool"]) == ("tool.refused", "gmail.message.send")
    follow(page, "Clear filters")
    shows(page, "reader")


def test_filtering_and_exporting_the_audit_log(page, mia, console):
    ben = console.member("ben@acme.example").connected()
    assert ben.agent("bens").search("aubergine").ok and mia.agent("mias").search().ok
    follow(page, "Audit log")
    shows(page, "mias")
    page.get_by_label("Member").select_option(label=ben.email)
    page.get_by_label("Kind").select_option(label="Every use of an account")
    press(page, "Filter")
    sees(page, f"Every use of an account for {ben.email}")
    shows(page, "bens")
    lacks(page, "mias")
    for kind in ("CSV", "JSON Lines"):
        [row] = exported(page, kind)
        assert (row["member"], row["tool"]) == (ben.email, "gmail.message.list")
        assert "aubergine" not in str(row)


def test_turning_notifications_on_and_off(page, mia, service, settings, mailoutbox):
    settings.SENDS_EMAIL, phone = True, Phone(service)
    page.context.grant_permissions(["notifications"])
    page.add_init_script(f"{PUSH_MANAGER}({json.dumps(phone.form)})")
    follow(page, "Hear of these on your phone")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    press(page, "Turn on for this device")
    shows(page, "Notifications are on for this device.")
    page.get_by_role("button", name="Send a test").click()
    shows(page, "A test is on its way")
    assert phone.heard()["path"] == "/notifications"
    press(page, "Turn on email")
    expect(page.get_by_role("button", name="Turn off for this device")).to_be_visible()
    sees(page, "Email is on.")

    asked = mia.agent().send()
    sweep()
    assert asked.approval_id in phone.heard()["path"] and asked.approval_id in mailoutbox[-1].body
    press(page, "Turn off for this device")
    expect(page.get_by_role("button", name="Turn on for this device")).to_be_visible()
    sees(page, "gets no more notifications.")
