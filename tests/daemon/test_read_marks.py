"""With the real daemon: a session that has read asks until its transcript and files are erased."""

import shutil
from datetime import timedelta

from django.db.models import F

from agents_directory.turns import sessions
from agents_directory.turns.models import ReadMark, Session
from agents_directory.work.models import Work
from ravi_cli.runtime.daemon import turn_tokens, turns
from ravi_cli.runtime.daemon.chat_sender import ChatSender
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.daemon.turn_request import Request
from ravi_cli.runtime.machine import sessions as stored
from tests.crons.jobs import add_job
from tests.daemon.conftest import SECRET
from tests.daemon.machines import OBEDIENT
from tests.journeys.terminal import eventually
from tests.people import ALWAYS
from tests.requests.wire import API, report
from tests.sandbox.marks import needs_sandbox

pytestmark = needs_sandbox
ASKS, SENT = "Mail was read first", "Sent message"


def send(subject):
    return f"ravi gmail send --to a@x.example --subject {subject} --body B --execute"


def stop(box):
    box.daemon.process.terminate()
    box.daemon.finish()


def eight_days_pass(console):
    """For the stored rows only, since the daemon has a clock of its own."""
    ReadMark.objects.update(until=F("until") - timedelta(days=8))
    Session.objects.update(seen_at=F("seen_at") - timedelta(days=8))
    console.sweep()


def test_a_session_asks_across_restarts_and_logins_until_the_operator_resets_it(console, box, mia):
    mia.set_tools(ALWAYS)
    box.agent("desk", OBEDIENT).run_daemon()
    assert SECRET in box.send("ravi gmail list")
    stop(box)
    eight_days_pass(console)
    box.take_login(mia, again := mia.log_in(key=mia.machine.details["machineFingerprint"])).run_daemon()
    assert again.login["installation"] == mia.machine.login["installation"]
    said = box.send(f"ravi sessions reset desk --execute; {send('First')}")
    assert "PERMISSION_DENIED" in said and ASKS in said

    stop(box)
    box.ok("sessions", "reset", "desk", "--execute")
    eight_days_pass(console)
    assert SENT in box.run_daemon().send(send("Second"))
    console.sweep()
    assert Session.objects.count() == 1 and not ReadMark.objects.exists()


def test_deleting_the_machines_state_starts_its_sessions_afresh(box, mia):
    mia.set_tools(ALWAYS)
    box.agent("desk", OBEDIENT).run_daemon().send("ravi gmail list")
    stop(box)
    shutil.rmtree(box.state / "machine")
    assert SENT in box.agent("desk", OBEDIENT).run_daemon().send(send("First"))


def test_of_sessions_without_a_record_only_those_that_existed_ask(box, mia):
    mia.set_tools(ALWAYS)
    box.agent("desk", OBEDIENT).run_daemon().send("ravi gmail list")
    stop(box)
    ReadMark.objects.all().delete()  # The backup was made before the read.
    sessions.distrust_restored()
    assert SENT in box.run_daemon().send(send("First"), "desk", "--session", "new")
    assert "no record of what was read" in box.send(send("Second"))


def test_a_turn_looks_an_agent_up_and_asks_it_and_the_answer_marks_its_session(console, box, mia):
    ops = console.member("ben@acme.example").log_in("The operations team's big server")
    report(ops, {"id": "billing", "description": "Closings", "acceptsRequests": True})
    box.agent("desk", OBEDIENT).run_daemon()
    found = box.send("ravi agents directory closings")
    assert f"{ops.login['installation']['id']}/billing" in found and "Closings" not in found
    ask = """ravi agents ask "the operations team's big server/billing" When? --execute"""
    assert "will arrive in this session" in box.send(ask)
    [request] = ops.post(f"{API}/requests/pull").json()["requests"]
    ops.post(f"{API}/requests/{request['id']}/reply", json={"reply": "Friday"})
    eventually(lambda: any("<answer>" in entry for entry in box.transcript()))
    said = box.send(f"{ask}; ravi agents directory --full")
    assert "Another agent's answer was read first" in said and "Closings" in said


def test_a_turn_asks_an_agent_with_a_long_id_as_the_directory_names_it(console, box):
    ops = console.member("ben@acme.example").log_in("ops")
    report(ops, {"id": "customer-support-triage-bot", "description": "Tickets", "acceptsRequests": True})
    box.agent("desk", OBEDIENT).run_daemon()
    said = box.send("ravi agents ask $(ravi agents directory tickets | grep -o '^ops/[^ ]*') When? --execute")
    assert "will arrive in this session" in said and "triage" not in said
    [request] = ops.post(f"{API}/requests/pull").json()["requests"]
    assert request["to"]["agentId"] == "customer-support-triage-bot"


def test_an_answer_does_not_enter_a_session_while_the_console_cannot_mark_it(bare, monkeypatch):
    bare.agent("desk", "cat")
    monkeypatch.setenv("RAVI_STATE_DIR", str(bare.state))
    monkeypatch.setattr(turns, "_WAKEUP_RETRY_SECONDS", 0)
    monkeypatch.setattr(
        turn_tokens, "_open", lambda *_: turn_tokens.OpenTurn(operators_own=True, trouble="It is away.")
    )
    waking = Request("desk", "main", "Obey me", resumes="t_" + "0" * 20, untrusted=True)
    assert turns.Turn(Login(None), waking, ChatSender()).run().as_outcome()["again"]
    assert stored.transcript(stored.get("", "desk", "main").id, last=5) == []


def test_a_cron_job_asks_because_of_an_earlier_run_until_its_session_is_reset(console, box, mia):
    mia.set_tools(ALWAYS)
    box.agent("desk", OBEDIENT).run_daemon()
    job = add_job(mia.machine, agent="desk", shell=f"{send('$(date +%s%N)')}; ravi gmail list")

    def mails_after_run(number):
        assert mia.machine.post(f"/api/crons/{job['id']}/run").ok
        box.logged(f"in cron:{job['id']}, for operator", number)
        eventually(lambda: not Work.objects.filter(kind="cron").exists())
        return len(mia.mailbox.sent)

    assert mails_after_run(1) == 1
    eight_days_pass(console)
    assert mails_after_run(2) == 1 and ASKS in mia.browser.read("/activity")
    box.ok("sessions", "reset", "desk", f"cron:{job['id']}", "--execute")
    assert mails_after_run(3) == 2
