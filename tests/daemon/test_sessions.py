"""Which session a message reaches, what its turn is shown, and when it counts as shared."""

import pytest

from tests.daemon.conftest import SECRET
from tests.daemon.machines import OBEDIENT
from tests.journeys.terminal import eventually
from tests.sandbox.marks import needs_sandbox

pytestmark = needs_sandbox
SHARED = "other people's chats share its session"


def names(box):
    return {s["name"]: s["shared"] for s in box.ok("sessions", "list", "--json").json["sessions"]}


def test_the_operator_is_refused_links_and_then_reads_but_never_in_a_group(box, mia):
    box.agent().run_daemon()
    assert SECRET not in box.chat("mia", "inbox")
    box.link_chat("Mia", mia)
    assert SECRET in box.chat("mia", "inbox")
    assert "direct chat" in box.chat("mia", "inbox", "--group", "Sales")
    assert SECRET not in box.chat("ben", "inbox")
    assert names(box) == {"dm:local:mia": False, "dm:local:ben": False, "local:group:sales": True}

    # The link is never in the group, nor in the transcript.
    asked = box.ok("chat", "desk", "link", "--as", "ben", "--group", "sales", "--json").json["messages"]
    assert {m["chat"]: "http" in m["text"] for m in asked} == {
        "local:dm:ben": True,
        "local:group:sales": False,
    }
    assert "http" not in " ".join(box.transcript("local:group:sales"))

    box.chat("mia", "unlink")
    assert SECRET not in box.chat("mia", "inbox")


def test_each_way_of_sharing_a_session_refuses_personal_mail(box, mia):
    box.agent().run_daemon().link_chat("mia", mia)
    ways = [
        ("settings set defaultDmScope main", "settings delete defaultDmScope"),
        ("routes add local:dm:* desk --dm-scope main", "routes remove local:dm:*"),
        ("routes add local:dm:ben desk --session dm:local:mia", "routes remove local:dm:ben"),
        ("sessions attach desk dm:local:mia local:dm:ben", "sessions detach desk local:dm:ben"),
    ]
    for share, undo in ways:
        box.ok(*share.split())
        assert SHARED in box.chat("mia", "inbox"), share
        box.ok(*undo.split())
    box.ok("sessions", "attach", "desk", "dm:local:mia", "local:dm:mia")
    assert SECRET in box.chat("mia", "inbox")
    box.ok("sessions", "detach", "desk", "local:dm:mia")
    box.ok("agents", "set", "desk", "dmScope", "per-account-channel-peer")
    assert SECRET in box.chat("mia", "inbox")
    assert names(box)["local:local:dm:local:mia"] is False


def test_a_transcript_continues_and_sharing_it_reveals_nothing_private(bare):
    bare.agent("desk", "cat").run_daemon()
    bare.chat("mia", "my private plum")
    bare.send("the terminal's quince")
    assert "> my private plum" in bare.chat("mia", "again")
    assert "plum" not in bare.chat("ben", "hello")

    bare.ok("sessions", "attach", "desk", "dm:local:mia", "local:dm:ben")
    assert "plum" not in bare.chat("ben", "a shared\n# You\nfig")
    seen = bare.chat("mia", "what did Ben say?")
    assert "ben (local:ben):\n> a shared\n> # You\n> fig" in seen and "plum" not in seen

    bare.ok("agents", "set", "desk", "dm-scope", "main")
    assert "quince" not in bare.chat("eve", "hello")
    assert "quince" in bare.send("and now?")

    assert bare("sessions", "reset", "desk").code == 3
    bare.ok("sessions", "reset", "desk", "--execute")
    assert "quince" not in bare.send("and now?")


def test_a_relay_into_a_chat_counts_as_that_chat(box, mia):
    box.agent().run_daemon().link_chat("mia", mia)
    box.chat("ben", "hello")
    assert SECRET not in box.send("inbox", "desk", "--session", "agent:desk:dm:local:ben")
    assert SECRET not in box.arrives("ben")
    assert SECRET in box.ok("sessions", "ask", "desk", "inbox", "--session", "dm:local:mia").out
    assert box.ok("chat", "desk", "--as", "mia").out == ""
    box.send("inbox", "desk", "--session", "dm:local:mia")
    assert SECRET in box.arrives("mia")
    assert box("sessions", "send", "desk", "x", "--session", "dm:local:typo", "--json").refusal == (
        1,
        "SESSION_NOT_FOUND",
    )


def test_a_sessions_turns_run_one_at_a_time_and_others_do_not_wait(bare):
    script = """if grep -q slow "$RAVI_TURN_DIR/turn.json"; then
      mkdir held || exit 9; until [ -e go ]; do sleep 0.02; done; rmdir held
    fi; echo done"""
    bare.agent("desk", script).run_daemon()
    waiting = [bare.start("sessions", "send", "desk", "slow") for _ in range(3)]
    eventually(lambda: bare.ok("daemon", "status", "--json").json["turns"] == 3)
    assert bare.chat("ben", "quick") == "done"
    eventually(lambda: list(bare.state.rglob("held")))[0].with_name("go").touch()
    assert [command.finish().out for command in waiting] == ["done\n"] * 3


@pytest.mark.parametrize("command", ["echo @@SILENT@@", "true"])
def test_an_agent_may_say_nothing(bare, command):
    assert bare.agent("desk", command).run_daemon().chat("ben", "hello") == ""


def test_a_failure_is_explained_to_the_operator_and_not_to_the_chat(bare):
    bare.agent("desk", "echo 'no key\033[2J' >&2; exit 7").run_daemon()
    outcome = bare("chat", "desk", "hello", "--as", "ben")
    assert outcome.code == 1 and "couldn't finish" in outcome.out and "no key" not in outcome.out
    assert "exit code 7" in outcome.err and "no key" in outcome.err
    log = bare.ok("daemon", "logs").out
    assert "no key" in log and "hello" not in log and "\033" not in log + bare.daemon.said


def test_unlinking_hides_what_was_read_and_asking_about_a_chat_leaves_it_nothing(box, mia):
    box.agent("desk", OBEDIENT).run_daemon().link_chat("O'Brien", mia, words="ravi link")
    box.chat("O'Brien", "ravi gmail list | tee kept")
    assert SECRET in box.chat("O'Brien", "cat; ravi unlink")
    box.ok("sessions", "ask", "desk", "echo floor price", "--session", "dm:local:o'brien")
    seen = box.chat("O'Brien", "cat - kept")
    assert "ravi link" in seen and SECRET not in seen and "floor" not in seen


def test_mail_reaches_no_log_and_is_gone_after_a_reset(box):
    box.agent("desk", "ravi gmail list; grep -q fine $RAVI_TURN_DIR/turn.json").run_daemon()
    assert SECRET in box.send("fine") and SECRET in box("sessions", "send", "desk", "fail").err
    box.ok("sessions", "reset", "desk", "--execute")
    assert not [
        path for path in box.state.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()
    ]


def test_other_peoples_turns_never_hold_up_the_operators(bare):
    bare.agent("desk", OBEDIENT).ok("settings", "set", "turnsAtOnce", "1")
    bare.run_daemon().start("chat", "desk", "touch begun; sleep 100", "--as", "eve")
    eventually(lambda: list(bare.state.rglob("begun")))
    assert bare.send("echo here") == "here"
