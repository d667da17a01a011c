"""The home page, pausing, and explaining."""

from functools import partial
from itertools import product

import pytest

from connectors.access import pausing, rules
from connectors.execution import tasks
from connectors.models import ConsentRequest
from tests.assistants import Assistant
from tests.chats import ChatTurn, SharedAccount, consent, link, set_mode
from tests.journeys.conftest import ravi  # noqa: F401
from tests.people import ALWAYS


def test_a_newcomer_is_shown_each_next_step_and_then_what_waits(console):
    ben = console.member("ben@acme.example")
    assert "Connect your Gmail" in ben.browser.read("/")
    console.google.add_account(ben.email)
    ben.connect()
    assert "ravi login --console" in ben.browser.read("/")
    assert ben.machine and "ravi gmail list" in ben.browser.read("/")
    ben.agent().send()
    page = ben.browser.read("/")
    assert "next step" not in page and "Send an email to 1 person" in page and "Pause everyone" not in page


def test_a_pause_stops_every_way_in_before_google_and_ends_what_was_approved(console, google, mia):
    ben, shared = (
        console.member("ben@acme.example").connected(),
        SharedAccount(mia, mia).share(mia, "front").allow_reading(),
    )
    set_mode(mia.machine, "shared", "front"), set_mode(ben.machine, "person-asking"), link(ben, "mia", mia)
    consent(mia, ChatTurn(ben, contact="mia").search())
    hers = [mia.agent(), mia.agent(via="upstream"), Assistant.unrestricted(mia), ChatTurn(ben, contact="mia")]
    others = [ben.agent(), ChatTurn(mia, contact="eve", agent="front")]
    approval = mia.approve(hers[0].send())

    for switch, stopped, running in (("", hers, others), ("/organization", hers + others, [])):
        assert "aused" in mia.browser.submit(f"{switch}/pause").text
        assert all(agent.search().ok for agent in running)
        google.requests.clear()
        assert {agent.search().code for agent in stopped} == {
            "CONNECTOR_TOOL_BLOCKED"
        } and not google.requests
        mia.browser.submit(f"{switch}/resume")
        assert all(agent.search().ok for agent in stopped)
    assert hers[0].send(approval=approval).code == "CONNECTOR_APPROVAL_INVALID" and not shared.mailbox.sent
    assert mia.browser.read("/audit").count("Resumed") == 2


@pytest.mark.parametrize("during", ["its parent is looked up", "it waits for a worker"])
def test_a_pause_stops_a_call_that_is_under_way(mia, monkeypatch, during):
    parent, agent, run = mia.mailbox.add_message(subject="Lunch?"), mia.agent(), tasks.run
    reply = partial(agent.call, "gmail.message.reply", {"id": parent.id, "body": "Yes"})
    step = tasks.look_up if "parent" in during else tasks.write
    approval = mia.approve(reply()) if step == tasks.write else None

    def pause_first(wanted, context, **arguments):
        if wanted == step:
            mia.browser.submit("/pause")
        return run(wanted, context, **arguments)

    with monkeypatch.context() as patch:
        patch.setattr(tasks, "run", pause_first)
        assert reply(approval=approval).details["reason"] == "paused"
    mia.browser.submit("/resume")
    assert "Nothing is waiting" in mia.browser.read("/")
    assert reply().code == "CONNECTOR_APPROVAL_REQUIRED" and not mia.mailbox.sent


def test_saving_limits_does_not_undo_a_pause_that_came_meanwhile(mia, monkeypatch):
    set_limits = rules.set_limits

    def pause_first(admin, limits):
        pausing.set_for_organization(admin, paused=True)
        set_limits(admin, limits)

    monkeypatch.setattr(rules, "set_limits", pause_first)
    mia.set_limits(writing=False)
    assert mia.agent().search().details["reason"] == "paused_by_org"


def test_a_pause_hides_labels_from_agents_and_its_holder_sees_who_tried(console, google, mia):
    ben = console.member("ben@acme.example")
    set_mode(ben.machine, "person-asking"), link(ben, "mia", mia)
    consent(mia, ChatTurn(ben, contact="mia").search())
    mia.browser.submit("/pause")
    google.requests.clear()
    narrowed = mia.machine.post(f"/api/connectors/{mia.connection_id}/restrict", json={"blockLabels": ["HR"]})
    assert "paused" in narrowed.text and not ChatTurn(ben, contact="mia").search().ok and not google.requests
    assert "has paused all use" in mia.browser.read("/activity")
    assert "has paused all use" not in ben.browser.read("/activity")


def test_an_explanation_knows_that_a_reply_needs_reading(mia):
    def outcomes():
        tools = ("gmail.message.reply", "gmail.draft.reply", "gmail.message.send")
        return [mia.machine.get("/api/explain", params={"tool": tool}).json()["outcome"] for tool in tools]

    label = mia.mailbox.add_label("HR")
    mia.set_labels(block=[label])
    assert outcomes() == ["asks"] * 3
    mia.set_tools({"gmail.message.read": "blocked"})
    assert outcomes() == ["refused", "refused", "asks"]
    mia.set_tools({"gmail.message.read": "always_allow"})
    mia.mailbox.delete_label(label)
    assert not mia.agent().search().ok and outcomes() == ["refused", "refused", "asks"]


def test_an_explanation_agrees_with_what_then_happens(mia):
    link(mia, "mia", mia)
    SharedAccount(mia, mia).share(mia)
    speakers = {
        "me": ("contact", "dm", "mia"),
        "me-in-group": ("contact", "group", "mia"),
        "routine": ("cron", "none"),
        "other": ("contact", "dm", "eve"),
        "group": ("contact", "group", "eve"),
    }
    mia.set_tools(ALWAYS)
    for mode, (speaker, facts), tool in product(("owner", "shared"), speakers.items(), ("send", "list")):
        set_mode(mia.machine, mode)
        query = {"tool": f"gmail.message.{tool}", "agent": "desk", "speaker": speaker}
        said, turn = mia.machine.get("/api/explain", params=query).json(), ChatTurn(mia, *facts)
        real = turn.send(subject=f"{mode} {speaker}") if tool == "send" else turn.search()
        assert said["outcome"] == {None: "allowed", "CONNECTOR_APPROVAL_REQUIRED": "asks"}.get(
            real.code, "refused"
        ), query


def test_the_page_and_the_command_name_the_deciding_setting(console, mia, ravi):
    ravi.log_in(console.url, mia.browser)
    mia.set_tools(ALWAYS)
    assert "without asking" in ravi.ok("connectors", "explain", "Send").out
    assert "could have steered" in ravi.ok("connectors", "explain", "gmail_message_send", "--after-read").out
    stranger = ravi.ok(
        "connectors", "explain", "read", "--agent", "desk", "--speaker", "other", "--json"
    ).json
    assert (stranger["outcome"], stranger["decidedBy"]) == ("refused", "The agent's mode, Only when I ask")
    mia.set_limits(ceilings={"gmail.message.send": "needs_approval"})
    assert "Decided by: The organization's limits" in mia.browser.read(f"{mia.settings_page}/why")

    # A colleague's agent: her consent shows, and his own settings do not.
    ben = console.member("ben@acme.example").connected()
    set_mode(ben.machine, "person-asking"), link(ben, "mia", mia)
    consent(mia, ChatTurn(ben, contact="mia").search())
    agent = mia.membership.consents.get().agent_id
    assert "agent is someone else's" in mia.browser.read(f"{mia.settings_page}/why?agent={agent}")
    assert "its operator's own account" in mia.browser.read(
        f"{mia.settings_page}/why?agent={agent}&speaker=routine"
    )
    assert not ConsentRequest.objects.exists()
