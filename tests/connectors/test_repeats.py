"""Whoever repeats a write is told how it ended, whatever has changed since. Nobody else is told anything."""

import pytest

from demo.google import Fault
from tests.assistants import Assistant
from tests.chats import ChatTurn, SharedAccount, consent, link, set_mode
from tests.clock import later
from tests.connectors.test_default_account import HOME, add_account, expire, make_default, revoke
from tests.people import ALWAYS, MAIL, Answer


def resume(turn, approval_id):
    return Answer.of(turn.http.post(f"/api/approvals/{approval_id}/run"))


def another_default(mia):
    home = add_account(mia)
    make_default(mia, home.page)
    mia.set_tools(ALWAYS, page=home.page)


CHANGES = {
    "a pause": lambda mia: mia.browser.submit("/pause").raise_for_status(),
    "Google off": lambda mia: mia.set_limits(google=False),
    "a block": lambda mia: mia.set_tools({"gmail.message.send": "blocked"}),
    "an expiry": lambda mia: expire(mia, mia.mailbox),
    "a disconnect": lambda mia: revoke(mia, mia.connection_id),
    "another default": another_default,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_repeat_tells_the_true_outcome_whatever_has_changed(mia, google, change):
    agent, turn = mia.agent(), ChatTurn(mia, "operator", "none", agent="daemon")
    assistant = Assistant(mia, "chat").allowed()
    keyed = mia.approve(agent.send(subject="By key"))
    by_key = agent.send(subject="By key", key="k1")
    in_turn = mia.approve(turn.send(subject="In a turn"))
    by_turn = turn.send(subject="In a turn", key="k1")
    asked = assistant.send()
    mia.approve(asked)
    by_mcp = assistant.wait(asked)
    assert [one.result["messageId"] for one in (by_key, by_turn, by_mcp)] == [m.id for m in mia.mailbox.sent]

    CHANGES[change](mia)
    google.requests.clear()
    repeated = agent.send(subject="By key", key="k1")
    assert repeated == by_key and repeated.account == (mia.email if change == "another default" else None)
    assert mia.agent(via="upstream").send(subject="By key", key="k1") == by_key
    assert turn.send(subject="In a turn", key="k1") == resume(turn, in_turn) == by_turn
    named = {"account": mia.email} if change == "another default" else {}
    assert assistant.wait(asked).result == by_mcp.result | named
    spent = agent.send(subject="By key", approval=keyed)
    assert "It was sent" in spent.message and spent.details["messageId"] == by_key.result["messageId"]
    assert agent.send(subject="Another mail", key="k1").code == "PAYLOAD_INVALID"
    assert not google.requests


def test_an_unknown_send_stays_unknown_and_a_failed_one_is_refused(mia, google):
    mia.set_tools(ALWAYS)
    agent = mia.agent()
    google.fail("messages.send", Fault(drop="after"))
    assert agent.send(key="lost").code == "CONNECTOR_SEND_UNKNOWN"
    google.fail("messages.send", Fault(status=403, reason="domainPolicy"))
    assert agent.send(key="failed", subject="Other").code == "CONNECTOR_PROVIDER_REFUSED"
    mia.browser.submit("/pause")
    assert agent.send(key="lost").code == "CONNECTOR_SEND_UNKNOWN"
    assert agent.send(key="failed", subject="Other").details["reason"] == "paused"


def test_a_key_is_not_replayed_as_if_it_were_for_another_account(mia):
    mia.set_tools(ALWAYS)
    sent = mia.agent().send(key="k1")
    add_account(mia)
    refused = mia.agent().call("gmail.message.send", MAIL, key="k1", connector=HOME)
    assert refused.code == "PAYLOAD_INVALID" and "on another account. It was sent" in refused.message
    assert mia.agent().call("gmail.message.send", MAIL, key="k1", connector=mia.email) == sent


def test_nobody_else_hears_the_outcome(mia):
    private = ChatTurn(mia, "operator", "none")
    approval = mia.approve(private.send())
    sent = private.send(key="k1")
    mia.browser.submit("/pause")
    others = {
        ChatTurn(mia, "operator", "group"): "CONNECTOR_GROUP_BLOCKED",
        ChatTurn(mia, "operator", "none", sessionShared=True): "CONNECTOR_GROUP_BLOCKED",
        ChatTurn(mia, contact="ct_x"): "CONNECTOR_SPEAKER_NOT_OWNER",
        ChatTurn(mia, "operator", "none", agent="other"): "CONNECTOR_TOOL_BLOCKED",
    }
    for turn, refusal in others.items():
        assert turn.send(key="k1").code == turn.send(approval=approval).code == refusal
        assert resume(turn, approval).code in {refusal, "CONNECTOR_APPROVAL_INVALID"}
    assert ChatTurn(mia, "operator", "none").send(key="k1") == sent


def test_a_person_asking_hears_the_outcome_after_the_mode_has_changed(console, mia):
    bo = console.member("bo@acme.example").connected()
    link(mia, "ct_bo", bo)
    set_mode(mia.machine, "person-asking")
    turn = ChatTurn(mia, contact="ct_bo")
    consent(bo, turn.send())
    approval = bo.approve(turn.send())
    sent = turn.send(key="k1")
    set_mode(mia.machine, "owner")
    assert sent.ok and turn.send(key="k1") == resume(turn, approval) == sent


def test_a_guest_hears_the_outcome_after_the_shared_account_is_disconnected(mia):
    support = SharedAccount(mia, mia).share(mia)
    set_mode(mia.machine, "shared")
    turn = ChatTurn(mia, contact="ct_x", conversation="group")
    approval = turn.send().approval_id
    mia.decide(Answer(details={"approvalUrl": f"/connectors/approvals/{approval}"}))
    sent = turn.send(key="k1")
    assert "is disconnected" in mia.browser.submit(f"{support.settings_page}/disconnect").text
    assert sent.ok and turn.send(key="k1") == resume(turn, approval) == sent
    assert "account" not in turn.reply.json()


def test_a_draft_found_after_a_lost_reply_is_called_a_draft_over_mcp(console, mia, google):
    assistant = Assistant(mia).allowed()
    asked = assistant.call("gmail.draft.create", MAIL)
    mia.approve(asked)
    google.fail("drafts.create", Fault(drop="after"))
    assert assistant.wait(asked).details["folder"] == "Drafts"
    with later(seconds=5):
        console.sweep()
    assert assistant.wait(asked).result["notice"] == "Saved as a draft. Nothing was sent."
