"""What holds with and without the sandbox."""

import fcntl
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ravi_cli.errors import CliError
from ravi_cli.runtime.sandbox.program import ConsoleAccess, Outcome


def test_a_program_reads_stdin_and_reports_how_it_ended(either):
    assert either("cat; echo oops >&2; exit 3", stdin="olá".encode()) == Outcome(3, "olá", "oops\n")
    assert either("kill -TERM $$").exit_code == 143
    assert either("yes | head -1") == Outcome(0, "y\n", "")
    assert either("no-such-program").exit_code == 127


def test_only_the_programs_own_environment_is_passed_on(either, monkeypatch):
    monkeypatch.setenv("DAEMONS_KEY", "planted-secret")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    said = either("env", env={"OWN": "a b"}).stdout
    assert {"OWN=a b", "TZ=Asia/Tokyo"} <= set(said.splitlines())
    assert "planted-secret" not in said and "RAVI_TURN_TOKEN" not in said
    assert either("echo $RAVI_TURN_TOKEN", console=ConsoleAccess("http://localhost:1", "t")).stdout == "t\n"


def test_home_and_work_are_kept_for_the_next_run(either, folder):
    either("echo 1 > ~/a; echo 2 > b")
    assert either("cat ~/a b").stdout == "1\n2\n"
    assert either("cat ~/a b", folder=folder.with_name("two")).stdout == ""


def test_a_symlink_in_place_of_home_is_not_followed(either, folder, home):
    folder.mkdir(parents=True)
    (folder / "home").symlink_to(home / ".ravi")
    assert either("ls ~") == Outcome(0, "", "")
    assert (home / ".ravi/login").exists()


def test_files_and_mounts_are_in_the_turns_folder(either, home):
    (skills := home / "state/skills").mkdir()
    (skills / "one").write_text("skill")
    said = either(
        'cd "$RAVI_TURN_DIR"; cat a/b skills/one', files={"a/b": b"file "}, mounts={"skills": skills}
    )
    assert said.stdout == "file skill"


@pytest.mark.parametrize("names", [["../a"], ["/a"], [""], ["a", "a/b"]])
def test_a_file_cannot_be_named_out_of_the_turns_folder(either, names):
    with pytest.raises(CliError, match="cannot name"):
        either("true", files=dict.fromkeys(names, b""))


def test_ravi_runs_without_the_operators_login(either):
    said = either("mkdir ravi_cli; echo 'exit(9)' > ravi_cli/__init__.py; ravi whoami")
    assert "not logged in" in said.stderr


def test_a_slow_program_is_ended_and_keeps_what_it_said(either):
    said = either("echo begun; trap '' TERM; sleep 30", seconds=0.3)
    assert said == Outcome(None, "begun\n", "", timed_out=True)


def test_a_program_can_be_stopped(either):
    stop = threading.Event()
    threading.Timer(0.1, stop.set).start()
    assert either("exec >&- 2>&-; sleep 30", stop=stop) == Outcome(None, "", "", stopped=True)


def test_output_is_capped(either):
    assert either("printf abcd", max_output=4) == Outcome(0, "abcd", "")
    assert either("yes", max_output=4) == Outcome(None, "y\ny\n", "", cut=True)


def test_unread_stdin_and_a_flood_on_stderr_do_no_harm(either):
    said = either("yes | head -c 20000000 >&2; echo end >&2", stdin=b"x" * 5_000_000)
    assert said.exit_code == 0 and said.stderr.endswith("end\n") and len(said.stderr) < 5000
    assert either("wc -c", stdin=b"x" * 5_000_000).stdout.strip() == "5000000"


def test_background_children_end_with_the_program(either, folder):
    script = (
        b"import fcntl, os, time\nfcntl.flock(os.open('lock', os.O_CREAT), 2)\nos.fork() or time.sleep(30)"
    )
    started = time.monotonic()
    assert either("python3 -S", stdin=script).exit_code == 0
    with (folder / "work/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    assert time.monotonic() - started < 10


def test_programs_run_side_by_side_and_leave_nothing_open(either, folder):
    def one(number):
        return either("cat", stdin=b"%d" % number, folder=folder.with_name(str(number))).stdout

    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(one, range(24))) == [str(number) for number in range(24)]
    for thread in threading.enumerate():
        if thread.name.startswith("sandbox-"):
            thread.join(5)
    assert len(os.listdir("/dev/fd")) <= before  # noqa: PTH208
