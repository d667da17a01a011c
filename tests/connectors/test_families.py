"""Tool settings are chosen by family, and a tool that an upgrade adds is no wider than what was chosen."""

import pytest

from connectors.tools.gmail_reads import LIST_LABELS, SEARCH
from connectors.tools.gmail_writes import DRAFT, SEND
from tests.assistants import Assistant
from tests.chats import ChatTurn, SharedAccount, set_mode
from tests.connectors.later_release import (
    NEW_READ,
    NEW_READING_FAMILY,
    NEW_SEND,
    NEW_WRITING_FAMILY,
    outcome,
)
from tests.people import ALWAYS, text_of
from tests.tabs import Tab
from tests.ways_in import WAYS_IN

READ_MAIL, SENDING = "family:read_mail", "family:send"
ALLOW, ASK, BLOCK = "always_allow", "needs_approval", "blocked"


def tools_tab(person, page=None):
    return Tab(person.browser, page or person.settings_page, having=SENDING)


@pytest.fixture(params=["rest", "mcp"])
def agent(request, mia):
    return WAYS_IN[request.param](mia)


def test_blocking_read_mail_covers_every_way_to_read_it(mia, agent):
    message = mia.mailbox.add_message()
    tools_tab(mia).save({READ_MAIL: BLOCK})
    thread = agent.call("gmail.thread.read", {"id": message.thread_id})
    answers = [agent.search(), agent.read(message), thread, agent.call("gmail.label.list")]
    assert {answer.code for answer in answers} == {"CONNECTOR_TOOL_BLOCKED"}
    assert agent.call("gcal.event.list").ok


def test_a_limit_on_send_covers_replies(mia, agent):
    message = mia.mailbox.add_message(sender="ana@partner.example")
    mia.set_tools(ALWAYS)
    tools_tab(mia, "/limits").save({SENDING: ASK})
    reply = agent.call("gmail.message.reply", {"id": message.id, "body": "Yes"})
    assert reply.code == "CONNECTOR_APPROVAL_REQUIRED"
    assert (outcome(agent, SEND), outcome(agent, DRAFT)) == ("asks", "runs")


def test_a_family_and_a_tool_beneath_it_change_in_one_save(mia):
    agent = mia.agent()
    page = tools_tab(mia).save({READ_MAIL: BLOCK, LIST_LABELS.id: ALLOW})
    assert (outcome(agent, LIST_LABELS), outcome(agent, SEARCH)) == ("runs", "blocked")
    assert "Read mail 1 tool set apart" in text_of(page) and "List labels Set apart" in text_of(page)
    assert "Read mail: Blocked, List labels: Always allow" in mia.browser.read("/activity")
    assert "Set apart" not in tools_tab(mia).save({LIST_LABELS.id: "same_as_family"}).text
    assert outcome(agent, LIST_LABELS) == "blocked"


def test_a_family_s_new_setting_takes_in_wider_tools_and_leaves_stricter_ones(mia):
    agent = mia.agent()
    mia.set_tools({LIST_LABELS.id: ALLOW, SEARCH.id: BLOCK})
    page = tools_tab(mia).save({READ_MAIL: ASK})
    assert "“List labels” was set apart with a wider setting. It now follows Read mail." in text_of(page)
    assert (outcome(agent, LIST_LABELS), outcome(agent, SEARCH)) == ("asks", "blocked")
    tools_tab(mia).save({READ_MAIL: ALLOW})
    assert outcome(agent, SEARCH) == "blocked"


def test_a_tool_set_apart_with_its_family_s_setting_keeps_it_when_the_family_widens(mia):
    tools_tab(mia).save({SEND.id: ASK})
    tools_tab(mia).save({SENDING: ALLOW})
    assert outcome(mia.agent(), SEND) == "asks"


@pytest.mark.parametrize(("field", "value"), [(SENDING, "same_as_family"), (SEND.id, "trust")])
def test_a_value_that_is_not_offered_is_refused(mia, field, value):
    refused = mia.browser.submit(mia.settings_page, {READ_MAIL: BLOCK, field: value})
    assert refused.status_code == 400 and field in refused.text
    assert mia.agent().search().ok


@pytest.mark.parametrize("layer", ["account", "agent", "organization"])
def test_a_new_tool_takes_the_strictest_setting_in_its_family(mia, agent, upgrade, layer):
    mia.set_tools({SENDING: ALLOW})
    page = {"account": mia.settings_page, "agent": agent.settings_page, "organization": "/limits"}[layer]
    tools_tab(mia, page).save({"gmail.thread.read": BLOCK, "gmail.message.reply": ASK})
    upgrade()
    for _ in ("as upgraded", "after another save"):
        assert (outcome(agent, NEW_READ), outcome(agent, NEW_SEND)) == ("blocked", "asks")
        assert outcome(agent, NEW_READING_FAMILY) == "blocked"
        assert outcome(agent, LIST_LABELS) == "runs"
        tools_tab(mia, page).save({"family:read_calendar": ASK})
    assert tools_tab(mia, page).values[NEW_READ.id] == BLOCK


def test_a_new_tool_runs_where_its_whole_family_is_allowed(mia, agent, upgrade):
    mia.set_tools({SENDING: ALLOW, "family:drafts": ALLOW})
    upgrade()
    new_tools = (NEW_READ, NEW_SEND, NEW_WRITING_FAMILY, NEW_READING_FAMILY)
    assert {outcome(agent, tool) for tool in new_tools} == {"runs"}


def test_nothing_new_escapes_a_read_only_grant(mia, upgrade):
    mia.set_tools({SENDING: ALLOW, "family:drafts": ALLOW})
    before = Assistant(mia).allowed(preset="read_only")
    upgrade()
    for grant in (before, Assistant(mia, "later").allowed(preset="read_only")):
        assert outcome(grant, NEW_SEND) == outcome(grant, NEW_WRITING_FAMILY) == "blocked"
        assert outcome(grant, NEW_READ) == "runs"
        listed = {tool["name"] for tool in grant.rpc("tools/list").json()["result"]["tools"]}
        assert "gmail_label_count" in listed and not listed & {"gmail_message_resend", "gmail_message_file"}


def test_nothing_new_escapes_a_read_only_account(mia, upgrade):
    mia.set_tools({"preset": "read_only"})
    upgrade()
    for agent in (mia.agent(), WAYS_IN["turn"](mia)):
        for tool in (NEW_SEND, NEW_WRITING_FAMILY):
            assert agent.call(tool.id, {"to": ["a@b.example"], "subject": "s", "body": "b"}).code == (
                "CONNECTOR_TOOL_BLOCKED"
            )
    assert "no draft is saved. In use" in mia.browser.read(mia.settings_page)


def test_a_shared_account_keeps_its_defaults_and_covers_new_tools(mia, upgrade):
    shared = SharedAccount(mia, mia).share(mia)
    set_mode(mia.machine, "shared")
    shown = tools_tab(mia, shared.settings_page).values
    assert (shown[READ_MAIL], shown["family:read_calendar"]) == (BLOCK, BLOCK)
    assert (shown["gcal.freebusy.query"], shown["gcal.event.list"]) == (ALLOW, "same_as_family")
    shared.allow_reading()
    upgrade()
    turn = ChatTurn(mia, contact="kai")
    assert turn.search().ok and turn.call(NEW_READ.id).code == "CONNECTOR_TOOL_BLOCKED"


@pytest.mark.parametrize("field", [SENDING, SEND.id])
@pytest.mark.parametrize(
    ("account", "chosen", "expected"), [(ASK, ASK, "asks"), (BLOCK, BLOCK, "blocked"), (BLOCK, ASK, "asks")]
)
def test_an_agent_s_setting_is_stored_whatever_the_account_says(mia, field, account, chosen, expected):
    agent = mia.agent()
    mia.set_tools({SENDING: account})
    assert tools_tab(mia, agent.settings_page).save({field: chosen}).ok
    mia.set_tools({SENDING: ALLOW})
    assert (outcome(agent, SEND), outcome(mia.agent("other"), SEND)) == (expected, "runs")


def test_an_agent_can_go_back_to_the_same_as_the_account(mia):
    assistant = Assistant(mia).allowed()
    page = mia.browser.get(assistant.settings_page)
    assert f'<option value="{ALLOW}">Same as the account' in page.text
    tools_tab(mia, page).save({SENDING: ALLOW})
    assert outcome(assistant, DRAFT) == "asks"
    mia.set_tools({SENDING: ALLOW, "family:drafts": ALLOW})
    assert (outcome(assistant, SEND), outcome(assistant, DRAFT)) == ("runs", "asks")


@pytest.mark.parametrize("limit", [ASK, BLOCK])
def test_a_choice_made_under_a_limit_outlasts_the_limit(mia, limit):
    mia.set_tools({SENDING: ALLOW, "family:drafts": ALLOW})
    mia.set_limits(ceilings={SENDING: limit, "family:drafts": limit})
    assert tools_tab(mia).save({SENDING: ASK}).ok
    mia.set_limits()
    assert (outcome(mia.agent(), SEND), outcome(mia.agent(), DRAFT)) == ("asks", "runs")


def test_a_limit_is_stored_while_writing_is_off(mia):
    mia.set_tools(ALWAYS)
    tools_tab(mia, "/limits").save({"writes_allowed": None, SENDING: ASK})
    tools_tab(mia, "/limits").save(writes_allowed="on")
    assert (outcome(mia.agent(), SEND), outcome(mia.agent(), DRAFT)) == ("asks", "runs")


def test_an_agent_s_labels_and_recipients_are_stored_when_they_equal_the_account_s(mia):
    label, agent = mia.mailbox.add_label("HR"), mia.agent()
    mia.mailbox.add_message(subject="Pay", labels=[label])
    for page in (mia.settings_page, agent.settings_page):
        mia.set_labels(block=[label], page=page)
        mia.set_recipients("acme.example", page=page)
    mia.set_labels()
    mia.set_recipients("acme.example partner.example")
    assert (agent.subjects(), mia.agent("other").subjects()) == ([], ["Pay"])
    assert agent.send().code != mia.agent("other").send().code == "CONNECTOR_APPROVAL_REQUIRED"
