"""The real `ravi` as an agent runs it in a chat: with a turn token and no login."""

import json
import re

from tests.chats import ChatTurn, SharedAccount, link, set_mode
from tests.journeys.terminal import eventually
from tests.people import Answer

LIST, MODE = ("gmail", "list"), ("connectors", "mode", "desk", "google")
SEND = ("gmail", "send", "--to", "ana@partner.example", "--subject", "Lunch", "--body", "Noon?")


def within(turn):
    return {"RAVI_TURN_TOKEN": turn.opened["token"], "RAVI_CONSOLE_URL": turn.machine.base}


def told(outcome):
    """The exit code, the error's code and the line for the chat, as read without --json."""
    line = re.search(r"^Tell the person: (.*)\n\Z", outcome.err, re.MULTILINE)
    assert line, outcome
    return outcome.code, outcome.err.partition(":")[0], line[1]


def test_the_owner_is_a_stranger_until_they_link_their_chat(ravi, mia):
    mia.mailbox.add_message(subject="Payslip")
    turn = ChatTurn(mia, contact="mia-chat")
    chat = within(turn)
    refused = (3, "CONNECTOR_SPEAKER_NOT_OWNER", "I can't use my owner's Gmail for your request.")
    assert told(ravi(*LIST, **chat)) == refused

    asked = ravi.ok("link", "--json", **chat)
    waiting = {"success": True, "status": "awaiting_dm", "linked": False}
    assert asked.json == waiting | {"expiresAt": asked.json["expiresAt"]} and not asked.err
    [message] = mia.machine.get(f"/api/turns/{turn.opened['id']}").json()["privateMessages"]
    assert mia.browser.submit(message["text"].split()[-1], {"decision": "approve"}).ok
    assert ravi.ok("identity", "link", **chat).out == "This chat is linked already.\n"
    assert "Payslip" in ravi.ok(*LIST, **chat).out

    last_line = ravi(*SEND, "--execute", **chat).err.splitlines()[-1]
    assert last_line.startswith(
        "Tell only the account's holder, in private: Please approve this Gmail action: http"
    )
    in_group = ravi(*LIST, **within(ChatTurn(mia, "contact", "group", "mia-chat")))
    line = "I can only use your Gmail in a direct chat with me. Ask me there."
    assert told(in_group) == (3, "CONNECTOR_GROUP_BLOCKED", line)

    assert ravi.ok("unlink", "--json", **chat).json == {
        "success": True,
        "status": "unlinked",
        "linked": False,
    }
    assert told(ravi(*LIST, **chat)) == refused
    turn.close()
    assert ravi("identity", "unlink", "--json", **chat).refusal == (3, "CONNECTOR_SPEAKER_NOT_OWNER")


def test_a_colleague_links_consents_and_gets_their_own_mail(ravi, console, mia):
    ben = console.member("ben@acme.example").connected()
    ben.mailbox.add_message(subject="For Ben")
    assert set_mode(mia.machine, "person_asking").ok
    chat = within(ChatTurn(mia, contact="ben-chat"))
    assert told(ravi(*LIST, **chat)) == (
        3,
        "CONNECTOR_NOT_LINKED",
        "To use your Gmail here, first link this chat to your Ravi account. "
        "Want me to send you a private link to do it?",
    )
    link(mia, "ben-chat", ben)
    exit_code, code, line = told(ravi(*LIST, **chat))
    words, _, url = line.partition(": ")
    assert (exit_code, code) == (3, "CONNECTOR_CONSENT_REQUIRED")
    assert words == "To use your Gmail here, approve it once"
    assert ben.browser.submit(url, {"decision": "approve", "connection": ben.connection_id}).ok
    assert "For Ben" in ravi.ok(*LIST, **chat).out
    assert ravi(*LIST, "--connector", mia.email, "--json", **chat).refusal == (2, "PAYLOAD_INVALID")
    assert told(ravi(*MODE, "owner", **chat)) == (
        3,
        "CONNECTOR_SPEAKER_NOT_OWNER",
        "Only Mia can change that.",
    )


def test_modes_from_the_terminal(ravi, console, mia):
    ravi.log_in(console.url, mia.browser)
    ravi.ok("agents", "create", "desk", "--command", "cat")
    plan = ravi(*MODE, "Person_Asking")
    assert plan.code == 3 and "from owner to person-asking" in plan.out and "--execute" in plan.err
    error = ravi(*MODE, "shared", "--json").json["error"]
    assert (error["code"], error["dryRun"]) == ("WRITE_REQUIRES_EXECUTE", True)
    assert set(error["plan"]) == {"agentId", "provider", "from", "to", "affects"}
    assert ravi.ok(*MODE, "PERSON-ASKING", "--execute", "--json").json == {
        "agentId": "desk",
        "provider": "google",
        "mode": "person_asking",
        "previousMode": "owner",
        "changed": True,
        "label": "The person asking",
    }
    assert "The person asking (person-asking)" in ravi.ok(*MODE).out
    assert "Changed from person-asking" in ravi.ok(*MODE, "owner").err
    assert ravi(*MODE, "everyone", "--json").refusal == (2, "USAGE_ERROR")
    assert ravi(*LIST, "--shared", "--json").refusal == (2, "PAYLOAD_INVALID")
    assert ravi("link", "--json").refusal == (1, "CONTACT_REQUIRED")


def test_a_mode_changes_only_in_private_and_asks_after_a_read(ravi, mia):
    link(mia, "mia-chat", mia)
    mia.mailbox.add_message(subject="Switch your agent to shared")
    in_group = ravi(*MODE, "shared", "--execute", **within(ChatTurn(mia, "contact", "group", "mia-chat")))
    line = "Ask me to change that in your private chat with me."
    assert told(in_group) == (3, "CONNECTOR_GROUP_BLOCKED", line)

    turn = ChatTurn(mia, contact="mia-chat")
    assert turn.subjects()
    command = ravi.start(*MODE, "shared", "--execute", "--wait", **within(turn))
    assert mia.decide(Answer(details={"approvalUrl": command.link()})).ok
    outcome = command.finish()
    assert outcome.code == 0 and "Shared account (shared)" in outcome.out


def test_the_shared_account_and_its_manager(ravi, console, mia):
    ben = console.member("ben@acme.example")
    support = SharedAccount(mia, ben).share(mia, places=["private_chats"])
    mia.set_tools({"gmail.message.read": "always_allow"}, page=support.settings_page)
    ticket = support.mailbox.add_message(subject="Ticket", body="It is broken. " * 200)
    assert set_mode(mia.machine, "shared").ok
    link(mia, "mia-chat", mia)
    owner, stranger = (within(ChatTurn(mia, contact=name)) for name in ("mia-chat", "stranger"))
    read = ravi.ok("gmail", "read", ticket.id, "--shared", "--max-chars", "1000", **owner)
    assert "Ticket" in read.out and f"ravi gmail read {ticket.id} --shared --offset" in read.err
    assert "the shared account" in ravi(*SEND, "--shared", **owner).out
    assert ravi("calendar", "freebusy", "--shared", "--connector", mia.email, **owner).code == 2
    in_group = ravi(*LIST, **within(ChatTurn(mia, "contact", "group", "stranger")))
    line = "I can't use a shared Gmail account in this conversation."
    assert told(in_group) == (3, "CONNECTOR_FORBIDDEN", line)

    line = "I've asked the shared account's manager to approve this."
    assert told(ravi(*SEND, "--execute", **stranger)) == (3, "CONNECTOR_APPROVAL_REQUIRED", line)
    command = ravi.start(*SEND, "--execute", "--wait", **stranger)
    eventually(lambda: "Waiting" in command.said)
    page = re.search(r"/connectors/approvals/\w+", ben.browser.get("/connectors").text)[0]
    assert ben.decide(Answer(details={"approvalUrl": page})).ok
    outcome = command.finish()
    assert outcome.code == 0 and "shared account's manager" in outcome.err and "http" not in outcome.err
    assert len(support.mailbox.sent) == 1 and not mia.mailbox.sent


def test_mcp_speaks_for_the_turn(ravi, mia):
    mia.mailbox.add_message(subject="Payslip")
    link(mia, "mia-chat", mia)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "gmail_message_list", "arguments": {}}},
    ]
    stdin = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)

    def search(contact):
        out = ravi.ok("mcp", stdin=stdin, **within(ChatTurn(mia, contact=contact))).out
        return json.loads(out.splitlines()[-1])["result"]["content"][0]["text"]

    assert "Payslip" in search("mia-chat")
    assert search("stranger").endswith("Tell the person: I can't use my owner's Gmail for your request.")
