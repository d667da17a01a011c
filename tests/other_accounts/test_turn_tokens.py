import pytest

from tests.assistants import Assistant
from tests.chats import ChatTurn, link, set_mode
from tests.clock import later
from tests.people import ALWAYS, Answer, context_header

ENDED = "CONNECTOR_SPEAKER_NOT_OWNER"


def test_a_token_dies_with_its_turn_its_time_its_agent_and_its_login(mia):
    closed, late, deleted, logged_out = (
        ChatTurn(mia, "operator", "none", **more) for more in ({}, {"seconds": 60}, {"agent": "gone"}, {})
    )
    assert all(turn.search().ok for turn in (closed, late, deleted, logged_out))
    closed.close()
    mia.machine.delete("/api/agents/gone")
    with later(seconds=61):
        assert [turn.search().code for turn in (closed, late, deleted, logged_out)] == [ENDED] * 3 + [None]
    mia.machine.post("/api/cli/auth/logout")
    assert logged_out.search().code == ENDED


def test_a_token_cannot_change_its_facts_or_act_as_the_machine(mia, google):
    stranger, other = ChatTurn(mia, contact="ct_x"), ChatTurn(mia, "operator", "none")
    stranger.http.headers["X-Ravi-Exec-Context"] = context_header()
    assert stranger.search().code == "CONNECTOR_SPEAKER_NOT_OWNER"
    stated = {"provider": "google", "capability": "gmail.message.list", "mode": "person_asking"}
    assert stranger.http.post("/cli/agent-exec", json=stated).json()["code"] == "CONNECTOR_SPEAKER_NOT_OWNER"
    facts = {"agentId": "desk", "speaker": "operator", "conversation": "none", "sessionShared": False}
    for turn in (stranger, other):
        assert turn.http.post("/api/turns", json=facts).status_code == 403
        assert turn.http.delete(f"/api/turns/{other.opened['id']}").status_code == 403
        assert turn.http.delete("/api/agents/desk").status_code == 403
    assert mia.log_in("laptop").delete(f"/api/turns/{other.opened['id']}").ok and other.search().ok


@pytest.mark.parametrize(
    "change",
    [{"sessionShared": None}, {"sessionshared": True}, {"speaker": "contact"}, {"conversation": "email"}],
)
def test_a_turn_with_a_missing_or_misspelled_fact_is_not_opened(mia, change):
    facts = {"agentId": "desk", "speaker": "operator", "conversation": "none", "sessionShared": False}
    assert mia.machine.post("/api/turns", json=facts | change).json()["error"]["code"] == "PAYLOAD_INVALID"


def test_a_read_makes_writes_ask_in_its_turn_what_it_starts_and_its_session(mia):
    mia.set_tools(ALWAYS)

    def turn(session, **more):
        return ChatTurn(mia, "operator", "none", session=session, **more)

    reader = turn("a")
    reader.search()
    asking = [reader, turn("a"), turn("b", startedBy=reader.opened["id"])]
    assert {one.send(subject=str(n)).details["reason"] for n, one in enumerate(asking)} == {
        "write_after_read"
    }
    assert turn("c").send().ok and turn("a", agent="other").send(subject="Other").ok


def test_an_approval_outlives_its_turn_but_is_its_speakers_alone(mia):
    link(mia, "ct_mia", mia)
    first = ChatTurn(mia, contact="ct_mia")
    asked = first.send()
    assert first.reply.json()["error"]["replyTo"] == "owner_privately"
    first.close()
    mia.approve(asked)
    status = f"/cli/approvals/{asked.approval_id}"
    for other in (ChatTurn(mia, contact="ct_x"), ChatTurn(mia, "cron", "none")):
        assert other.http.get(status).status_code == 404 and not other.send(approval=asked.approval_id).ok
    second = ChatTurn(mia, contact="ct_mia")
    assert second.http.get(status).json()["status"] == "approved" and second.send().ok


def test_mcp_follows_the_turn(mia, consented):
    consented.mailbox.add_message(subject="bo's")
    assistant = Assistant(mia)
    assistant.tokens = {"access_token": ChatTurn(mia, contact="ct_bo").opened["token"]}
    greeting = assistant.rpc("server/discover").text
    assert assistant.subjects() == ["bo's"] and consented.email in greeting and mia.email not in greeting
    asked = assistant.send()
    consented.approve(asked)
    assert assistant.wait(asked).ok and len(consented.mailbox.sent) == 1
    set_mode(mia.machine, "owner")
    assert assistant.search().code == "CONNECTOR_SPEAKER_NOT_OWNER" and "Tell the person" in assistant.text


def test_a_turn_passes_on_what_its_session_has_read(mia):
    mia.set_tools(ALWAYS)
    assert ChatTurn(mia, "operator", "none", session="one").search().ok
    parent = ChatTurn(mia, "operator", "none", session="one")
    child = ChatTurn(mia, "operator", "none", session="two", startedBy=parent.opened["id"])
    assert child.send().code == "CONNECTOR_APPROVAL_REQUIRED"


def test_a_turn_that_has_read_cannot_disconnect_an_account_without_approval(mia):
    turn, path = ChatTurn(mia, "operator", "none"), f"/cli/connect/revoke/{mia.connection_id}"
    turn.search()
    asked = Answer.of(turn.http.post(path))
    assert asked.code == "CONNECTOR_APPROVAL_REQUIRED"
    assert Answer.of(ChatTurn(mia, "operator", "none").http.post(path)).approval_id == asked.approval_id
    assert turn.search().ok
    assert "Disconnect an account" in mia.browser.read(asked.details["approvalUrl"])
    mia.approve(asked)
    assert turn.http.post(path).json() == {"revoked": True}
    assert turn.search().code == "CONNECTOR_CONNECTION_REQUIRED"


def test_a_turn_that_has_read_nothing_disconnects_at_once(mia):
    assert ChatTurn(mia, "operator", "none").http.post(f"/cli/connect/revoke/{mia.connection_id}").ok
