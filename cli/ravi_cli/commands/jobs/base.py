"""What `ravi cron` and `ravi heartbeat` share."""

import os

from ravi_cli import times
from ravi_cli.actions.approvals import post_with_approval
from ravi_cli.caller import inside_a_turn
from ravi_cli.console.client import open_console
from ravi_cli.errors import Json
from ravi_cli.runtime.daemon import control
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agents, instances, preferences, routes, sessions
from ravi_cli.terminal import durations
from ravi_cli.terminal.output import say

_LONGEST_INTERVAL = 366 * 86_400


def change(path: str, body: Json | None = None, *, approval: str | None = None, wait: bool = False) -> Json:
    console = open_console()
    if not inside_a_turn():  # Or the news of an earlier agent of that id would take this job with it.
        Login.active().report_deletions()
    return post_with_approval(console, path, body, approval_id=approval, wait=wait)


def interval(text: str) -> int:
    return durations.parse(text, most=_LONGEST_INTERVAL, needs_unit=True)


def agent_named(agent_id: str) -> str:
    """Only the terminal can look at the machine's agents, sessions and instances."""
    return agent_id.strip().lower() if inside_a_turn() else agents.get(agent_id).id


def session_named(agent_id: str | None, typed: str) -> str:
    if inside_a_turn() or not agent_id:
        return typed.strip()
    sessions.find_or_new(
        Login.active().key, agent_id, name := routes.clean_session(typed, agents.get(agent_id))
    )
    return name


def account_named(typed: str) -> str:
    name = typed.strip().lower()
    return name if inside_a_turn() or name == "local" else instances.get(name).name


def default_zone() -> str:
    if inside_a_turn():
        return os.environ.get("RAVI_TIMEZONE") or times.local_zone() or "UTC"
    return preferences.default_zone()


def clock(milliseconds: int | None) -> str:
    return times.local(times.from_epoch(milliseconds / 1000)) if milliseconds else ""


def last_run(job: Json) -> str:
    return f"{clock(job['lastRunAt'])} {job['lastStatus'] or ''} {job['lastError'] or ''}"


def mention_daemon() -> None:
    if not inside_a_turn() and not control.status():
        say("Nothing runs until the daemon does. Start it with `ravi daemon start`.")
