"""The person asking."""

import re

from tests.chats import ChatTurn, consent, link, set_mode
from tests.clock import later
from tests.people import ALWAYS, MAIL, context_header, text_of


def test_a_colleague_links_connects_and_consents_in_that_order(console, mia, google):
    set_mode(mia.machine, "person-asking")
    cy, turn = (
        console.member("cy@acme.example"),
        ChatTurn(mia, contact="ct_cy", agentDisplayName="Desk Helper"),
    )
    google.requests.clear()
    assert turn.search().code == "CONNECTOR_NOT_LINKED"
    assert (
        turn.chat_line
        == "To use your Gmail here, first link this chat to your Ravi account. Want me to send you a private link to do it?"
    )
    link(mia, "ct_cy", cy)
    assert (
        turn.search().code == "CONNECTOR_CONNECTION_REQUIRED" and turn.reply.json()["error"]["exitCode"] == 3
    )
    assert (
        turn.chat_line
        == f"To use your Gmail here, connect it in Ravi Console first: {console.url}/connectors"
    )
    assert not google.requests
    cy.connected().mailbox.add_message(subject="cy's")
    asked = turn.search()
    assert turn.chat_line == f"To use your Gmail here, approve it once: {asked.details['consentUrl']}"
    assert re.fullmatch(rf"{console.url}/connectors/consent/[\w-]{{16,256}}", asked.details["consentUrl"])
    assert turn.search() == asked
    page = cy.browser.read(asked.details["consentUrl"])
    assert f"You are trusting {mia.email}" in page and "Desk Helper" in page
    consent(cy, asked)
    assert turn.subjects() == ["cy's"]
    set_mode(mia.machine, "person-asking", "other")
    assert ChatTurn(mia, contact="ct_cy", agent="other").search().code == "CONNECTOR_CONSENT_REQUIRED"


def test_the_link_is_that_persons_for_24_hours_and_for_their_own_accounts(mia, bo):
    set_mode(mia.machine, "person-asking")
    url = ChatTurn(mia, contact="ct_bo").search().details["consentUrl"]
    form = {"decision": "approve", "connection": mia.connection_id}
    assert (mia.browser.submit(url, form).status_code, bo.browser.submit(url, form).status_code) == (404, 400)
    with later(hours=23):
        assert bo.browser.get(url).ok
    with later(hours=24, seconds=1):
        assert bo.browser.submit(url, form | {"connection": bo.connection_id}).status_code == 404


def test_the_chosen_account_is_used_and_no_other_takes_its_place(mia, consented, google):
    consented.mailbox.add_message(subject="work")
    google.add_account("bo@home.example").add_message(subject="home")
    consented.connect("bo@home.example")
    turn = ChatTurn(mia, contact="ct_bo")
    assert turn.subjects() == ["work"]
    consented.mailbox.revoke_grant()
    assert (
        turn.search().code == "CONNECTOR_REAUTH_REQUIRED"
        and turn.reply.json()["error"]["replyTo"] == "same_chat"
    )
    consented.browser.submit(f"{consented.settings_page}/disconnect")
    assert turn.search().code == "CONNECTOR_CONSENT_REQUIRED"


def test_their_sends_always_ask_them_and_never_the_operator(mia, consented):
    consented.set_tools(ALWAYS)
    turn = ChatTurn(mia, contact="ct_bo")
    asked = turn.send()
    assert (
        turn.reply.json()["error"]["replyTo"] == "same_chat"
        and asked.details["approvalUrl"] in turn.chat_line
    )
    assert mia.browser.get(asked.details["approvalUrl"]).status_code == 404
    assert (
        f"for {consented.email}, in a private chat. Its machine is run by {mia.email}"
        in consented.browser.read(asked.details["approvalUrl"])
    )
    assert turn.send(approval=consented.approve(asked)).ok
    assert (len(consented.mailbox.sent), len(mia.mailbox.sent)) == (1, 0)
    assert "Send email" in consented.browser.read("/activity") and "Send email" not in mia.browser.read(
        "/activity"
    )


def test_they_can_narrow_the_agent_and_remove_it(mia, consented):
    consented.mailbox.add_message(subject="inbox")
    turn, page = ChatTurn(mia, contact="ct_bo"), consented.browser.get("/connectors")
    assert f"Run by {mia.email}" in text_of(page)
    consented.set_labels(only=["SENT"], page=re.search(r'href="([^"]+/agents/[^"]+)"', page.text)[1])
    assert turn.subjects() == [] and consented.agent().subjects() == ["inbox"]
    turn.send()
    consented.browser.submit(re.search(r'action="([^"]+/consent/[^"]+)"', page.text)[1])
    assert (
        turn.search().code == "CONNECTOR_CONSENT_REQUIRED"
        and "Nothing is waiting" in consented.browser.read("/connectors")
    )


def test_a_removed_member_is_told_so(mia, consented):
    mia.browser.submit(f"/members/{consented.membership.pk}/remove")
    answer = ChatTurn(mia, contact="ct_bo").search()
    assert (answer.code, answer.details["reason"]) == ("CONNECTOR_NOT_LINKED", "speaker_not_member")


def test_the_upstream_client_still_needs_the_persons_consent(mia, bo):
    def run(capability="gmail.message.list", parameters=None, approval=None, **context):
        context = {
            "agentId": "desk",
            "speaker": {"kind": "contact", "contactId": "ct_bo"},
            "conversation": "dm",
        } | context
        body = {
            "provider": "google",
            "capability": capability,
            "parameters": parameters,
            "mode": "person_asking",
        }
        headers = {"X-Ravi-Exec-Context": context_header(**context), "X-Ravi-Approval": approval}
        reply = mia.machine.post("/cli/agent-exec", json=body, headers=headers)
        return reply.status_code, reply.json().get("error"), reply.json()

    assert run(agentId=None)[:2] == (400, "connector_exec_context_invalid")
    assert run(speaker={"kind": "contact", "contactId": "ct_x"})[:2] == (403, "connector_not_linked")
    status, error, body = run()
    assert (
        (status, error) == (409, "connector_consent_required")
        and body["consentRequestId"]
        and body["expiresAt"]
    )
    bo.browser.submit(body["consentUrl"], {"decision": "approve", "connection": bo.connection_id})
    assert run()[0] == 200 and run("gmail.message.send", MAIL)[:2] == (409, "connector_approval_required")
