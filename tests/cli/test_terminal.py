import os
import shlex
import signal
import sys
import threading

import click
import pytest

from ravi_cli import main
from tests.cli.stub import HANG_UP, SEND, refusal, result

HOSTILE = "a\x1b]0;x\x07\x9b2J\u202e\u2066\r\x08\ud800\nFrom: boss"
READ = "gmail.message.read"


def command_paths(command=main.ravi, path=()):
    yield path
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from command_paths(command.get_command(None, name), (*path, name))


@pytest.mark.parametrize("path", list(command_paths()), ids=" ".join)
def test_every_help_has_an_example_that_parses(ravi, monkeypatch, path):
    monkeypatch.setattr("ravi_cli.terminal.command.Command.invoke", lambda self, ctx: None)
    monkeypatch.setattr("ravi_cli.commands.jobs.base.agent_named", str)
    for example in ravi(*path, "--help").out.split("Example:\n")[1].splitlines():
        assert ravi(*shlex.split(example)[1:], "--json").code == 0


@pytest.mark.parametrize(
    "args", ["nope", "gmail nope", "gmail read", "gmail list --max 0", "connectors show .."]
)
def test_misuse_exits_2_in_either_form(ravi, console, args):
    plain, as_json = ravi(*args.split()), ravi(*args.split(), "--json")
    assert (plain.code, plain.out, plain.err[:12]) == (2, "", "USAGE_ERROR:")
    assert (as_json.code, as_json.error["code"]) == (2, "USAGE_ERROR")


def test_misuse_tells_a_program_what_the_command_takes(ravi, console):
    mistyped = ravi("gmail", "read", "m", "--fromat", "full", "--json").error
    assert (mistyped["usage"], mistyped["suggestions"]) == ("ravi gmail read [OPTIONS] ID", ["--format"])
    assert {"--format", "--connector", "--json"} <= set(mistyped["acceptedFlags"])
    assert "--only-to" in ravi("connectors", "restrict", "c_1", "--json").error["acceptedFlags"]


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_mail_cannot_control_the_terminal(ravi, console, flags):
    console.tool(READ, result(id="m", headers={"subject": HOSTILE}, body={"text": HOSTILE}))
    console.tool("gmail.message.list", result(messages=[{"id": "m", "from": HOSTILE, "date": HOSTILE}]))
    console.tool("gmail.label.list", refusal(400, HOSTILE, issues=[HOSTILE], approvalLink=HOSTILE))
    for args in (["read", "m"], ["list"], ["labels"]):
        shown = ravi("gmail", *args, *flags)
        assert "boss" in shown.out + shown.err
        assert (shown.out + shown.err).replace("\n", "").isprintable()


def test_a_subject_cannot_forge_a_header(ravi, console):
    console.tool(READ, result(id="m", headers={"subject": HOSTILE}))
    assert "\nFrom:" not in ravi("gmail", "read", "m").out


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "latin-1"])
def test_any_terminal_can_show_mail_and_json_stays_exact(ravi, console, encoding):
    text = f"Olá 世界 😀 {HOSTILE}"
    console.tool(READ, result(id="m", body={"text": text, "nextOffset": 9}))
    assert "ravi gmail read m --offset 9" in ravi("gmail", "read", "m", encoding=encoding).err
    assert ravi("gmail", "read", "m", "--json", encoding=encoding).json["result"]["body"]["text"] == text


def test_a_list_fits_the_terminal_without_cutting_ids(ravi, console):
    os.environ["COLUMNS"] = "70"
    row = {
        "id": "f" * 24,
        "from": "Ana " * 20,
        "subject": "界" * 90,
        "date": "Mon, 4 Jan 2027 09:00:00 +0000",
    }
    console.tool("gmail.message.list", result(messages=[row]))
    line = ravi("gmail", "list", terminal=True).out.splitlines()[1]
    assert line.startswith(row["id"])
    assert len(line) + line.count("界") <= 70


def test_a_calendar_that_failed_is_unknown_never_free(ravi, console):
    calendars = [{"id": "a", "busy": []}, {"id": "b", "busy": [], "errors": [{"reason": "notFound"}]}]
    console.tool("gcal.freebusy.query", result(calendars=calendars))
    free, failed = ravi("calendar", "freebusy").out.splitlines()
    assert (free, failed[:10]) == ("a: free", "b: unknown")


def test_an_all_day_event_ends_on_its_last_day(ravi, console):
    trip = {"summary": "Trip", "allDay": True, "start": "2027-01-04", "end": "2027-01-06"}
    console.tool("gcal.event.list", result(events=[trip]))
    assert "Mon 2027-01-04 to Tue 2027-01-05  Trip" in ravi("calendar", "events").out


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line(spawn, console):
    console.tool(READ, result(id="m"))
    process = spawn("gmail", "read", "m", prelude="import os; os.dup2(os.open('/dev/full', os.O_WRONLY), 1)")
    [line] = process.communicate()[1].splitlines()
    assert (process.returncode, line.split(":")[0]) == (1, "OUTPUT_FAILED")


def test_a_closed_pipe_is_quiet(spawn, console):
    console.tool(READ, result(id="m", body={"text": "line\n" * 100_000}))
    with spawn("gmail", "read", "m") as process:
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.parametrize(
    ("args", "tool", "code"),
    [
        (("gmail", "read", "m"), READ, "INTERRUPTED"),
        ((*SEND, "--execute"), "gmail.message.send", "CONNECTOR_SEND_UNKNOWN"),
    ],
)
def test_ctrl_c_says_what_is_known(spawn, console, args, tool, code):
    arrived, over = threading.Event(), threading.Event()

    def stall(request):
        arrived.set()
        over.wait(10)
        return HANG_UP

    console.tool(tool, stall)
    # A test run in the background hands its children an ignored SIGINT.
    process = spawn(*args, prelude="import signal; signal.signal(signal.SIGINT, signal.default_int_handler)")
    arrived.wait(10)
    process.send_signal(signal.SIGINT)
    _, talk = process.communicate()
    over.set()
    assert talk.startswith(f"{code}:")


def test_reading_imports_only_what_it_needs(spawn, console):
    console.tool(READ, result(id="m"))
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    loaded = set(spawn("gmail", "read", "m", prelude=report).communicate()[0].split())
    assert "ravi_cli.commands.gmail" in loaded
    unwanted = {"django", "filelock", "dotenv", "webbrowser", "tzlocal", "subprocess", "importlib.metadata"}
    assert not loaded & {*unwanted, "ravi_cli.commands.auth.login", "ravi_cli.commands.gmail.writes"}
