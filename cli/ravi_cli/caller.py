"""Detects who is running this command (a person, a script or an agent), and tells the Console in a header."""

import base64
import json
import os
import sys

from ravi_cli import settings
from ravi_cli.errors import EXIT_HELD, CliError, Json

# The upstream runtime sets these for processes that its agents and routines start.
_RUNTIME_VARIABLES = (
    "RAVI_CONTEXT_KEY",
    "RAVI_AUTOMATION_PRINCIPAL",
    "RAVI_SESSION_KEY",
    "RAVI_SESSION_NAME",
    "RAVI_AGENT_ID",
    "RAVI_TRIGGER_ID",
)
_CODING_AGENTS = {
    "CLAUDECODE": "claude-code",
    "CURSOR_AGENT": "cursor",
    "CODEX_SANDBOX": "codex",
    "CODEX_THREAD_ID": "codex",
    "GEMINI_CLI": "gemini-cli",
}


def at_real_terminal() -> bool:
    """Return whether a person is typing. An agent's shell may have a TTY, and still does not count."""
    if inside_an_agent():
        return False
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))


def inside_a_turn() -> bool:
    """Return whether our daemon started this process for an agent's turn, with or without a turn token."""
    return bool(settings.turn_token() or os.environ.get("RAVI_TURN_DIR"))


def inside_an_agent() -> bool:
    """Return whether any agent is running this command: ours, the upstream runtime's, or a coding agent."""
    return inside_a_turn() or _in_upstream_runtime() or bool(_coding_agent())


def refuse_inside_a_turn() -> None:
    """Raise if an agent's turn runs a command that is only for the operator.

    This only gives the agent a clear error. It is the sandbox that keeps a turn from the operator's files.
    """
    if inside_a_turn():
        message = "Only the machine's operator can do that, from their terminal."
        raise CliError("PERMISSION_DENIED", message, "Do not try it again.", exit_code=EXIT_HELD)


def refuse_inside_an_agent(code: str, message: str, hint: str | None = None) -> None:
    """Raise the given error, with exit code 3, if any agent is running this command."""
    if inside_an_agent():
        raise CliError(code, message, hint, exit_code=EXIT_HELD)


def current_agent() -> str | None:
    """Return the id of the agent that is running this command, if one is."""
    return os.environ.get("RAVI_AGENT_ID") or _coding_agent()


def current_session() -> str | None:
    """Return the name of the agent's session in which this command runs, if there is one."""
    return os.environ.get("RAVI_SESSION_NAME") or os.environ.get("RAVI_SESSION_KEY") or None


def context_header(agent: str | None = None) -> str:
    """Return the value for X-Ravi-Exec-Context.

    Call it once per command, because each call at a real terminal starts a new turn.
    """
    return _encoded(_describe_caller(agent))


def _encoded(context: Json) -> str:
    encoded = json.dumps({"v": 1, **context}, separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(encoded).decode().rstrip("=")


_TERMINAL = {"speaker": {"kind": "terminal"}, "conversation": "terminal"}
# The daemon always speaks as the operator's terminal, even if an agent's shell started it.
TERMINAL_HEADER = {"X-Ravi-Exec-Context": _encoded(_TERMINAL)}


def _describe_caller(named_agent: str | None) -> Json:
    """Return who is speaking and where, in the fields of X-Ravi-Exec-Context."""
    if _in_upstream_runtime():
        return {"speaker": {"kind": "agent"}, "conversation": "automation"}
    if agent := named_agent or _coding_agent():
        return {"speaker": {"kind": "owner"}, "conversation": "terminal", "agentId": agent}
    # A script gets no key, so that what one of its commands read still counts when the next one writes.
    turn = {"turnKey": os.urandom(32).hex()} if at_real_terminal() else {}
    return _TERMINAL | turn


def _in_upstream_runtime() -> bool:
    return any(os.environ.get(name) for name in _RUNTIME_VARIABLES)


def _coding_agent() -> str | None:
    """Return the name of the coding agent, such as Claude Code, whose variables are in the environment."""
    return next((agent for name, agent in _CODING_AGENTS.items() if os.environ.get(name)), None)
