"""What `ravi cron` and `ravi heartbeat` share: checking typed names, sending changes, and formatting runs.

A turn cannot read the machine's database, so in a turn the names of agents, sessions and instances are only
normalized.
"""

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


def post_change(
    path: str, body: Json | None = None, *, approval: str | None = None, wait: bool = False
) -> Json:
    """POST a change to a job, waiting for approval if that is needed."""
    console = open_console()
    if not inside_a_turn():
        # Reported later, the deletion of an earlier agent with the same id would delete this job too.
        Login.active().report_deletions()
    return post_with_approval(console, path, body, approval_id=approval, wait=wait)


def parse_interval(text: str) -> int:
    """Return a typed interval, such as 30m, in seconds."""
    return durations.parse(text, most=_LONGEST_INTERVAL, needs_unit=True)


def agent_named(agent_id: str) -> str:
    """Return the id of the agent that was typed. Outside a turn, raise if this machine has no such agent."""
    return agent_id.strip().lower() if inside_a_turn() else agents.get(agent_id).id


def session_named(agent_id: str | None, typed: str) -> str:
    """Return the normalized name of the session that was typed.

    Outside a turn, check it against the agent's sessions.
    """
    if inside_a_turn() or not agent_id:
        return typed.strip()
    sessions.find_or_new(
        Login.active().key, agent_id, name := routes.clean_session(typed, agents.get(agent_id))
    )
    return name


def account_named(typed: str) -> str:
    """Return the name of the instance that --account names. Outside a turn, raise if there is none."""
    name = typed.strip().lower()
    return name if inside_a_turn() or name == "local" else instances.get(name).name


def default_zone() -> str:
    """Return the time zone for a schedule that names none."""
    if inside_a_turn():
        return os.environ.get("RAVI_TIMEZONE") or times.local_zone() or "UTC"
    return preferences.default_zone()


def format_time(milliseconds: int | None) -> str:
    """Format a Unix time in milliseconds in this machine's time zone. None gives an empty string."""
    return times.local(times.from_epoch(milliseconds / 1000)) if milliseconds else ""


def describe_last_run(job: Json) -> str:
    return f"{format_time(job['lastRunAt'])} {job['lastStatus'] or ''} {job['lastError'] or ''}"


def warn_if_daemon_stopped() -> None:
    if not inside_a_turn() and not control.status():
        say("Nothing runs until the daemon does. Start it with `ravi daemon start`.")
