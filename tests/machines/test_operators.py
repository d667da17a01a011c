"""A machine whose operator was named by an admin, by install code or by hand-over."""

import pytest

from approvals.models import Approval
from crons.models import Job
from tests.chats import ChatTurn, SharedAccount, consent, link, set_mode
from tests.crons.jobs import add_job
from tests.machines.fleet import act, code_of, id_of, install, make_code, standing
from tests.people import context_header

KEY = "k" * 43
REFUSED = "CONNECTOR_SPEAKER_NOT_OWNER"


@pytest.fixture
def ben(console):
    return console.member("ben@acme.example").connected()


def routes_to_the_mailbox(person):
    """Whether each way works, from `person.machine`."""
    machine, account = person.machine, person.connection_id
    call = {"name": "gmail_label_list", "arguments": {}}
    mcp = machine.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={"Accept": "application/json, text/event-stream"},
    )
    in_chat = context_header(
        speaker={"kind": "contact", "contactId": "ct"}, conversation="dm", agentId="desk"
    )
    for_the_asker = {
        "provider": "google",
        "mode": "person_asking",
        "capability": "gmail.label.list",
        "parameters": {},
    }
    as_asker = machine.post("/cli/agent-exec", json=for_the_asker, headers={"X-Ravi-Exec-Context": in_chat})
    return {
        "rest": machine.post("/api/tools/gmail.label.list", json={}).ok,
        "exec": person.agent(via="upstream").search().ok,
        "agent-exec": as_asker.ok,
        "mcp": "INBOX" in mcp.text,
        "turn": ChatTurn(person, "operator", "none").search().ok,
        "cron": ChatTurn(person, "cron", "none").search().ok,
        "chat": ChatTurn(person, contact="ct").search().ok,
        "list": machine.get("/cli/connect/list").ok,
        "show": machine.get(f"/cli/connect/show/{account}").ok,
        "connect": machine.post("/api/cli/connectors/connect/start", json={"provider": "google"}).ok,
        "restrict": machine.post(f"/api/connectors/{account}/restrict", json={"onlyTo": ["x.example"]}).ok,
        "revoke": machine.post(f"/cli/connect/revoke/{account}").ok,
    }


@pytest.mark.parametrize("how", ["code", "hand-over"])
def test_it_has_neither_their_mailbox_nor_their_role_until_they_log_it_in(console, mia, how):
    assert mia.machine.post("/api/cli/projects", json={"slug": "mias"}).ok
    cy = console.member("cy@acme.example")
    assert cy.machine.post("/api/cli/projects", json={"slug": "cys"}).ok
    if how == "code":
        mia.machine = install(console, make_code(mia, mia), KEY)
    else:
        mia.machine = cy.log_in(key=KEY)
        assert act(mia, "hand-over", mia.machine, operator=mia.membership.pk).ok and mia.machine.refresh().ok
    link(mia, "ct", mia)
    assert set_mode(mia.machine, "person-asking").ok
    assert [route for route, works in routes_to_the_mailbox(mia).items() if works] == []
    assert ChatTurn(mia, contact="ct").search().code == REFUSED
    through_a_link = {"X-Ravi-Exec-Context": context_header(speaker={"kind": "agent", "contactId": "ct"})}
    for caller in (mia.machine, ChatTurn(mia, contact="ct").http):
        assert [one["slug"] for one in caller.get("/api/cli/projects").json()["projects"]] == ["mias"]
        created = caller.post("/api/cli/projects", json={"slug": "new"}, headers=through_a_link)
        assert code_of(created) == "ORG_ACCESS_DENIED"

    before, mia.machine = mia.machine, mia.log_in(key=KEY)
    assert id_of(before) == id_of(mia.machine) and standing(before) == "AUTH_REQUIRED"
    assert len(mia.machine.get("/api/cli/projects").json()["projects"]) == 2
    assert [route for route, works in routes_to_the_mailbox(mia).items() if not works] == []


def test_a_hand_over_keeps_shared_accounts_and_nothing_that_named_the_old_operator(console, mia, ben):
    cy = console.member("cy@acme.example")
    SharedAccount(mia, mia).share(ben, "support").allow_reading()
    set_mode(ben.machine, "shared", "support")
    set_mode(ben.machine, "person-asking")
    link(ben, "ct_mia", mia)
    consent(mia, ChatTurn(ben, contact="ct_mia").search())
    add_job(ben.machine)
    ben.agent().send()
    turn = ChatTurn(ben, "operator", "none")
    assert turn.search().ok
    assert act(ben, "hand-over", ben.machine, operator=cy.membership.pk).status_code == 403

    assert act(mia, "hand-over", ben.machine, operator=cy.membership.pk).ok
    assert (
        standing(ben.machine) == "AUTH_EXPIRED" and ben.machine.refresh().json()["user"]["email"] == cy.email
    )
    assert ChatTurn(ben, "contact", "group", "anyone", agent="support").search().ok
    assert turn.search().code == ben.agent(via="upstream").search().code == REFUSED
    assert ChatTurn(ben, contact="ct_mia").search().code == "CONNECTOR_NOT_LINKED"
    link(ben, "ct_mia", mia)
    asked = ChatTurn(ben, contact="ct_mia").search()
    assert cy.email in mia.browser.read(asked.details["consentUrl"])
    assert not Job.objects.all() and not Approval.objects.filter(state="pending")
    assert f"Handed to {cy.email}" in mia.browser.read("/audit")

    assert mia.browser.submit(f"/members/{ben.membership.pk}/remove").ok
    console.sweep()
    assert ChatTurn(ben, "contact", "group", "anyone", agent="support").search().ok


def test_whom_a_machine_cannot_be_handed_to(console, mia):
    ada, cy = console.member("ada@acme.example", role="admin"), console.member("cy@acme.example")
    machine, twin = ada.log_in(key=KEY), cy.log_in(key=KEY)
    for heir in (mia, ada, console.member("x@x.example", org="x")):
        assert act(ada, "hand-over", machine, operator=heir.membership.pk).status_code == 400
    assert act(ada, "hand-over", machine, operator=cy.membership.pk).status_code == 409
    twin.post("/api/cli/auth/logout", json={})
    assert act(ada, "hand-over", machine, operator=cy.membership.pk).ok
    mia.browser.submit(f"/members/{cy.membership.pk}/remove")
    assert act(ada, "hand-over", machine, operator=ada.membership.pk).status_code == 409
