"""`ravi agents check`: one real turn, without the daemon, and what went wrong in it."""

import logging
import os
import time

import click

from cli.command import Command
from cli.daemon import control
from cli.daemon.login import Login
from cli.daemon.post import Post
from cli.daemon.request import Request
from cli.daemon.turns import Turn
from cli.errors import CliError, Json
from cli.layout import show_fields
from cli.machine import agents, sessions
from cli.output import one_line, say, show_result
from cli.sandbox import probe


@click.command(cls=Command, example="ravi agents check desk")
@click.argument("agent_id", metavar="ID")
def check(agent_id: str) -> None:
    """Run one turn of an agent in a throwaway session, and explain any failure."""
    agent, login, started = agents.get(agent_id), Login.active(), time.monotonic()
    logging.disable()
    request = Request(agent.id, f"check-{os.urandom(4).hex()}", "This is a check. Answer with the word OK.")
    try:
        result = Turn(login, request, Post()).run()
    finally:
        if session := sessions.find(login.key, agent.id, request.session):
            sessions.erase(session.id)
    result.notes += [
        f"{name} is not set, so the turn did not get it." for name in agent.env if name not in os.environ
    ]
    if not result.error and (problem := probe.problem()):
        message = f"The agent ran, but only your own turns can: there is no sandbox. {problem.message}"
        result.error, result.notes = CliError("SANDBOX_UNAVAILABLE", message, problem.hint), []
    if not (result.error or result.answer):
        hint = "An agent reads the prompt on stdin, and prints its answer on stdout."
        result.error = CliError("TURN_FAILED", "The command ended well, but printed no answer.", hint)
    report = {"agent": agent.id, "ok": True, "sandbox": True, **result.as_json()}
    report |= {"seconds": round(time.monotonic() - started, 2), "daemonRunning": bool(control.status())}
    show_result(report, _show)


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
