"""The trial turn that `ravi agents check` runs."""

import os
import time

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.daemon.chat_sender import ChatSender
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.daemon.turn_request import Request
from ravi_cli.runtime.daemon.turns import Turn
from ravi_cli.runtime.machine import sessions
from ravi_cli.runtime.machine.agents import Agent
from ravi_cli.runtime.sandbox import probe


def check(login: Login, agent: Agent) -> Json:
    """Run one real turn of an agent in a throwaway session, and return a report.

    Raises CliError if the turn fails, the agent prints nothing, or the machine has no sandbox.
    """
    request = Request(agent.id, f"check-{os.urandom(4).hex()}", "This is a check. Answer with the word OK.")
    started = time.monotonic()
    try:
        result = Turn(login, request, ChatSender()).run()
    finally:
        sessions.discard(login.key, agent.id, request.session)
    if not result.error and (problem := probe.problem()):
        message = f"The agent ran, but only your own turns can: there is no sandbox. {problem.message}"
        result.error, result.notes = CliError("SANDBOX_UNAVAILABLE", message, problem.hint), []
    if not (result.error or result.answer):
        hint = "An agent reads the prompt on stdin, and prints its answer on stdout."
        result.error = CliError("TURN_FAILED", "The command ended well, but printed no answer.", hint)
    for name in agent.env:
        if name not in os.environ:
            result.notes.append(f"{name} is not set. Put it in ~/.ravi/.env, and restart the daemon.")
    seconds = round(time.monotonic() - started, 2)
    return {"agent": agent.id, "ok": True, "sandbox": True, "seconds": seconds, **result.as_json()}
