import pytest

from tests.clock import later
from tests.people import ALWAYS, hidden_field, text_of


def test_a_send_waits_for_approval_then_goes_once(mia, agent, google):
    google.requests.clear()
    asked = agent.send()
    assert (asked.code, asked.details["reason"]) == ("CONNECTOR_APPROVAL_REQUIRED", "policy")
    assert agent.send(approval=asked.approval_id).code == "CONNECTOR_APPROVAL_PENDING"
    assert not google.requests

    sent = agent.send(approval=mia.approve(asked))
    assert sent.result["messageId"] == mia.mailbox.sent[0].id

    again = agent.send(approval=asked.approval_id)
    assert again.code == "CONNECTOR_APPROVAL_INVALID"
    assert (again.details["sendState"], again.details["messageId"]) == ("sent", sent.result["messageId"])
    assert len(mia.mailbox.sent) == 1
    assert "It was sent" in mia.browser.read(asked.details["approvalUrl"])


def test_repeating_an_action_finds_its_approval_without_the_id(mia, agent):
    asked = agent.send()
    agent.new_turn()
    assert agent.send().approval_id == asked.approval_id
    mia.approve(asked)
    assert agent.send().ok


@pytest.mark.parametrize(
    "change",
    [
        {"body": "Other"},
        {"subject": "Other"},
        {"bcc": ["x@evil.example"]},
        {"to": ["Boss <ana@partner.example>"]},
        {"bodyHtml": "<b>Hi</b>"},
    ],
)
def test_an_approval_covers_only_the_mail_that_was_shown(mia, agent, change):
    approval = mia.approve(agent.send())
    assert agent.send(approval=approval, **change).code == "CONNECTOR_APPROVAL_INVALID"
    assert not mia.mailbox.sent
    assert agent.send(approval=approval).ok


def test_an_approval_serves_only_its_asker(mia, agent):
    approval = mia.approve(agent.send())
    for other in (mia.agent("other"), mia.agent(machine=mia.log_in("laptop"))):
        assert other.send(approval=approval).code == "CONNECTOR_APPROVAL_INVALID"
    assert not mia.mailbox.sent


@pytest.mark.parametrize("approval", ["ap_unknown", "../x", "a" * 500, "é"])
def test_a_bad_approval_id_is_refused(mia, agent, approval):
    assert agent.send(approval=approval).code == "CONNECTOR_APPROVAL_INVALID"
    assert "Nothing is waiting" in mia.browser.read("/connectors")


def test_a_denial_holds_for_the_rest_of_the_turn(mia):
    agent = mia.agent()
    asked = agent.send()
    mia.decide(asked, "deny")
    assert [agent.send().code for _ in range(2)] == ["CONNECTOR_APPROVAL_DENIED"] * 2
    agent.new_turn()
    assert agent.send().approval_id != asked.approval_id


def test_without_a_turn_a_denial_holds_until_reported(mia, agent):
    agent.context.pop("turnKey")
    mia.decide(agent.send(), "deny")
    assert agent.send().code == "CONNECTOR_APPROVAL_DENIED"
    assert agent.send().code == "CONNECTOR_APPROVAL_REQUIRED"


def test_an_approval_can_be_taken_back_until_it_runs(mia, agent):
    asked = agent.send()
    mia.approve(asked)
    mia.decide(asked, "deny")
    assert agent.send(approval=asked.approval_id).code == "CONNECTOR_APPROVAL_DENIED"


def test_there_are_fifteen_minutes_to_decide(mia):
    agent = mia.agent()
    early, late = agent.send(), agent.send(subject="Late")
    form = {
        "digest": hidden_field(mia.browser.get(late.details["approvalUrl"]), "digest"),
        "decision": "approve",
    }
    with later(minutes=14):
        mia.approve(early)
    with later(minutes=15, seconds=1):
        assert "Expired" in text_of(mia.browser.submit(late.details["approvalUrl"], form))
        mia.machine.refresh()
        assert mia.machine.get(f"/cli/approvals/{late.approval_id}").json()["status"] == "expired"
        assert agent.send(subject="Late", approval=late.approval_id).code == "CONNECTOR_APPROVAL_INVALID"
        assert agent.send(approval=early.approval_id).ok


def test_there_are_ten_minutes_to_run(mia, agent):
    approval = mia.approve(agent.send())
    with later(minutes=10, seconds=1):
        assert agent.send(approval=approval).code == "CONNECTOR_APPROVAL_INVALID"
        assert agent.send().approval_id != approval
    assert not mia.mailbox.sent


def test_only_the_holder_decides_and_only_on_what_was_shown(console, mia):
    asked = mia.agent().send()
    url = asked.details["approvalUrl"]
    form = {"digest": hidden_field(mia.browser.get(url), "digest"), "decision": "approve"}
    admin = console.member("adam@acme.example", role="admin")
    assert admin.browser.submit(url, form).status_code == 404
    assert admin.browser.read(url) == admin.browser.read("/connectors/approvals/ap_missing")
    assert admin.machine.get(f"/cli/approvals/{asked.approval_id}").json() == {"error": "not_found"}
    assert mia.machine.post(url, form).status_code == 403
    assert mia.browser.post(url, form).status_code == 403  # No CSRF token.
    mia.browser.submit(url, form | {"digest": "0" * 64})
    mia.browser.get(url, params=form)
    assert mia.machine.get(f"/cli/approvals/{asked.approval_id}").json() == {
        "status": "pending",
        "capability": "gmail.message.send",
    }


def test_the_page_shows_the_whole_mail_as_text(mia):
    body = "<script>alert(1)</script>\u202e" + "long " * 5000 + "THE END"
    asked = mia.agent().send(
        cc=["bo@acme.example"], bcc=["eve@bücher.example"], subject="<b>Hi</b>", body=body
    )
    page = mia.browser.get(asked.details["approvalUrl"])
    shown = text_of(page)
    for expected in (
        "Send an email to 3 people",
        "bo@acme.example",
        "Bcc eve@xn--bcher-kva.example",
        "look-alike",
    ):
        assert expected in shown
    for expected in (
        "<b>Hi</b>",
        "U+202E",
        "THE END",
        "Agent desk on desk-1",
        "set to Needs approval",
        "In 15 minutes",
    ):
        assert expected in shown
    assert "<script>alert" not in page.text
    assert page.headers["Cache-Control"] == "no-store"
    assert "Send an email to 3 people" in mia.browser.read("/connectors")


def test_html_is_cleaned_before_it_is_shown_and_sent(mia, agent):
    html = (
        '<p>Hi <a href="https://x.example/a">there</a><img src="https://t.example/p"><i hidden>SECRET</i></p>'
    )
    asked = agent.send(body=html, bodyHtml=html)
    assert "https://x.example/a" in mia.browser.read(asked.details["approvalUrl"])
    assert agent.send(body=html, bodyHtml=html, approval=mia.approve(asked)).ok
    parts = [part.get_content() for part in mia.mailbox.sent[0].parsed.iter_parts()]
    assert "<p>" not in parts[0] and "<p>" in parts[1]
    assert not any("SECRET" in part or "t.example" in part for part in parts)


def test_always_allow_sends_without_asking(mia, agent):
    mia.set_tools(ALWAYS)
    assert agent.send(approval="ap_ignored").ok


def test_a_blocked_tool_never_reaches_google_even_with_an_approval(mia, agent, google):
    approval = mia.approve(agent.send())
    mia.set_tools({"gmail.message.send": "blocked", "gmail.message.list": "blocked"})
    google.requests.clear()
    assert agent.send(approval=approval).code == agent.search().code == "CONNECTOR_TOOL_BLOCKED"
    assert not google.requests
    mia.set_tools({"gmail.message.send": "needs_approval"})
    assert agent.send(approval=approval).ok


def test_a_read_can_need_approval_too(mia, agent):
    mia.set_tools({"gmail.message.list": "needs_approval"})
    asked = agent.search("from:ana")
    assert "from:ana" in mia.browser.read(asked.details["approvalUrl"])
    approval = mia.approve(asked)
    assert (
        agent.call("gmail.message.list", {"q": "other"}, approval=approval).code
        == "CONNECTOR_APPROVAL_INVALID"
    )
    assert agent.call("gmail.message.list", {"q": "from:ana"}, approval=approval).ok
    assert agent.search("from:ana").code == "CONNECTOR_APPROVAL_REQUIRED"


@pytest.mark.parametrize("tool", ["gmail.message.list", "gcal.event.list"])
def test_after_a_read_a_write_always_asks(mia, agent, tool):
    mia.set_tools(ALWAYS)
    assert agent.call(tool).ok
    assert agent.send().details["reason"] == "write_after_read"


def test_a_read_marks_its_turn_across_connections_and_no_other_turn(mia, google):
    agent = mia.agent()
    mia.set_tools(ALWAYS)
    google.add_account("mia@home.example")
    mia.connect("mia@home.example")
    mia.browser.submit(f"{mia.settings_page}/default")
    assert agent.call("gmail.message.list", connector="mia@home.example").ok
    assert agent.send().details["reason"] == "write_after_read"
    agent.new_turn()
    assert agent.send(subject="Another").ok


def test_a_read_without_a_turn_marks_the_machine_for_an_hour(mia):
    agent = mia.agent()
    del agent.context["turnKey"]
    mia.set_tools(ALWAYS)
    agent.search()
    with later(minutes=59):
        mia.machine.refresh()
        assert agent.send().details["reason"] == "write_after_read"
    with later(minutes=61):
        assert agent.send(subject="Another").ok


def test_outgoing_mail_is_erased_a_day_after_it_ends(console, mia):
    asked = mia.agent().send()
    mia.decide(asked, "deny")
    with later(hours=23):
        console.sweep()
        assert "Noon on Friday?" in mia.browser.read(asked.details["approvalUrl"])
    with later(hours=24):
        console.sweep()
        page = mia.browser.read(asked.details["approvalUrl"])
    assert "has been erased" in page and "Noon on Friday?" not in page


def test_waiting_for_you_changes_only_when_there_is_news(mia):
    page = mia.browser.get("/connectors").text
    poll = page.split('hx-get="')[1].split('"')[0]
    assert mia.browser.get(poll).status_code == 204
    mia.agent().send()
    assert "Review" in mia.browser.read(poll)


def test_a_new_turn_does_not_send_unasked_what_the_last_had_to_ask_about(mia):
    agent = mia.agent()
    mia.set_tools(ALWAYS)
    agent.search()
    asked = agent.send()
    agent.new_turn()
    assert agent.send().approval_id == asked.approval_id
    mia.decide(asked, "deny")
    agent.new_turn()
    assert agent.send(approval=asked.approval_id).code == "CONNECTOR_APPROVAL_DENIED"
    agent.new_turn()
    again = agent.send()
    assert again.details["reason"] == "asked_before" and not mia.mailbox.sent
    assert agent.send(approval=mia.approve(again)).ok
    with later(minutes=11):
        assert agent.send(approval=again.approval_id).details["sendState"] == "sent"


def test_choosing_always_allow_settles_what_only_the_setting_asked_about(mia, agent):
    agent.send()
    mia.set_tools(ALWAYS)
    assert agent.send().ok
