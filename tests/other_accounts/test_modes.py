from tests.chats import ChatTurn, link, set_mode
from tests.people import Answer


def mode(mia, agent="desk"):
    return mia.machine.get(f"/api/agents/{agent}/modes/google").json()["mode"]


def test_widening_is_a_plan_until_executed_and_narrowing_applies_at_once(mia):
    plan = set_mode(mia.machine, "Person-Asking", execute=False).json()["error"]
    assert (plan["code"], plan["exitCode"], mode(mia)) == ("WRITE_REQUIRES_EXECUTE", 3, "owner")
    assert plan["details"]["plan"].keys() == {"agentId", "provider", "from", "to", "affects"}
    done = set_mode(mia.machine, "person-asking").json()
    assert (done["previousMode"], done["changed"], done["label"]) == ("owner", True, "The person asking")
    assert not set_mode(mia.machine, "shared", execute=False).ok
    assert set_mode(mia.machine, "owner", execute=False).json()["changed"]
    assert "From Only when I ask to The person asking" in mia.browser.read("/audit")


def test_only_the_operator_changes_a_mode_and_only_in_private(mia, bo):
    link(mia, "ct_mia", mia)
    for other in (
        ChatTurn(mia, contact="ct_bo"),
        ChatTurn(mia, "contact", "group", "ct_bo"),
        ChatTurn(mia, "cron", "none"),
    ):
        assert set_mode(other.http, "shared").json()["error"]["chatLine"] == "Only Mia can change that."
        assert other.http.get("/api/agents/desk/modes/google").status_code == 403
    in_group = set_mode(ChatTurn(mia, "contact", "group", "ct_mia").http, "shared").json()["error"]
    assert "private chat" in in_group["chatLine"] and mode(mia) == "owner"
    assert set_mode(bo.machine, "shared").ok and mode(mia) == "owner"
    assert (
        set_mode(ChatTurn(mia, contact="ct_mia", sessionShared=True).http, "shared").ok
        and mode(mia) == "shared"
    )


def test_after_a_read_widening_needs_approval_even_in_the_next_turn(mia):
    turn = ChatTurn(mia, "operator", "none")
    turn.search()
    asked = Answer.of(set_mode(turn.http, "shared"))
    assert "account holder" not in asked.message
    again = set_mode(turn.http, "shared", headers={"X-Ravi-Approval": asked.approval_id}).json()["error"]
    assert (again["code"], again["chatLine"]) == (
        "CONNECTOR_APPROVAL_PENDING",
        f"Please approve this action: {asked.details['approvalUrl']}",
    )
    following = ChatTurn(mia, "operator", "none")
    assert (
        Answer.of(set_mode(following.http, "shared")).approval_id == asked.approval_id
        and mode(mia) == "owner"
    )
    assert "Switch an agent to Shared account" in mia.browser.read(asked.details["approvalUrl"])
    mia.approve(asked)
    assert not set_mode(turn.http, "person-asking", headers={"X-Ravi-Approval": asked.approval_id}).ok
    assert set_mode(following.http, "shared").ok and set_mode(turn.http, "owner").ok


def test_a_mode_dies_with_its_agent_as_do_its_consents_and_shares_but_not_its_limits(mia, consented, support):
    mia.machine.post(
        f"/api/connectors/{mia.connection_id}/restrict", json={"agent": "desk", "onlyTo": ["a.example"]}
    )
    ChatTurn(mia, contact="ct_bo").send()
    assert mia.machine.delete("/api/agents/desk").json() == {"deleted": True}
    assert mode(mia) == "owner" and "Nothing is waiting" in consented.browser.read("/connectors")
    for new_mode, code in {
        "person-asking": "CONNECTOR_CONSENT_REQUIRED",
        "shared": "CONNECTOR_FORBIDDEN",
    }.items():
        set_mode(mia.machine, new_mode)
        assert ChatTurn(mia, contact="ct_bo").search().code == code
    assert mia.agent().send().details["reason"] == "recipient_not_allowed"


def test_a_stranger_is_not_told_the_address_of_an_operator_with_no_name(mia):
    mia.membership.user.name = ""
    mia.membership.user.save()
    refusal = set_mode(ChatTurn(mia, conversation="group", contact="ct_x").http, "shared")
    assert "Only my operator can change that." in refusal.text and mia.email not in refusal.text
