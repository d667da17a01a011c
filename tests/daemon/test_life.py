"""Starting and stopping, logins that come and go, and a machine with no sandbox."""

import json
import socket
from pathlib import Path

import pytest

from tests.chats import set_mode
from tests.crons.jobs import add_job, shown
from tests.daemon.conftest import SECRET
from tests.daemon.machines import OBEDIENT
from tests.daemon.test_waking import decide
from tests.journeys.terminal import eventually
from tests.sandbox.marks import needs_sandbox


def test_start_status_restart_logs_and_stop(bare):
    assert bare("daemon", "status", "--json").refusal == (1, "DAEMON_NOT_RUNNING")
    bare.agent("desk", 'echo "$GREETING"', "--env", "GREETING")
    bare.callback(bare, "daemon", "stop")
    first = bare.ok("daemon", "start", "--json").json
    assert first["changed"] and first["trouble"] == "Not logged in."
    assert bare.ok("daemon", "start", "--json").json == first | {"changed": False}
    assert bare("daemon", "run", "--json").refusal == (1, "DAEMON_RUNNING")

    (bare.state / ".env").write_bytes(b"\xef\xbb\xbfGREETING=hello\r\n")
    assert bare.ok("daemon", "restart", "-m", "a new key", "--json").json["pid"] != first["pid"]
    assert bare.send("hi") == "hello"
    assert "a new key" in bare.ok("daemon", "logs").out
    assert bare.ok("daemon", "stop", "--json").json["changed"]
    assert not bare.ok("daemon", "stop", "--json").json["changed"]
    assert not any(
        path.stat().st_mode & 0o077 for path in (bare.state / "machine", *bare.state.rglob("*.sqlite3"))
    )


@needs_sandbox
@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_no_turn_outlives_the_daemon(bare, how):
    bare.agent("desk", "while :; do echo >> alive; sleep 0.01; done").run_daemon()
    command = bare.start("sessions", "send", "desk", "go")
    alive = eventually(lambda: list(bare.state.rglob("alive")))[0]
    folder = Path((bare.state / "machine/daemon.address").read_text()).parent
    getattr(bare.daemon.process, how)()
    assert command.finish().code == 1
    bare.daemon.finish()
    bare.run_daemon()
    size = alive.stat().st_size
    assert bare.ok("daemon", "status", "--json").json["turns"] == 0
    assert alive.stat().st_size == size and not folder.exists()


@needs_sandbox
def test_another_login_suspends_the_first_ones_work_and_inherits_nothing(box, mia, console):
    ben = console.member("ben@acme.example").connected()
    box.agent().agent("shell", OBEDIENT).run_daemon().link_chat("mia", mia)
    box.send("ravi gmail list | tee mail.txt", "shell")
    asked = box.chat("mia", "send ana@partner.example Hello")
    slow = box.start("sessions", "send", "shell", "touch started; sleep 60")
    eventually(lambda: list(box.state.rglob("started")))

    box.take_login(ben)
    assert "login changed" in slow.finish().err
    box.logged(f"as {ben.email}")
    decide(mia, asked)
    assert SECRET not in box.send("cat - mail.txt; ravi gmail list", "shell")
    assert SECRET not in box.chat("mia", "inbox")
    assert mia.mailbox.sent == ben.mailbox.sent == []

    box.take_login(mia)
    assert "I have sent it" in box.arrives("mia")
    assert SECRET in box.send("cat mail.txt", "shell")


def test_it_waits_for_a_login_and_for_its_console(bare, mia):
    bare.agent().run_daemon()
    assert "not logged in" in bare.ok("sessions", "send", "desk", "inbox").err

    with socket.create_server(("127.0.0.1", 0)) as closed:
        gone = f"http://127.0.0.1:{closed.getsockname()[1]}"
    bare.take_login(mia).stored_login(consoleUrl=gone)
    bare.logged("Cannot reach the Console")
    outcome = bare.ok("sessions", "send", "desk", "hello")
    assert "I know a few words" in outcome.out and "Cannot reach the Console" in outcome.err
    assert bare.daemon.said.count("Trying again") == 1

    bare.take_login(mia)
    eventually(lambda: bare.ok("daemon", "status", "--json").json["connected"])
    assert bare.send("inbox") == "The inbox is empty."


def test_without_a_sandbox_only_the_operators_own_turns_run(box, mia):
    broken = box.folder / "bin"
    broken.mkdir()
    (broken / "bwrap").write_text(
        "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n"
    )
    (broken / "bwrap").chmod(0o700)
    box.env["PATH"] = f"{broken}:{box.env['PATH']}"
    box.agent().run_daemon()

    own = box.ok("sessions", "send", "desk", "inbox")
    assert SECRET in own.out and "without a sandbox" in own.err
    assert box("chat", "desk", "inbox", "--as", "ben", "--json").refusal == (1, "SANDBOX_UNAVAILABLE")
    checked = box("agents", "check", "desk", "--json")
    assert checked.refusal == (1, "SANDBOX_UNAVAILABLE") and "namespace" in json.dumps(checked.json).lower()
    job = add_job(mia.machine, shell="touch escaped")
    mia.machine.post(f"/api/crons/{job['id']}/run")
    assert "needs a sandbox" in eventually(lambda: shown(mia.machine, job)["lastError"])
    box.ok("settings", "set", "require-sandbox", "Yes")
    assert box("sessions", "send", "desk", "inbox", "--json").refusal == (1, "SANDBOX_UNAVAILABLE")


def test_a_new_agent_of_a_deleted_ones_id_starts_afresh_even_if_the_console_was_away(box, mia):
    box.agent("desk", "cat").run_daemon()
    set_mode(mia.machine, "shared")
    box.send("an old plum")
    assert box("agents", "delete", "desk").code == 3
    (box.state / "cloud-auth/active.json").unlink()
    assert not box.ok("agents", "delete", "desk", "--execute", "--json").json["reported"]
    assert list((box.state / "machine/sessions").iterdir()) == []
    box.agent("desk", "cat").take_login(mia)
    assert "plum" not in box.send("hello")
    assert mia.machine.get("/api/agents/desk/modes/google").json()["mode"] == "owner"
