"""`ravi daemon`: starting, stopping and inspecting the daemon."""

import os
import subprocess
import sys
import time
from collections import deque

import click

from ravi_cli import __version__, settings, times
from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.daemon import control
from ravi_cli.runtime.machine import db
from ravi_cli.terminal.command import Group
from ravi_cli.terminal.layout import show_fields
from ravi_cli.terminal.output import invocation, one_line, say, show, show_json, show_result

_WAIT_SECONDS = 40
_reason = click.option("-m", "--message", default="", help="Why, for the log.")


@click.group(cls=Group, example="ravi daemon start\nravi daemon status")
def daemon() -> None:
    """The process that runs this machine's agents, each turn in a sandbox."""


@daemon.command(example="ravi daemon run")
@click.option("--quiet", is_flag=True, help="Write only to the log file.")
def run(quiet: bool) -> None:
    """Run the daemon in the foreground, until Ctrl-C."""
    from ravi_cli.runtime.daemon import main

    main.run(to_stderr=not quiet)


def warn_if_outdated(status: Json) -> None:
    """Tell the operator to restart a daemon that has been running since before `ravi` was upgraded.

    Each turn loads files of the installed package, so such a daemon can look healthy and still fail every turn.
    """
    if status.get("version") != __version__:
        say(
            "The daemon was started by another version of ravi, so its turns may fail. "
            "Run `ravi daemon restart`, or restart its systemd unit."
        )


def _show_status(status: Json) -> None:
    show_fields(
        {
            "Daemon": f"running as process {status['pid']} since {times.local(status['startedAt'])}",
            "Login": status["user"],
            "Console": f"connected to {status['consoleUrl']}" if status["connected"] else status["trouble"],
            "Sandbox": status["sandboxProblem"] or "on",
            "Turns": f"{status['turns']} running or waiting",
            **{f"Instance {name}": trouble or "connected" for name, trouble in status["instances"].items()},
        }
    )
    for failure in status["undelivered"]:
        show(
            one_line(
                f"Not delivered to {failure['chat']} at {times.local(failure['at'])}: {failure['reason']}"
            )
        )


@daemon.command(example="ravi daemon status --json")
def status() -> None:
    """Show whether the daemon runs and is connected. Exits 1 if it does not run."""
    running = control.ask("status")
    show_result(running, _show_status)
    warn_if_outdated(running)


def _start() -> Json:
    """Start the daemon in the background, wait until it answers, and return its status."""
    db.run("SELECT 1")  # So that trouble with the state folder is reported here.
    with control.log_file().open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ravi_cli", "daemon", "run", "--quiet"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            env=os.environ | {"RAVI_STATE_DIR": str(settings.state_dir().absolute())},
            start_new_session=True,
        )
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        ended = process.poll() is not None or time.monotonic() > deadline
        if found := control.status():
            return found
        if ended:
            details = {"output": "".join(_last_lines(5))}
            raise CliError("DAEMON_NOT_RUNNING", "The daemon did not start.", details=details)
        time.sleep(0.02)


def _stop(reason: str) -> bool:
    """Ask the daemon to stop, and wait until it has released its lock. Return False if it was not running."""
    from filelock import FileLock, Timeout

    if not control.status():
        return False
    control.ask("stop", reason=reason)
    try:
        with FileLock(control.lock_file(), timeout=_WAIT_SECONDS):
            return True
    except Timeout:
        raise CliError("DAEMON_RUNNING", "The daemon has not stopped.", "See `ravi daemon logs`.") from None


@daemon.command(example="ravi daemon start")
def start() -> None:
    """Start the daemon in the background, unless it runs already."""
    running = control.status()
    show_result({**(running or _start()), "changed": not running}, _show_status)
    if running:
        warn_if_outdated(running)


@daemon.command(example="ravi daemon stop")
@_reason
def stop(message: str) -> None:
    """Stop the daemon, and the turns that it is running."""
    stopped = _stop(message)
    sentence = "The daemon has stopped." if stopped else "The daemon was not running."
    show_result({"running": False, "changed": stopped}, lambda _: show(sentence))


@daemon.command(example="ravi daemon restart -m 'new API key'")
@_reason
def restart(message: str) -> None:
    """Stop the daemon and start it in the background, reading ~/.ravi/.env again."""
    _stop(message)
    show_result({**_start(), "changed": True}, _show_status)


def _last_lines(count: int) -> list[str]:
    if not control.log_file().exists():
        return []
    with control.log_file().open(encoding="utf-8", errors="replace") as log:
        return list(deque(log, count))


def _follow_log() -> None:
    """Print new lines of the log until Ctrl-C."""
    path = control.log_file()
    seen = path.stat().st_size if path.exists() else 0
    while True:
        time.sleep(0.25)
        if path.exists() and (size := path.stat().st_size) != seen:
            with path.open("rb") as log:
                log.seek(seen if size > seen else 0)  # A shorter file means that the log was rotated.
                show(log.read().decode(errors="replace").rstrip("\n"))
                seen = log.tell()


@daemon.command(example="ravi daemon logs -n 20\nravi daemon logs --follow")
@click.option(
    "-n", "--lines", type=click.IntRange(0, 1_000_000), default=50, show_default=True, help="Lines to show."
)
@click.option("-f", "--follow", is_flag=True, help="Keep showing new lines, until Ctrl-C.")
def logs(lines: int, follow: bool) -> None:
    """Show the end of the daemon's log."""
    found = [line.rstrip("\n") for line in _last_lines(lines)]
    if invocation.wants_json:
        show_json({"path": str(control.log_file()), "lines": found})
        return
    if found:
        show("\n".join(found))
    elif not follow:
        say("The log is empty.")
    if follow:
        _follow_log()
