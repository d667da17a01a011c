"""`ravi heartbeat`: has an agent act on its HEARTBEAT.md at intervals."""

from collections.abc import Callable

import click

from ravi_cli.actions.approvals import approval_options
from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import inside_a_turn
from ravi_cli.commands.jobs import base
from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.console.transport import path_part
from ravi_cli.errors import Json
from ravi_cli.runtime.machine import agents
from ravi_cli.terminal import values
from ravi_cli.terminal.command import Group
from ravi_cli.terminal.layout import show_fields, show_table
from ravi_cli.terminal.output import say, show, show_result

_agent = click.argument(
    "agent_id",
    metavar="AGENT",
    callback=lambda ctx, _, text: text if ctx.resilient_parsing else base.agent_named(text),
)
_KEYS = {
    "interval": "every",
    "active-hours": "activeHours",
    "reply-session": "replySession",
    "account": "account",
    "model": "model",
}


@click.group(cls=Group, default="status", example="ravi heartbeat enable desk 1h\nravi heartbeat status")
def heartbeat() -> None:
    """Have an agent act on its HEARTBEAT.md at intervals, as you."""


def _path(agent_id: str) -> str:
    return f"/api/heartbeats/{path_part(agent_id)}"


def _has_instructions(agent_id: str) -> bool:
    """Return whether the agent's HEARTBEAT.md has any text.

    A turn cannot read the file, and assumes that it has.
    """
    return inside_a_turn() or bool(agents.get(agent_id).read(agents.HEARTBEAT).strip())


def _show_reply(reply: Json) -> None:
    beat = required(reply, "heartbeat", dict)
    if not inside_a_turn():
        beat["file"] = str(agents.get(beat["agentId"]).folder / agents.HEARTBEAT)
    fields = {
        "Agent": beat["agentId"],
        "When": beat["when"],
        "Tasks": beat.get("file"),
        "Model": beat["model"],
        "Answers in": beat["answersIn"],
        "Next run": base.format_time(beat["nextRunAt"]) or "none: it is disabled",
        "Last run": base.describe_last_run(beat),
    }
    show_result(reply, lambda _: show_fields(fields))
    if beat["enabled"] and not _has_instructions(beat["agentId"]):
        say("It is skipped until that file has something in it.")


@heartbeat.command(example="ravi heartbeat status")
def status() -> None:
    """Show every heartbeat that has been set."""
    reply = open_console().call("GET", "/api/heartbeats")
    rows = [
        (beat["agentId"], beat["when"], base.format_time(beat["nextRunAt"]) or "disabled", beat["lastStatus"])
        for beat in required(reply, "heartbeats", list)
    ]
    none = "No heartbeats yet. Start one with `ravi heartbeat enable AGENT`."
    show_result(
        reply, lambda _: show_table(["AGENT", "WHEN", "NEXT RUN", "LAST"], rows) if rows else say(none)
    )


@heartbeat.command("show", example="ravi heartbeat show desk")
@_agent
def show_heartbeat(agent_id: str) -> None:
    """Show an agent's heartbeat, and where its file is."""
    _show_reply(open_console().call("GET", _path(agent_id)))


@heartbeat.command(example="ravi heartbeat enable desk 1h")
@_agent
@click.argument("interval", required=False)
@approval_options
def enable(agent_id: str, interval: str | None, approval: str | None, wait: bool) -> None:
    """Start an agent's heartbeat. The interval is 30m until you give another."""
    body = {
        "enabled": True,
        **({"every": base.parse_interval(interval)} if interval else {}),
    }
    _show_reply(base.post_change(_path(agent_id), body, approval=approval, wait=wait))
    base.warn_if_daemon_stopped()


@heartbeat.command(example="ravi heartbeat disable desk")
@_agent
def disable(agent_id: str) -> None:
    """Stop an agent's heartbeat."""
    _show_reply(base.post_change(_path(agent_id), {"enabled": False}))


@heartbeat.command(
    "set",
    example="ravi heartbeat set desk active-hours 09:00-18:00",
    help=f"Change a heartbeat.\n\nKEY is one of {', '.join(_KEYS)}. The value - puts one back to its default.",
)
@_agent
@click.argument("key")
@click.argument("value")
@approval_options
def set_field(agent_id: str, key: str, value: str, approval: str | None, wait: bool) -> None:
    key = _KEYS[values.one_of(key, _KEYS, "something that a heartbeat has")]
    cleaners: dict[str, Callable[[str], object]] = {
        "every": base.parse_interval,
        "account": base.account_named,
        "replySession": lambda text: base.session_named(agent_id, text),
    }
    body = {key: None if values.clears(value) else cleaners.get(key, str)(value)}
    if key == "activeHours":
        body["tz"] = base.default_zone()
    _show_reply(base.post_change(_path(agent_id), body, approval=approval, wait=wait))


@heartbeat.command(example="ravi heartbeat trigger desk --execute")
@_agent
@execute_option
def trigger(agent_id: str, execute: bool) -> None:
    """Run an agent's heartbeat now, even if it is disabled or outside its hours."""
    if not _has_instructions(agent_id):
        show_result(
            {"status": "skipped", "agentId": agent_id}, lambda _: show("Skipped: its HEARTBEAT.md is empty.")
        )
        return
    if not execute:
        stop_at_plan(
            {"agentId": agent_id}, preview=lambda: show(f"Would have {agent_id} act on its HEARTBEAT.md.")
        )
    _show_reply(base.post_change(f"{_path(agent_id)}/trigger"))
    base.warn_if_daemon_stopped()
