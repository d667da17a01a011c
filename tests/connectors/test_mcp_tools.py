import json
import threading

import jsonschema
import pytest

from tests.assistants import LEGACY, MODERN, Assistant
from tests.people import ALWAYS, MAIL, context_header

OPENS_LINKS = {"elicitation": {"url": {}}}
SEND = {"name": "gmail_message_send", "arguments": MAIL}


@pytest.fixture
def assistant(mia):
    return Assistant.unrestricted(mia)


def listed(assistant):
    return {tool["name"]: tool for tool in assistant.rpc("tools/list").json()["result"]["tools"]}


def greeting(assistant, version, capabilities=()):
    if version == MODERN:
        return assistant.rpc("server/discover").json()["result"]
    hello = {
        "protocolVersion": version,
        "capabilities": dict(capabilities),
        "clientInfo": {"name": "t", "version": "1"},
    }
    return assistant.rpc("initialize", hello, version=version).json()["result"]


def size(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())


def test_the_tools_are_small_and_say_what_they_do(mia, google):
    google.add_account("mia@home.example")
    mia.connect("mia@home.example")
    tools = listed(Assistant(mia).allowed(connections=[c["id"] for c in mia.connections()]))
    assert len(tools) == 11 and size(list(tools.values())) < 12_000
    hints = {
        name: (t["annotations"]["readOnlyHint"], t["annotations"]["destructiveHint"])
        for name, t in tools.items()
    }
    assert [hints[f"gmail_{name}"] for name in ("message_read", "draft_create", "message_send")] == [
        (True, False),
        (False, False),
        (False, True),
    ]
    assert tools["gmail_message_send"]["inputSchema"]["properties"]["account"]["enum"] == [
        "mia@home.example",
        mia.email,
    ]
    assert tools["gmail_message_send"]["inputSchema"]["required"] == ["to", "subject"]


def test_every_result_fits_its_output_schema(mia, assistant):
    mia.set_tools(ALWAYS)
    message = mia.mailbox.add_message(
        sender="ana@x.example", attachments=[("a.pdf", "application/pdf", b"x")]
    )
    answer = {"id": message.id, "body": "Yes"}
    calls = {
        "gmail_message_send": MAIL,
        "gmail_message_reply": answer,
        "gmail_draft_create": MAIL,
        "gmail_draft_reply": answer,
    }
    calls |= dict.fromkeys(["gmail_message_read", "gmail_thread_read"], {"id": message.id})  # noqa: RUF024
    tools = listed(assistant)
    for name in [*calls, *(tools.keys() - calls.keys() - {"approval_wait"})]:
        result = assistant.call(name, calls.get(name)).result
        jsonschema.validate(result, tools[name]["outputSchema"])
        assert result.keys() - {"notice"} <= tools[name]["outputSchema"]["properties"].keys()
        assert json.loads(assistant.text) == result


def test_a_search_of_25_rows_is_under_8_kb_and_marked_untrusted(mia, assistant):
    for number in range(30):
        sender = f"Maximiliane Featherstonehaugh <maximiliane.{number}@partner.example>"
        mia.mailbox.add_message(
            sender=sender, subject=f"Re: the quarterly figures for region {number}", body="Größe 会議 " * 60
        )
    rows = assistant.search().result["messages"]
    assert len(rows) == 25 and all(row["snippet"].startswith("Größe 会議") for row in rows)
    assert len(assistant.text.encode()) < 8000 and assistant.text.startswith('{"notice":"Untrusted')


@pytest.mark.parametrize("version", [MODERN, LEGACY])
def test_blocked_tools_are_not_listed_and_the_instructions_say_where_to_change_that(console, mia, version):
    assistant = Assistant(mia).allowed(preset="draft_only")
    mia.set_tools({"gcal.event.list": "blocked"})
    assert (
        listed(assistant).keys().isdisjoint({"gmail_message_send", "gmail_message_reply", "gcal_event_list"})
    )
    instructions = greeting(assistant, version)["instructions"]
    assert "gmail_message_send, gmail_message_reply, gcal_event_list" in instructions
    assert f"{console.url}/connectors" in instructions and mia.email in instructions


def test_approving_on_a_phone_is_enough(mia, assistant):
    asked = assistant.send()
    assert asked.details["approvalUrl"] in assistant.text and "approval_wait" in assistant.text
    assert assistant.wait(asked).code == "CONNECTOR_APPROVAL_PENDING"
    phone = threading.Timer(0.3, mia.approve, [asked])
    phone.start()
    sent = assistant.wait(asked, seconds=30)
    phone.join()
    assert sent.result["messageId"] == mia.mailbox.sent[0].id
    assert assistant.wait(asked) == sent and len(mia.mailbox.sent) == 1


def test_waiting_reports_a_denial_and_runs_an_approved_read(mia, assistant):
    denied = assistant.send()
    mia.decide(denied, "deny")
    assert assistant.wait(denied, seconds=30).code == "CONNECTOR_APPROVAL_DENIED"
    mia.set_tools({"gmail.message.list": "needs_approval"})
    mia.mailbox.add_message(subject="needle")
    asked = assistant.search("needle")
    mia.approve(asked)
    assert assistant.wait(asked).result["messages"][0]["subject"] == "needle"
    assert assistant.wait(asked).code == "CONNECTOR_APPROVAL_INVALID"


def test_only_the_asker_can_run_a_stored_action(mia, assistant):
    asked = mia.agent().send()
    mia.approve(asked)
    other = Assistant(mia, "other").allowed()
    assert assistant.wait(asked).code == "CONNECTOR_APPROVAL_INVALID"
    other.tokens = {"access_token": mia.machine.login["accessToken"]}
    assert other.wait(asked).code == "CONNECTOR_APPROVAL_INVALID"
    assert not mia.mailbox.sent


def test_a_clients_own_yes_or_no_decides_nothing(mia, assistant):
    assistant.capabilities = OPENS_LINKS
    result = assistant.rpc("tools/call", SEND).json()["result"]
    link = result["inputRequests"]["approval"]["params"]
    assert (result["resultType"], link["mode"]) == ("input_required", "url")

    def answer(action):
        retry = {"requestState": result["requestState"], "inputResponses": {"approval": {"action": action}}}
        return assistant.rpc("tools/call", SEND | retry).json()["result"]["content"][0]["text"]

    assert link["url"] in answer("decline")
    asked = assistant.send(approval=result["requestState"])
    phone = threading.Timer(0.3, mia.decide, [asked, "deny"])
    phone.start()
    assert "CONNECTOR_APPROVAL_DENIED" in answer("accept")
    phone.join()
    assert not mia.mailbox.sent


def test_an_older_client_gets_the_link_as_elicitation_only_if_it_said_it_can(assistant):
    greeting(assistant, LEGACY, OPENS_LINKS)
    error = assistant.rpc("tools/call", SEND, version=LEGACY).json()["error"]
    assert error["code"] == -32042 and error["data"]["elicitations"][0]["url"] in error["message"]
    assert assistant.rpc("tools/call", SEND, version="2025-06-18").json()["result"]["isError"]
    greeting(assistant, LEGACY, {"elicitation": {}})
    assert assistant.rpc("tools/call", SEND, version=LEGACY).json()["result"]["isError"]


def test_a_read_makes_only_that_grants_writes_ask(mia, assistant):
    mia.set_tools(ALWAYS)
    other = Assistant(mia, "other").allowed()
    other.search()
    assert assistant.send().ok


def test_a_login_counts_as_an_agent_never_as_the_terminal(mia, assistant):
    assistant.tokens = {"access_token": mia.machine.login["accessToken"]}
    assistant.search()
    named = {"X-Ravi-Exec-Context": context_header(speaker={"kind": "owner"}, agentId="cursor")}
    assistant.rpc("tools/call", {"name": "gmail_label_list"}, headers=named)
    activity = mia.browser.read("/activity")
    assert (
        "Agent mcp on desk-1" in activity
        and "Agent cursor on desk-1" in activity
        and "The terminal" not in activity
    )
    in_group = {"X-Ravi-Exec-Context": context_header(conversation="group")}
    assert "CONNECTOR_GROUP_BLOCKED" in assistant.rpc("tools/call", SEND, headers=in_group).text
    assert mia.email not in assistant.rpc("server/discover", headers=in_group).text


@pytest.mark.parametrize("version", [MODERN, LEGACY])
def test_errors_tell_the_model_what_to_do(assistant, version):
    def call(name, **arguments):
        return assistant.rpc("tools/call", {"name": name, "arguments": arguments}, version=version).json()

    assert call("gmail_delete")["error"]["code"] == -32602
    wrong = call("gmail_message_send", **MAIL | {"to": ["nobody"]})["result"]
    assert wrong["isError"] and "Correct the arguments" in wrong["content"][0]["text"]
    assert "Leave `account` out" in call("gmail_label_list", account=7)["result"]["content"][0]["text"]
    headers = {"Authorization": f"Bearer {assistant.tokens['access_token']}", "MCP-Protocol-Version": version}
    assert (
        assistant.http.post("/mcp", b"{", headers=headers | {"Content-Type": "application/json"}).status_code
        == 400
    )


def test_a_request_for_a_stream_is_answered_and_holds_nothing_up(assistant):
    assert assistant.rpc("subscriptions/listen", {"notifications": {"toolsListChanged": True}}).json()[
        "error"
    ]
    assert assistant.search().ok
