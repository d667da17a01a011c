"""What commit f0b1ca7 stored opens whole, with nothing wider than before. make_f0b1ca7.py shows what it holds."""

from connectors.tools.registry import TOOLS
from tests.assistants import Assistant
from tests.chats import ChatTurn
from tests.people import hidden_field, text_of
from tests.sign_in.steps import is_signed_in
from tests.tabs import Tab

BLOCKED = "CONNECTOR_TOOL_BLOCKED"


def outcome(old, agent, tool):
    return old.mia.machine.get("/api/explain", params={"agent": agent, "tool": tool}).json()["outcome"]


def test_every_tool_is_allowed_asks_or_is_refused_as_before(old):
    before = old.facts["outcomes"]
    assert {
        agent: {tool: outcome(old, agent, tool) for tool in tools} for agent, tools in before.items()
    } == before


def test_an_agent_with_every_tool_blocked_gets_no_tool_added_since(old):
    assert {outcome(old, "sealed", tool) for tool in TOOLS} == {"refused"}


def test_the_stored_tokens_read_mail_under_the_stored_label_rules(old):
    assert sorted(old.mia.agent("plain").subjects("in:inbox")) == ["News", "Plans"]
    assert old.mia.agent("desk").subjects("in:inbox") == ["Plans"]
    assert ChatTurn(old.mia, "operator", "none").subjects("in:inbox") == ["Plans"]


def test_recipient_rules_hold_for_the_account_and_for_one_agent(old):
    plain, desk = old.mia.agent("plain"), old.mia.agent("desk")
    assert plain.send(to=["kai@partner.example"]).ok
    assert plain.send(to=["kai@elsewhere.example"]).code == BLOCKED
    assert desk.send(to=["kai@partner.example"]).code == BLOCKED
    assert desk.send(to=["ana@partner.example"]).code == "CONNECTOR_APPROVAL_REQUIRED"


def test_the_read_only_grant_refreshes_reads_and_is_offered_no_writing_tool(old):
    assistant = old.assistant
    assert sorted(assistant.subjects("in:inbox")) == ["News", "Plans"]
    assert assistant.refresh().ok
    offered = {tool["name"] for tool in assistant.rpc("tools/list").json()["result"]["tools"]}
    assert offered >= set(old.facts["assistant_tools"])
    assert not offered & {tool.id.replace(".", "_") for tool in TOOLS.values() if tool.writes}
    assert assistant.send().code == BLOCKED


def test_a_new_client_of_the_read_only_assistant_is_read_only_too(old):
    reconnected = Assistant(old.mia, "Reader").allowed_with_defaults(resource=None)
    assert sorted(reconnected.subjects("in:inbox")) == ["News", "Plans"]
    assert reconnected.send().code == BLOCKED and old.assistant.search().ok


def test_the_shared_account_serves_its_agent_in_private_chats_only(old):
    private = ChatTurn(old.mia, contact="ct_kai", agent="helpdesk")
    [found] = private.search().result["messages"]
    assert found["subject"] == "Help" and private.read(found["id"]).code == BLOCKED
    group = ChatTurn(old.mia, conversation="group", contact="ct_kai", agent="helpdesk")
    assert group.search().details["reason"] == "conversation_not_shared"
    assert "Managed by ben@acme.example" in old.mia.browser.read("/shared")


def test_the_organization_keeps_its_limits_retention_and_log(old):
    browser = old.mia.browser
    limits = Tab(browser, "/limits", having="redirect_hosts").values
    assert (limits["only_these_hosts"], limits["redirect_hosts"].strip()) == ("on", "assistant.example")
    assert "kept for 1 year" in browser.read("/audit")
    assert "Google client set" in browser.submit("/audit/export", {"format": "csv"}).text


def test_a_sent_mail_is_remembered_and_not_sent_again(old):
    desk = old.mia.agent("desk")
    repeated = desk.send(subject="Sent before", key="first-send")
    assert repeated.result["messageId"] == old.facts["sent"]["messageId"]
    assert old.mia.agent("plain").subjects('subject:"Sent before"') == []


def test_a_pending_approval_can_be_approved_unless_it_came_from_a_backup(old):
    approval, browser = old.facts["pending_approval"], old.mia.browser
    page = browser.get(f"/connectors/approvals/{approval}")
    if not old.from_backup:
        assert "Asked before" in text_of(page)
        browser.submit(page.url, {"digest": hidden_field(page, "digest"), "decision": "approve"})
    assert old.mia.agent("desk").send(subject="Asked before", approval=approval).ok != old.from_backup
    sent = old.mia.agent("plain").subjects('subject:"Asked before"')
    assert sent == ([] if old.from_backup else ["Asked before"])


def test_the_machine_keeps_its_login_agents_and_cron_job(old):
    assert sorted(agent["id"] for agent in old.ravi("agents", "list")["agents"]) == [
        "desk",
        "helpdesk",
        "sealed",
    ]
    [job] = old.ravi("cron", "list")["jobs"]
    assert (job["name"], job["message"], job["enabled"]) == ("Digest", "Sum up my mail", True)


def test_only_the_browser_that_was_never_listed_is_signed_out(old):
    assert not is_signed_in(old.browser_with("set_up_cookie"))
    assert is_signed_in(old.browser_with("cookie")) != old.from_backup


def test_the_google_client_passes_to_the_first_organizations_present_owner(old):
    assert old.google.client_id in old.person("ben@acme.example").browser.read("/setup/google")
    for former_or_foreign_owner in (old.mia, old.person("olga@other.example")):
        assert former_or_foreign_owner.browser.get("/setup/google").status_code == 403
