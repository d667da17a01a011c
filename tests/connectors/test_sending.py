"""What was approved is what is sent, at most once."""

import pytest
from django.db import connection as database

from connectors.execution import ledger, tasks
from connectors.models import Connection, Write
from demo.google import Fault
from ravi_console.core.sqlite.base import DatabaseWrapper
from tests.clock import later
from tests.people import ALWAYS, at_once


def test_twenty_concurrent_uses_of_one_approval_send_one_mail(mia, agent, google):
    approval = mia.approve(agent.send())
    google.latency = 0.05
    answers = at_once(20, lambda: agent.send(approval=approval))
    assert sorted(answer.code or "sent" for answer in answers) == ["CONNECTOR_APPROVAL_INVALID"] * 19 + [
        "sent"
    ]
    assert len(mia.mailbox.sent) == 1


def test_twenty_identical_sends_that_are_always_allowed_send_one_mail(mia, agent):
    mia.set_tools(ALWAYS)
    refused = [answer for answer in at_once(20, agent.send) if not answer.ok]
    assert len(mia.mailbox.sent) == 1
    assert len({(answer.approval_id, answer.details["reason"]) for answer in refused}) == 1
    assert "Send again" in mia.browser.read(refused[0].details["approvalUrl"])
    assert agent.send(approval=mia.approve(refused[0])).ok
    assert len(mia.mailbox.sent) == 2


def test_an_identical_mail_stops_asking_after_ten_minutes(mia, agent):
    mia.set_tools(ALWAYS)
    agent.send()
    with later(minutes=10, seconds=1):
        assert agent.send().ok


def test_an_approval_given_before_the_same_mail_went_out_asks_again(mia):
    first, second = mia.agent("first"), mia.agent("second")
    approvals = [mia.approve(agent.send()) for agent in (first, second)]
    assert first.send(approval=approvals[0]).ok
    assert second.send(approval=approvals[1]).details["reason"] == "send_again"
    assert len(mia.mailbox.sent) == 1


@pytest.mark.parametrize("fault", [Fault(drop="after"), Fault(status=500, after_work=True)])
def test_a_send_whose_reply_is_lost_sends_one_mail(console, mia, agent, google, fault):
    asked = agent.send()
    approval = mia.approve(asked)
    google.fail("messages.send", fault)
    assert agent.send(approval=approval).code == "CONNECTOR_SEND_UNKNOWN"
    assert agent.send(approval=approval).details["sendState"] == "unknown"
    assert agent.send().details["reason"] == "send_again"
    with later(seconds=5):
        console.sweep()
    assert agent.send(approval=approval).details["messageId"] == mia.mailbox.sent[0].id
    assert len(mia.mailbox.sent) == 1
    assert "Found in Sent afterwards" in mia.browser.read("/activity")


def test_a_send_that_is_never_found_stays_unknown_and_is_never_repeated(console, mia, google):
    agent = mia.agent()
    mia.set_tools(ALWAYS)
    google.fail("messages.send", Fault(drop="before"))
    assert agent.send().code == "CONNECTOR_SEND_UNKNOWN"
    for hours in (1, 25):
        with later(hours=hours):
            console.sweep()
            mia.machine.refresh()
            assert agent.send().details["reason"] == "send_again"
    assert not mia.mailbox.sent


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (Fault(status=429, reason="rateLimitExceeded"), "RATE_LIMITED"),
        (Fault(status=403, reason="domainPolicy"), "CONNECTOR_PROVIDER_REFUSED"),
    ],
)
def test_when_google_surely_did_not_send_the_approval_works_again(mia, agent, google, fault, code):
    approval = mia.approve(agent.send())
    google.fail("messages.send", fault)
    assert agent.send(approval=approval).code == code
    assert agent.send(approval=approval).ok
    assert len(mia.mailbox.sent) == 1


def test_when_google_cannot_be_reached_nothing_is_unknown(mia, agent, settings, google):
    approval = mia.approve(agent.send())
    settings.GOOGLE_URL = "http://127.0.0.1:1"
    assert agent.send(approval=approval).code == "SERVER_UNAVAILABLE"
    settings.GOOGLE_URL = google.url
    assert agent.send(approval=approval).ok


def test_a_send_turned_away_with_401_is_sent_once_with_a_new_token(mia, agent):
    mia.set_tools(ALWAYS)
    mia.mailbox.expire_access_tokens()
    assert agent.send().ok
    assert len(mia.mailbox.sent) == 1


def test_an_idempotency_key_replays_the_outcome(mia, google):
    agent = mia.agent()
    mia.approve(agent.send(key="k1"))
    google.latency = 0.05
    answers = at_once(5, lambda: agent.send(key="k1"))
    assert {answer.result["messageId"] for answer in answers} == {message.id for message in mia.mailbox.sent}
    assert len(mia.mailbox.sent) == 1
    assert agent.send(key="k1", body="Another").code == "PAYLOAD_INVALID"
    assert mia.agent("other").send(key="k1").code == "CONNECTOR_APPROVAL_REQUIRED"


def test_a_redelivered_or_overdue_task_sends_nothing(console, mia):
    mia.set_tools(ALWAYS)
    sent = mia.agent().send()
    connection = Connection.objects.get()
    payload = {"raw": "VG86IGFAYi5leGFtcGxlCgpoaQ=="}
    redelivered, overdue = (
        Write.objects.get(),
        Write(connection=connection, tool="gmail.message.send", kind="mail", content_hash="x"),
    )
    ledger.enter(overdue)
    for send in (redelivered, overdue):
        with later(minutes=1), pytest.raises(ledger.NotClaimed):
            tasks.run(tasks.write, tasks.MailboxContext.of(connection), write_id=send.pk, payload=payload)
    assert [message.id for message in mia.mailbox.sent] == [sent.result["messageId"]]


def test_sends_left_by_a_dead_process_are_settled(console, mia):
    queued, claimed = (
        Write(connection_id=mia.connection_id, kind="mail", content_hash=name) for name in "ab"
    )
    ledger.enter(queued)
    ledger.enter(claimed)
    ledger.claim(claimed.pk)
    with later(minutes=1):
        console.sweep()
    assert [Write.objects.get(pk=send.pk).state for send in (queued, claimed)] == ["failed", "unknown"]


@pytest.mark.skipif(database.vendor != "sqlite", reason="PostgreSQL waits for the disk at every commit")
def test_a_claim_is_on_the_disk_before_its_mail_leaves(mia, monkeypatch):
    mia.set_tools(ALWAYS)
    commit, last_before_mail = DatabaseWrapper._commit, {}

    def watched(wrapper):
        [level] = wrapper.connection.execute("PRAGMA synchronous").fetchone()
        waiting = Write.objects.filter(ended_at=None).values_list("state", flat=True)
        last_before_mail[len(mia.mailbox.sent) + 1] = (list(waiting), level)
        commit(wrapper)

    monkeypatch.setattr(DatabaseWrapper, "_commit", watched)
    for number in (1, 2, 3):
        assert mia.agent().send(subject=f"Mail {number}").ok
        assert last_before_mail[number] == (["claimed"], 2)  # FULL


def test_what_arrives_is_what_was_given(mia, agent):
    mia.set_tools(ALWAYS)
    mail = {
        "to": ['"Novák, Žofie" <zofie@example.org>'],
        "cc": ["山田 <y@example.jp>"],
        "bcc": ["b@example.org"],
    }
    assert agent.send(**mail, subject="Schůzka 🎉 会議", body="Dobrý den,\r\n.\r\nFrom here").ok
    parsed = mia.mailbox.sent[0].parsed
    assert [parsed[name].addresses[0].display_name for name in ("From", "To", "Cc")] == [
        "Mia",
        "Novák, Žofie",
        "山田",
    ]
    assert parsed["Subject"] == "Schůzka 🎉 会議"
    assert parsed.get_content().splitlines() == ["Dobrý den,", ".", "From here"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"subject": "Hi\r\nBcc: x@evil.example"}, "subject"),
        ({"to": ["a@b.example\nBcc: x@evil.example"]}, "to"),
        ({"to": ["not an address"]}, "to"),
        ({"to": []}, "at least one"),
        ({"cc": [7]}, "cc"),
        (
            {"to": [f"p{n}@b.example" for n in range(300)], "bcc": [f"q{n}@b.example" for n in range(300)]},
            "500",
        ),
        ({"body": "x" * 1_000_001}, "1000000"),
        ({"body": "a\0b"}, "body"),
        ({"body": None}, "body is required"),
        ({"inReplyTo": "<a@b>\nBcc: x@evil.example"}, "inReplyTo"),
        ({"attachments": ["/etc/passwd"]}, "attachments"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(mia, google, change, cause):
    google.requests.clear()
    answer = mia.agent().send(**change)
    assert (answer.status, answer.code) == (400, "PAYLOAD_INVALID")
    assert cause in answer.message
    assert not google.requests
    assert "Nothing is waiting" in mia.browser.read("/connectors")


def test_a_key_reports_a_sent_mail_even_after_the_rules_have_changed(mia):
    mia.set_tools(ALWAYS)
    sent = mia.agent().send(key="k1")
    mia.set_recipients("")
    assert mia.agent().send(key="k1") == sent
