"""Who is running this command, as told to the Console in X-Ravi-Exec-Context."""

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
    """Whether a person is typing. An agent's shell may have a TTY, and still does not count."""
    if inside_an_agent():
        return False
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))


def inside_a_turn() -> bool:
    """Also one that has no token."""
    return bool(settings.turn_token() or os.environ.get("RAVI_TURN_DIR"))


def inside_an_agent() -> bool:
    return inside_a_turn() or _in_runtime() or bool(_coding_agent())


def refuse_inside_a_turn() -> None:
    """The sandbox is what keeps a turn from the operator's files. This tells the agent so."""
    if inside_a_turn():
        message = "Only the machine's operator can do that, from their terminal."
        raise CliError("PERMISSION_DENIED", message, "Do not try it again.", exit_code=EXIT_HELD)


def refuse_inside_an_agent(code: str, message: str, hint: str | None = None) -> None:
    if inside_an_agent():
        raise CliError(code, message, hint, exit_code=EXIT_HELD)


def current_agent() -> str | None:
    return os.environ.get("RAVI_AGENT_ID") or _coding_agent()


def current_session() -> str | None:
    return os.environ.get("RAVI_SESSION_NAME") or os.environ.get("RAVI_SESSION_KEY") or None


def context_header(agent: str | None = None) -> str:
    """Call it once per command: each call at a real terminal starts a new turn."""
    return _encoded(_context(agent))


def _encoded(context: Json) -> str:
    encoded = json.dumps({"v": 1, **context}, separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(encoded).decode().rstrip("=")


_TERMINAL = {"speaker": {"kind": "terminal"}, "conversation": "terminal"}
# For the daemon, whatever shell started it.
TERMINAL_HEADER = {"X-Ravi-Exec-Context": _encoded(_TERMINAL)}


def _context(named_agent: str | None) -> Json:
    if _in_runtime():
        return {"speaker": {"kind": "agent"}, "conversation": "automation"}
    if agent := named_agent or _coding_agent():
        return {"speaker": {"kind": "owner"}, "conversation": "terminal", "agentId": agent}
    # A script gets no key, so that what one of its commands read still counts when the next one writes.
    turn = {"turnKey": os.urandom(32).hex()} if at_real_terminal() else {}
    return _TERMINAL | turn


def _in_runtime() -> bool:
    return any(os.environ.get(name) for name in _RUNTIME_VARIABLES)


def _coding_agent() -> str | None:
    return next((agent for name, agent in _CODING_AGENTS.items() if os.environ.get(name)), None)
