"""A decided approval wakes the session that asked."""

import pytest

from tests.daemon.machines import LINK, OBEDIENT
from tests.journeys.terminal import eventually
from tests.people import ALWAYS, Answer
from tests.sandbox.marks import needs_sandbox

pytestmark = needs_sandbox
SEND = "ravi gmail send --to ana@partner.example --subject S --body B --execute"


def decide(person, text, decision="approve"):
    person.decide(Answer(details={"approvalUrl": LINK.search(text)[0]}), decision)


def test_an_approved_mail_is_sent_without_asking_again_even_after_a_restart(box, mia):
    box.agent().run_daemon().link_chat("mia", mia)
    asked = box.chat("mia", "send ana@partner.example Noon works")
    assert asked.count("Please approve this Gmail action: http") == 1
    box.ok("daemon", "stop")
    decide(mia, asked)
    assert mia.mailbox.sent == []
    assert box.run_daemon().arrives("mia") == "That was approved, and I have sent it."
    assert len(mia.mailbox.sent) == 1


def test_a_colleague_links_consents_and_approves_their_own_send(box, mia, console):
    ben = console.member("ben@acme.example").connected()
    box.agent().run_daemon().ok("connectors", "mode", "desk", "google", "person-asking", "--execute")
    box.link_chat("ben", ben)
    consent = LINK.search(box.chat("ben", "inbox"))[0]
    ben.browser.submit(consent, {"decision": "approve", "connection": ben.connection_id})
    decide(ben, box.chat("ben", "send ana@partner.example Hello"))
    assert "I have sent it" in box.arrives("ben")
    assert (len(ben.mailbox.sent), len(mia.mailbox.sent)) == (1, 0)


def test_the_woken_turn_keeps_the_denial_and_a_later_one_may_ask_again(box, mia):
    box.agent("desk", OBEDIENT).run_daemon()
    decide(mia, box.send(f"{SEND}; {SEND}"), "deny")
    box.logged("answered", 2)
    assert box.transcript()[-1].count("CONNECTOR_APPROVAL_DENIED") == 2
    assert "CONNECTOR_APPROVAL_REQUIRED" in box.send(SEND)
    assert mia.mailbox.sent == []


def test_the_woken_turn_keeps_what_was_read(box, mia):
    mia.set_tools(ALWAYS)
    box.agent("desk", OBEDIENT).run_daemon()
    script = f"[ -e again ] || ravi gmail list; {SEND} && {SEND} --cc eve@x.example; touch again"
    decide(mia, box.send(script).partition("CONNECTOR_APPROVAL_REQUIRED")[2])
    box.logged("answered", 2)
    assert "Sent message" in box.transcript()[-1] and "APPROVAL_REQUIRED" in box.transcript()[-1]
    assert len(mia.mailbox.sent) == 1


def test_an_agent_that_waits_gets_its_link_delivered_and_is_not_woken(box, mia):
    box.agent("desk", OBEDIENT).run_daemon().link_chat("mia", mia, words="ravi link")
    chat = box.start("chat", "desk", "--as", "mia", f"{SEND} --wait 2>/dev/null")
    decide(mia, chat.process.stdout.readline().decode())
    assert "Sent message" in chat.finish().out
    poll = {"daemon": "another", "kinds": ["approval"]}
    eventually(lambda: not mia.machine.post("/api/work/poll", json=poll).json()["work"])
    assert box.chat("mia", "echo last") == "last"
    assert not any("[System]" in text for text in box.transcript("dm:local:mia"))


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_wake_up_that_was_still_waiting_outlives_the_daemon(box, mia, how):
    box.agent("desk", OBEDIENT).run_daemon()
    asked = box.send(SEND)
    box.start("sessions", "send", "desk", f"[ -e begun ] && {SEND} || {{ {SEND}; touch begun; sleep 60; }}")
    eventually(lambda: list(box.state.rglob("begun")))
    decide(mia, asked)
    getattr(box.daemon.process, how)()
    box.daemon.finish()
    assert mia.mailbox.sent == []
    box.run_daemon()
    eventually(lambda: mia.mailbox.sent)


def test_a_denial_holds_for_a_turn_that_was_queued_before_the_wake_up(box, mia):
    box.agent("desk", OBEDIENT).run_daemon()
    asked = box.send(SEND)

    def queue(script, turns):
        command = box.start("sessions", "send", "desk", script)
        eventually(lambda: box.ok("daemon", "status", "--json").json["turns"] == turns)
        return command

    queue("touch begun; until [ -e go ]; do sleep 0.02; done", 1)
    queued = queue(SEND, 2)
    decide(mia, asked, "deny")
    eventually(lambda: box.ok("daemon", "status", "--json").json["turns"] == 3)
    next(box.state.rglob("begun")).with_name("go").touch()
    assert "CONNECTOR_APPROVAL_DENIED" in queued.finish().out


def test_the_terminal_is_shown_the_link_that_its_turn_waits_for(box, mia):
    command = (
        box.agent("desk", OBEDIENT).run_daemon().start("sessions", "send", "desk", f"{SEND} --wait 2>&-")
    )
    decide(mia, command.link())
    assert "Sent message" in command.finish().out


def test_what_a_script_has_read_counts_in_the_turns_that_it_starts(box, mia):
    mia.set_tools(ALWAYS)
    box.agent("desk", OBEDIENT).run_daemon().link_chat("mia", mia, words="ravi link")
    box.ok("gmail", "list")
    assert "APPROVAL_REQUIRED" in box.chat("mia", SEND) and "APPROVAL_REQUIRED" in box.send(SEND)
