"""The rest of the real `ravi`, against the real server."""

import re
from datetime import UTC, date, datetime

import pytest

from connectors.google import scopes
from demo.google import Fault
from ravi_cli.console.store import LoginStore, login_from_grant
from tests.clock import later
from tests.people import hidden_field


@pytest.fixture
def ravi(ravi, mia, monkeypatch):
    """Logged in as Mia."""
    monkeypatch.setenv("RAVI_STATE_DIR", str(ravi.folder / ".ravi"))
    store = LoginStore()
    with store.locked():
        store.save(
            login_from_grant(mia.machine.login, {"consoleUrl": mia.console.url, "installationId": "x"})
        )
        store.activate(mia.machine.login["user"]["id"])
    return ravi


def approved(ravi, mia, *arguments):
    command = ravi.start("gmail", *arguments, "--execute", "--wait")
    digest = hidden_field(mia.browser.get(command.link()), "digest")
    mia.browser.submit(command.link(), {"digest": digest, "decision": "approve"})
    return command.finish().out


def test_reading_labels_conversations_and_long_mail(ravi, mia):
    first = mia.mailbox.add_message(subject="Plan", body="word " * 30 + "The end.", labels=["Work/Plans"])
    second = mia.mailbox.add_message(subject="Re: Plan", body="Agreed.", thread_id=first.thread_id)
    assert "Work/Plans" in ravi.ok("gmail", "labels").out
    assert re.search(r"(?s)The end\..*Agreed\.", ravi.ok("gmail", "thread", first.thread_id).out)

    cut = ravi.ok("gmail", "read", first.id, "--max-chars", "100", "--connector", mia.email)
    _, *read_on = cut.err.splitlines()[-1].split()
    assert "The end." not in cut.out and mia.email in read_on
    assert "The end." in ravi.ok(*read_on).out

    page = ravi.ok("gmail", "list", "--max", "1")
    following = ravi.ok("gmail", "list", "--max", "1", *page.err.splitlines()[-1].split())
    assert second.id in page.out and first.id in following.out and not following.err


def test_dates_in_a_search_are_on_this_machines_clock(ravi, mia):
    mia.mailbox.add_message(subject="Late", date=datetime(2026, 3, 1, 20, tzinfo=UTC))
    search = ("gmail", "list", "--q", "after:2026/03/02")
    assert "Late" in ravi.ok(*search, TZ="Asia/Tokyo").out
    assert "Late" not in ravi.ok(*search, TZ="Europe/Lisbon").out


def test_replies_and_drafts(ravi, mia):
    message = mia.mailbox.add_message(subject="Plan", headers={"Reply-To": "desk@x.example"})
    assert "Sent message" in approved(ravi, mia, "reply", message.id, "--body", "Yes.")
    [sent] = mia.mailbox.sent
    assert (sent.parsed["To"], sent.thread_id) == ("desk@x.example", message.thread_id)

    new = ("--to", "Ana Lima <ana@x.example>", "--subject", "Olá", "--body", "Hi.")
    assert "Saved draft" in approved(ravi, mia, "draft", *new)
    assert "Saved draft" in approved(ravi, mia, "draft", "reply", message.id, "--body", "Maybe.")
    assert [draft.parsed["Subject"] for draft in mia.mailbox.drafts] == ["Olá", "Re: Plan"]

    for verb in (["reply"], ["draft", "reply"]):
        to_herself = ravi("gmail", *verb, sent.id, "--body", "No.", "--execute", "--json")
        assert to_herself.refusal == (3, "CONNECTOR_REPLY_REFUSED")


def test_a_draft_found_after_a_lost_reply_is_called_a_draft_even_after_a_pause(ravi, mia, console, google):
    draft = ("gmail", "draft", "--to", "ana@x.example", "--subject", "Hi", "--body", "Hi", "--execute")
    asked = ravi(*draft, "--json").json["error"]
    digest = hidden_field(mia.browser.get(asked["approvalLink"]), "digest")
    mia.browser.submit(asked["approvalLink"], {"digest": digest, "decision": "approve"})
    google.fail("drafts.create", Fault(drop="after"))
    assert "Check Drafts" in ravi(*draft, "--idempotency-key", "k1").err
    with later(seconds=5):
        console.sweep()
    mia.browser.submit("/pause")
    [saved] = mia.mailbox.drafts
    for repeat in ((*draft, "--idempotency-key", "k1"), ("approvals", "run", asked["approvalId"])):
        assert ravi.ok(*repeat).out == f"Saved draft as message {saved.id} in thread {saved.thread_id}.\n"


def test_connect_revoke_and_results_say_which_account_agents_use(ravi, mia, google):
    google.add_account("mia@home.example")
    command = ravi.start("connectors", "connect", "google")
    consent_page = mia.browser.submit(command.link(), allow_redirects=False).headers["Location"]
    mia.browser.get(google.consent(consent_page, "mia@home.example"))
    how = f"To choose, use Make default at {mia.console.url}/connectors"
    assert f"Agents use mia@home.example, your newest account. {how}" in command.finish().out
    assert ravi.ok("gmail", "labels").out.startswith("Account: mia@home.example\n")
    assert ravi.ok("calendar", "events", "--connector", mia.email, "--json").json["account"] == mia.email
    assert f"Agents use {mia.email}" in ravi.ok("connectors", "revoke", "mia@home.example", "--execute").out
    assert "Account:" not in ravi.ok("gmail", "labels").out


def test_calendar(ravi, mia):
    start, end = (datetime(2027, 1, 4, hour, tzinfo=UTC) for hour in (9, 10))
    mia.mailbox.add_event(start=start, end=end, summary="Standup")
    mia.mailbox.add_event(start=date(2027, 1, 5), end=date(2027, 1, 6), summary="Offsite")
    days = ("--from", "2027-01-04", "--to", "2027-01-05")
    events = ravi.ok("calendar", "events", *days, TZ="Europe/Berlin").out
    assert re.search(r"Mon 2027-01-04 10:00-11:00 +Standup\nTue 2027-01-05 all day +Offsite", events)
    busy = ravi.ok("calendar", "freebusy", *days, "--calendar", "primary", "--calendar", "no@x.example").out
    assert "Mon 2027-01-04 09:00-10:00" in busy and "no@x.example: unknown" in busy


def test_restrict_narrows_at_once(ravi, mia):
    receipt = mia.mailbox.add_message(labels=["Receipts"])
    private = mia.mailbox.add_message()
    rules = ("--only-label", "Receipts", "--only-to", "acme.example")
    summary = ravi.ok("connectors", "restrict", mia.connection_id, *rules).out
    assert "Receipts" in summary and "acme.example" in summary
    listed = ravi.ok("gmail", "list").out
    assert receipt.id in listed and private.id not in listed
    mail = ("--to", "ana@x.example", "--subject", "Hi", "--body", "Hi")
    assert ravi("gmail", "send", *mail, "--execute", "--json").refusal == (3, "CONNECTOR_TOOL_BLOCKED")


@pytest.mark.parametrize(
    ("consent", "code", "words"),
    [
        ({"deny": True}, 1, "CONNECTOR_AUTH_REJECTED: "),
        ({"scopes": [scopes.READ_MAIL]}, 0, "you did not allow"),
    ],
)
def test_connect_says_what_happened_at_google(ravi, mia, google, consent, code, words):
    google.add_account("mia@home.example")
    command = ravi.start("connectors", "connect", "google")
    consent_page = mia.browser.submit(command.link(), allow_redirects=False).headers["Location"]
    page = mia.browser.read(google.consent(consent_page, "mia@home.example", **consent))
    outcome = command.finish()
    [line] = [line for line in outcome.err.splitlines() if words in line]
    assert outcome.code == code
    assert line.removeprefix("CONNECTOR_AUTH_REJECTED: ").partition(". ")[0] in page


def test_hostile_mail_puts_no_control_sequence_on_the_terminal(ravi, mia):
    encoded = "=?utf-8?q?Gotcha=1B]0;x=07=1B[2J=C2=9B31m=E2=80=AE=08=0D=0AId:_forged?="
    raw = f"From: {encoded} <eve@x.example>\r\nSubject: {encoded}\r\nDate: Mon, 2 Mar 2026 10:00:00 +0000\r\n"
    message = mia.mailbox.add_message(raw=f"{raw}\r\nText\x1b[2J\x07\rover".encode())
    for arguments in (["list"], ["list", "--json"], ["read", message.id], ["thread", message.thread_id]):
        screen = ravi.start_at_terminal("gmail", *arguments).finish().err
        assert "Gotcha" in screen and "\nId: forged" not in screen
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", screen)
