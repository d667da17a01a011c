"""The real daemon and the libraries' real clients, against a local Slack and a local WhatsApp."""

import pytest

from tests.channels.slack_server import SlackServer
from tests.channels.whatsapp_server import RE_ENGAGEMENT, WhatsAppServer
from tests.chats import SharedAccount
from tests.daemon.conftest import SECRET, bare, box  # noqa: F401
from tests.daemon.machines import LINK, OBEDIENT
from tests.daemon.test_waking import decide
from tests.journeys.terminal import eventually
from tests.sandbox.marks import needs_sandbox

pytestmark = needs_sandbox
on_slack = pytest.mark.parametrize("service", [SlackServer], indirect=True)
on_whatsapp = pytest.mark.parametrize("service", [WhatsAppServer], indirect=True)


class Someone:
    def __init__(self, service, name):
        self.service, self._read = service, {}
        self.person = service.person(name, email=f"{name.lower()}@acme.example")

    def hears(self, group=None):
        sent = (
            (lambda: self.service.sent_to_group(group))
            if group
            else lambda: self.service.sent_to(self.person)
        )
        position = self._read.get(group, 0)
        self._read[group] = position + 1
        return eventually(lambda: sent()[position:])[0]

    def asks(self, text, group=None):
        self.event = self.service.say(self.person, text, **({"group": group} if group else {}))
        return self.hears(group)

    def approve_link(self, text, member):
        form = {"decision": "approve", "number": getattr(self.person, "phone", "")}
        return member.browser.submit(LINK.search(text)[0], form)

    def links(self, member):
        assert "Chat linked" in self.approve_link(self.asks("hello"), member).text
        return self


@pytest.fixture(params=[SlackServer, WhatsAppServer])
def service(request, box):
    with request.param() as server:
        server.box = box
        box.env |= server.env
        box.agent().run_daemon().ok("instances", "add", *server.add_arguments, "--agent", "desk")
        server.wait_until_connected()
        yield server
        box.daemon.process.terminate()
        said = box.daemon.finish().err
    secrets = [value for name, value in server.env.items() if not name.endswith("URL")]
    assert "Traceback" not in said and not any(secret in said for secret in (*secrets, SECRET))


def test_the_owner_is_refused_links_and_reads_and_a_redelivery_runs_no_turn(service, mia):
    owner, machine = Someone(service, "Mia"), service.box
    machine.ok("contacts", "allow", owner.person.contact_id)
    assert "can't use my owner's Gmail" in owner.asks("inbox")
    assert "Chat linked" in owner.approve_link(owner.asks("link"), mia).text
    assert "private link" in owner.hears()
    assert SECRET in owner.asks("inbox")

    service.redeliver(owner.event)
    assert "I know a few words" in owner.asks("hello")
    assert len(service.sent_to(owner.person)) == 5
    [instance] = machine.ok("instances", "list", "--json").json["instances"]
    assert instance["connected"] and instance["agents"] == ["desk"]


@on_slack
def test_someone_who_cannot_be_sent_their_link_is_told_so_without_it(service):
    ben = Someone(service, "Ben")
    service.box.ok("contacts", "allow", ben.person.contact_id)
    service.refuse(ben.person)
    said = ben.asks("link", "team") + ben.hears("team")
    assert "could not reach you in private" in said and not LINK.search(said)


def test_a_colleague_links_consents_and_approves_their_own_send(service, mia, console):
    ben, chat, machine = console.member("ben@acme.example").connected(), Someone(service, "Ben"), service.box
    machine.ok("connectors", "mode", "desk", "google", "person-asking", "--execute")
    offer = chat.asks("inbox")
    assert "I don't know you yet" in offer and machine.ok("sessions", "list", "--json").json["sessions"] == []
    forwarded = mia.browser.submit(
        LINK.search(offer)[0], {"decision": "approve", "number": "+1 555 999 0000"}
    )
    assert "Chat linked" not in forwarded.text
    assert "Chat linked" in chat.approve_link(offer, ben).text

    consent = chat.asks("inbox")
    assert consent.startswith("To use your Gmail here, approve it once: http") and "waiting" in chat.hears()
    ben.browser.submit(LINK.search(consent)[0], {"decision": "approve", "connection": ben.connection_id})
    approval = chat.asks("send ana@partner.example Hello")
    assert "waiting" in chat.hears()
    decide(ben, approval)
    assert "I have sent it" in chat.hears()
    assert (len(ben.mailbox.sent), len(mia.mailbox.sent)) == (1, 0)

    mia.browser.submit(f"/members/{ben.membership.pk}/remove")
    service.say(chat.person, "inbox")
    eventually(lambda: machine.ok("contacts", "list", "--json").json["contacts"][0]["status"] == "unknown")
    assert machine.daemon.said.count("answered") == 3


@on_slack
def test_a_group_gets_no_personal_mail_but_a_shared_account_whose_manager_approves(service, mia, console):
    owner, machine = Someone(service, "Mia").links(mia), service.box
    assert "direct chat" in owner.asks("inbox", "sales")

    ada = console.member("ada@acme.example")
    manager, guest = Someone(service, "Ada").links(ada), Someone(service, "Gus")
    shared = SharedAccount(mia, ada).share(mia).allow_reading()
    shared.mailbox.add_message(subject="Ticket 12")
    machine.ok("connectors", "mode", "desk", "google", "shared", "--execute")
    service.say(guest.person, "inbox", group="support")
    machine.logged(f"{guest.person.contact_id} is not let in")
    assert service.sent_to_group("support") == service.sent_to(guest.person) == []

    assert "I don't know you yet" in guest.asks("hello")
    machine.ok("contacts", "allow", " Gus@Acme.example")
    assert "Ticket 12" in guest.asks("inbox", "support")
    assert "manager" in guest.asks("send ana@partner.example Fixed", "support")
    decide(ada, manager.hears())
    assert "I have sent it" in guest.hears("support")
    assert len(shared.mailbox.sent) == 1 and "http" not in " ".join(service.sent_to_group("support"))


@on_slack
def test_no_secret_enters_a_turn_and_failures_reach_the_operator(service, mia):
    owner, guest, machine = Someone(service, "Mia").links(mia), Someone(service, "Gus"), service.box
    machine.ok("agents", "set", "desk", "command", OBEDIENT)
    seen = owner.asks("env; cat $RAVI_TURN_DIR/turn.json")
    assert "RAVI_AGENT_ID" in seen and not any(value in seen for value in service.env.values())

    machine.ok("contacts", "allow", "slack:*")
    service.refuse(guest.person)
    service.say(guest.person, "echo hello")
    assert "was not delivered" in owner.hears()
    assert "Not delivered to work:dm:" in machine.ok("daemon", "status").out

    machine.ok("contacts", "block", guest.person.contact_id)
    service.say(guest.person, "echo hello")
    service.say(owner.person, "touch begun; sleep 60")
    eventually(lambda: list(machine.state.rglob("begun")))
    assert machine.daemon.said.count(f"for contact:{guest.person.contact_id}") == 1
    machine.daemon.process.kill()
    machine.daemon.finish()
    machine.run_daemon()
    assert "I was restarted" in owner.hears()

    machine.ok("instances", "remove", "Work")
    assert machine.ok("routes", "list", "--json").json["routes"] == []
    eventually(lambda: machine.ok("daemon", "status", "--json").json["instances"] == {})


@on_whatsapp
def test_a_bad_signature_is_refused_and_a_closed_window_keeps_the_answer(service, mia):
    owner, machine = Someone(service, "Mia").links(mia), service.box
    assert service.say_unsigned(owner.person, "inbox") in (401, 403)
    assert "I know a few words" in owner.asks("hello")

    service.close_window(owner.person)
    machine("sessions", "send", "desk", "inbox", "--session", f"dm:{owner.person.contact_id}")
    machine.logged("kept until they next write")
    before = len(service.sent_to(owner.person))
    service.say(owner.person, "hello")
    kept, answer = eventually(lambda: len(sent := service.sent_to(owner.person)[before:]) == 2 and sent)
    assert SECRET in kept and "I know a few words" in answer

    # Not to a chat that has been unlinked since, even if it may still write.
    machine.ok("contacts", "allow", owner.person.contact_id)
    service.close_window(owner.person)
    machine("sessions", "send", "desk", "inbox", "--session", f"dm:{owner.person.contact_id}")
    machine.logged("kept until they next write", 2)
    mia.machine.post("/api/cli/link/unlink", json={"contactId": owner.person.contact_id})
    service.say(owner.person, "hello")
    assert "I know a few words" in eventually(lambda: service.sent_to(owner.person)[before + 2 :])[0]


@on_whatsapp
def test_a_number_is_allowed_before_it_writes_and_a_hidden_one_is_offered_no_link(service):
    guest, hidden = Someone(service, "Gus"), Someone(service, "Eve")
    service.box.ok("contacts", "allow", guest.person.phone)
    assert "I know a few words" in guest.asks("hello")
    service.box.ok("contacts", "block", guest.person.contact_id)
    service.box.ok("contacts", "allow", guest.person.phone)
    assert "I know a few words" in guest.asks("hello")
    hidden.person = service.person("Eve", hides_number=True)
    assert "Ask whoever runs me" in hidden.asks("hello")


@on_whatsapp
def test_a_restart_brings_no_second_template(service, mia):
    owner, machine = Someone(service, "Mia").links(mia), service.box
    assert "I know a few words" in owner.asks("hello")
    machine.ok("instances", "add", *service.add_arguments, "--agent", "desk", "--template", "answer_waiting")
    for _ in range(2):
        machine.daemon.process.terminate()
        machine.daemon.finish()
        machine.run_daemon()
        service.failures = [RE_ENGAGEMENT]
        late = machine("sessions", "send", "desk", "hello", "--session", f"dm:{owner.person.contact_id}")
        assert "kept until they next write" in late.err
        assert len(service.templates_to(owner.person)) == 1
