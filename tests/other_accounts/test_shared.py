import re

import pytest

from tests.chats import ChatTurn, SharedAccount, set_mode
from tests.people import ALWAYS, MAIL, Answer, context_header, hidden_field, text_of

NOT_HERE = "I can't use a shared Gmail account in this conversation."
NOT_NOW = "I can't use the shared Gmail account right now."


@pytest.fixture
def group(mia, support):
    set_mode(mia.machine, "shared")
    return ChatTurn(mia, "contact", "group", {"id": "ct_x", "name": "Xan"})


def decide(person, asked, decision="approve"):
    url = f"/connectors/approvals/{asked.approval_id}"
    return person.browser.submit(
        url, {"digest": hidden_field(person.browser.get(url), "digest"), "decision": decision}
    )


def test_reading_starts_blocked_except_free_busy(support, group):
    for tool in ("gmail.message.list", "gmail.label.list", "gcal.event.list"):
        assert group.call(tool).code == "CONNECTOR_TOOL_BLOCKED" and "http" not in group.reply.text
    assert group.call("gcal.freebusy.query").ok
    support.allow_reading()
    assert group.search().ok


def test_sending_always_asks_the_manager_and_no_link_reaches_the_chat(mia, support, manager, group):
    assert mia.browser.submit(support.settings_page, ALWAYS).status_code == 409
    asked = group.send()
    assert asked.code == "CONNECTOR_APPROVAL_REQUIRED" and "http" not in group.reply.text
    assert (
        group.send(approval=asked.approval_id).code == "CONNECTOR_APPROVAL_PENDING"
        and "http" not in group.reply.text
    )
    assert mia.browser.get(f"/connectors/approvals/{asked.approval_id}").status_code == 404
    assert "for “Xan” (unverified name), in a group" in manager.browser.read("/connectors")
    decide(manager, asked)
    assert group.send().ok and support.mailbox.sent[0].parsed["From"] == "support@acme.example"
    decide(manager, group.send(subject="No"), "deny")
    assert (
        group.send(subject="No").code == "CONNECTOR_APPROVAL_DENIED" and "manager declined" in group.chat_line
    )


def test_it_is_shared_with_one_agent_on_one_machine_for_the_chosen_chats(mia, support, group):
    support.allow_reading().share(mia, places=["private_chats"])
    assert group.search().details == {"reason": "conversation_not_shared"} and group.chat_line == NOT_HERE
    assert ChatTurn(mia, contact="ct_x").search().ok and not ChatTurn(mia, "cron", "unknown").search().ok
    set_mode(mia.machine, "shared", "other")
    assert ChatTurn(mia, contact="ct_x", agent="other").search().code == "CONNECTOR_FORBIDDEN"
    mia.machine = mia.log_in("laptop")
    set_mode(mia.machine, "shared")
    assert ChatTurn(mia, contact="ct_x").search().code == "CONNECTOR_FORBIDDEN"


def test_paused_expired_disconnected_or_turned_off(mia, support, manager, group):
    support.allow_reading()
    for stop, restore in (
        (lambda: support.change("pause"), lambda: support.change("resume")),
        (support.mailbox.revoke_grant, lambda: support.connect(support.mailbox.email, manager)),
    ):
        stop()
        assert (
            group.search().details == {"reason": "shared_connection_unavailable"}
            and group.chat_line == NOT_NOW
        )
        restore()
        assert group.search().ok
    assert f"Managed by {manager.email}" in mia.browser.read("/shared")
    mia.browser.submit(f"{support.settings_page}/disconnect")
    assert not group.search().ok and group.chat_line == NOT_NOW
    mia.set_limits()
    assert not group.search().ok and group.chat_line == NOT_HERE


def test_losing_the_manager_pauses_it_until_an_admin_resumes_it_under_another(
    console, mia, support, manager, group
):
    support.allow_reading()
    decide(manager, group.send())
    mia.browser.submit(f"/members/{manager.membership.pk}/remove")
    assert not group.search().ok and support.change("resume").status_code == 409
    console.sweep()
    support.change("manager", manager=mia.membership.pk)
    assert not group.search().ok
    support.change("resume")
    assert group.search().ok
    decide(mia, group.send())
    assert group.send().ok


def test_it_is_nobodys_own_account_not_even_the_managers(support, manager, mia):
    assert manager.connections() == [] and manager.agent().search().code == "CONNECTOR_CONNECTION_REQUIRED"
    reply = manager.machine.post(f"/cli/exec/{support.id}", json={"capability": "gcal.freebusy.query"})
    assert (reply.status_code, reply.json()["error"], reply.json()["exitCode"]) == (
        403,
        "connector_forbidden",
        1,
    )
    assert manager.machine.post(f"/cli/connect/revoke/{support.id}").status_code == 404
    assert manager.browser.get(support.settings_page).status_code == 404
    assert manager.browser.submit(f"/shared/{support.id}", {"action": "pause"}).status_code == 404


def test_an_admin_must_allow_it_and_sign_in_to_a_real_mailbox(console, mia, support, manager):
    page = text_of(support.connect("team@acme.example", manager, signing_in_as=mia.email))
    assert "a Google Group or an alias cannot be connected" in page
    assert mia.browser.get("/shared").text.count("Managed by") == 1
    mia.set_limits()
    form = {"address": "team@acme.example", "manager": manager.membership.pk, "access_mode": "full"}
    assert mia.browser.submit("/shared", form).status_code == 403


def test_the_upstream_client_still_needs_an_admins_grant(mia, support):
    def run(capability, parameters=None, agent="desk"):
        context = context_header(
            agentId=agent, speaker={"kind": "contact", "contactId": "ct_x"}, conversation="group"
        )
        body = {"provider": "google", "capability": capability, "parameters": parameters, "mode": "shared"}
        return mia.machine.post("/cli/agent-exec", json=body, headers={"X-Ravi-Exec-Context": context})

    assert run("gcal.freebusy.query").ok
    assert run("gcal.freebusy.query", agent="other").json()["error"] == "connector_forbidden"
    asked = run("gmail.message.send", MAIL)
    assert (
        Answer.of(asked).approval_id in asked.json()["approvalUrl"] and "http" not in asked.json()["chatLine"]
    )
    support.change("pause")
    paused = run("gcal.freebusy.query")
    assert (paused.status_code, paused.json()["error"], paused.json()["reason"]) == (
        503,
        "connector_unavailable",
        "shared_connection_unavailable",
    )


def test_a_managers_note_reaches_the_agent_after_a_warning(manager, group):
    page = manager.browser.get(f"/connectors/approvals/{group.send().approval_id}")
    assert "everyone in their chat may read your note" in text_of(page)
    form = {"digest": hidden_field(page, "digest"), "decision": "deny", "note": "Ask Bo first"}
    manager.browser.submit(page.url, form)
    assert group.send().details["note"] == "Ask Bo first" and "Ask Bo" not in group.chat_line


def test_a_stranger_uses_up_only_their_own_share_of_approvals(mia, group, monkeypatch):
    monkeypatch.setattr("approvals.limits.PER_GUEST", 1)
    assert group.send().code == "CONNECTOR_APPROVAL_REQUIRED"
    assert group.send(subject="More").code == "CONNECTOR_APPROVAL_LIMIT"
    assert ChatTurn(mia, "contact", "group", {"id": "ct_y"}).send().code == "CONNECTOR_APPROVAL_REQUIRED"


def test_only_one_account_lists_every_machine_and_member(mia, manager, support):
    sales = SharedAccount(mia, manager, "sales@acme.example")

    def with_forms(page):
        return re.findall(r'<select id="machine(\w+)"', page.text)

    newest = mia.browser.get("/shared")
    assert with_forms(newest) == [sales.id]
    [link] = re.findall(r'href="(\?account=[^"]+)"', newest.text)
    assert (
        with_forms(mia.browser.get(f"/shared{link}")) == with_forms(support.change("pause")) == [support.id]
    )
    assert with_forms(mia.browser.get("/shared?account=gone")) == [sales.id]
