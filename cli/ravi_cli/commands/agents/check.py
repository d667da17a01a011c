"""`ravi agents check`: runs one trial turn, in the daemon if it is running."""

import logging

import click

from ravi_cli.commands.daemon import warn_if_outdated
from ravi_cli.errors import Json
from ravi_cli.runtime.daemon import agent_check, control
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agents
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.layout import show_fields
from ravi_cli.terminal.output import one_line, say, show_result


@click.command(cls=Command, example="ravi agents check desk")
@click.argument("agent_id", metavar="ID")
def check(agent_id: str) -> None:
    """Run one turn of an agent in a throwaway session, and explain any failure."""
    agent, running = agents.get(agent_id), control.status()
    if running:
        warn_if_outdated(running)
    logging.disable()
    # Prefer the daemon, whose PATH and variables may differ from this shell's.
    report = control.ask("check", agent_id=agent.id) if running else agent_check.check(Login.active(), agent)
    show_result(report | {"daemonRunning": bool(running)}, _show)


def _show(report: Json) -> None:
    show_fields(
        {
            "Agent": f"{report['agent']} answered in {report['seconds']} s, in the sandbox",
            "Answer": one_line(report["answer"])[:200],
            "Daemon": "running"
            if report["daemonRunning"]
            else "not running. Start it with `ravi daemon start`",
        }
    )
    for note in report["notes"]:
        say(one_line(note))
