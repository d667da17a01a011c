import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from agents_directory.requests.models import AgentRequest
from agents_directory.work.models import Work
from approvals.models import Approval
from connectors.models import Share
from crons.models import Job
from tests.chats import ChatTurn, SharedAccount, ask_to_link, consent, link, set_mode
from tests.clock import later
from tests.crons.jobs import add_job
from tests.factories import AgentRequestFactory, ChatLinkFactory, WorkFactory
from tests.machines.fleet import act, code_of, id_of, install, make_code, require_approval, row_of, standing
from tests.people import Machine

KEY = "k" * 43


@pytest.fixture
def ben(console):
    return console.member("ben@acme.example")


def test_every_token_ends_at_once_and_other_machines_work_on(mia, ben):
    other, turn = ben.log_in("other"), ChatTurn(ben, "operator", "none")
    assert standing(ben.machine) == code_of(turn.http.get("/api/cli/projects")) == "ok"
    assert mia.browser.get(f"/machines/{id_of(ben.machine)}/remove").ok and standing(ben.machine) == "ok"
    assert act(mia, "remove", ben.machine).ok
    assert standing(ben.machine) == code_of(ben.machine.refresh()) == "INSTALLATION_REVOKED"
    assert turn.search().code == "INSTALLATION_REVOKED"
    assert ben.machine.post("/mcp", json={}).status_code in {401, 403}
    assert standing(other) == "ok"
    assert "desk-1" not in ben.browser.read("/accounts/machines") + ben.browser.read("/machines")
    assert "desk-1" in ben.browser.read("/machines?show=removed")
    assert "Machine removed" in mia.browser.read("/audit")
    assert act(mia, "remove", ben.machine).status_code == 409


def test_no_new_login_undoes_it(console, mia, ben):
    removed, cy = ben.log_in(key=KEY), console.member("cy@acme.example")
    code = make_code(mia, ben)
    act(mia, "remove", removed)
    again = ben.log_in(key=KEY)
    returning = [again, ben.log_in(), install(console, code), cy.log_in(key=KEY)]
    assert {standing(machine) for machine in returning} == {"INSTALLATION_PENDING"}
    assert standing(cy.log_in()) == "ok"
    asking = Machine(console.url)
    asking.start_login()
    assert "wait for an admin" in ben.browser.read(asking.codes["verification_uri_complete"])
    assert "wait for an admin" not in cy.browser.read(asking.codes["verification_uri_complete"])

    assert act(ben, "approve", again).status_code == 403
    assert "removed from the organization before" in mia.browser.read(f"/machines/{id_of(again)}")
    assert act(mia, "approve", again).ok
    assert (standing(again), standing(removed)) == ("ok", "INSTALLATION_REVOKED")
    assert act(mia, "approve", removed).status_code == 409
    assert standing(ben.log_in()) == "INSTALLATION_PENDING"


def test_a_hold_outlives_the_membership_until_an_admin_lifts_it(console, mia, ben):
    act(ben, "remove", ben.machine)
    assert mia.browser.submit(f"/members/{ben.membership.pk}/remove").ok
    ben = console.member(ben.email)
    assert standing(ben.log_in()) == "INSTALLATION_PENDING"
    assert mia.browser.submit(f"/machines/holds/{ben.membership.pk}/lift").ok
    assert standing(ben.log_in()) == "ok"


def test_nothing_of_a_removed_machine_stays_usable(mia, ben):
    ben.connected()
    shared = SharedAccount(mia, mia).share(ben, "support")
    link(ben, "ct_mia", mia)
    set_mode(ben.machine, "person-asking")
    set_mode(ben.machine, "person-asking", "other")
    consent(mia, ChatTurn(ben, contact="ct_mia").search())
    links = [
        ChatTurn(ben, contact="ct_mia", agent="other").search().details["consentUrl"],
        ask_to_link(ben, "ct_2").json()["approveUrl"],
    ]
    mia.browser.submit(f"/crons/{add_job(mia.machine)['id']}", {"action": "pause"})
    job = add_job(ben.machine)
    ben.agent().send()
    ben.machine.post(
        "/api/tools/gmail.message.send", json={"to": ["a@x.example"], "subject": "s", "body": "b"}
    )
    WorkFactory(machine=row_of(ben.machine), kind="cron", subject=job["id"])
    AgentRequestFactory(sender=row_of(mia.machine), target=row_of(ben.machine))
    assert (
        all(mia.browser.get(url).ok for url in links)
        and Approval.objects.filter(state="pending").count() == 2
    )

    act(mia, "remove", ben.machine)
    assert not any(mia.browser.get(url).ok for url in links)
    assert not Approval.objects.filter(state="pending") and not Work.objects.all() and not Share.objects.all()
    assert not mia.membership.consents.all() and not mia.membership.chat_links.all()
    assert [one.machine_id for one in Job.objects.all()] == [id_of(mia.machine)]
    assert AgentRequest.objects.get().failure == "The machine was removed."
    assert not shared.change("share", machine=id_of(ben.machine), agent="support", groups="on").ok


def test_admins_can_approve_every_new_machine(console, mia, ben):
    ben.log_in(key=KEY)
    require_approval(mia)
    assert standing(ben.log_in(key=KEY)) == "ok"
    new, server = ben.log_in(), install(console, make_code(mia, ben))
    assert standing(new) == standing(server) == "INSTALLATION_PENDING"
    assert not new.post("/api/turns", json={}).ok and not new.get("/cli/connect/list").ok
    with later(hours=1):
        assert new.refresh().json()["awaitsAdmin"] and standing(new) == "INSTALLATION_PENDING"
    act(mia, "approve", new)
    act(mia, "remove", server)
    assert (standing(new), standing(server)) == ("ok", "INSTALLATION_REVOKED")
    require_approval(mia, "off")
    assert standing(ben.log_in()) == "ok"


def test_a_chat_link_costs_only_its_deletion_and_its_audit_row(mia, ben):
    client = Client(headers={"Cookie": "; ".join(f"{k}={v}" for k, v in mia.browser.cookies.items())})

    def queries(machine, links):
        ChatLinkFactory.create_batch(links, machine=row_of(machine), membership=mia.membership)
        with CaptureQueriesContext(connection) as seen:
            assert client.post(f"/machines/{id_of(machine)}/remove").status_code == 302
        return sum("SAVEPOINT" not in query["sql"] for query in seen)

    one, many = ben.log_in("one"), ben.log_in("many")
    assert queries(many, 11) - queries(one, 1) == 2 * 10
