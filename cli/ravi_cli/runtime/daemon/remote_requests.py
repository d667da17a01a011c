"""Answers the requests that other machines send to this machine's agents with `ravi agents ask`."""

from ravi_cli.errors import Json
from ravi_cli.runtime.channels.base import utf16_units
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.daemon.turn_request import CUT_MARK, Request, Submit
from ravi_cli.runtime.machine import agents, sessions
from ravi_cli.terminal import durations
from ravi_cli.terminal.output import one_line

LONGEST_REPLY = 16_000
_SESSION_PREFIX = "library-request:"
# What the asker is told for each error code. The error's own message may name this machine's files.
_REASONS = {
    "AGENT_NOT_FOUND": "The agent is no longer on that machine.",
    "TURN_STOPPED": "The machine's daemon was stopped before the agent had answered.",
    "SANDBOX_UNAVAILABLE": "That machine has no sandbox, so it answers no requests.",
}


def _truncate(text: str) -> str:
    """Cut a reply to LONGEST_REPLY, counted in UTF-16 units as the upstream client counts."""
    if utf16_units(text) <= LONGEST_REPLY:
        return text
    return (
        text.encode("utf-16-le")[: 2 * (LONGEST_REPLY - len(CUT_MARK))].decode("utf-16-le", "ignore")
        + CUT_MARK
    )


def _failed(reason: str) -> Json:
    return {"ok": False, "error": reason}


def erase_leftover_sessions() -> None:
    """Erase the throwaway sessions of requests that an earlier daemon was answering when it was killed."""
    for session in sessions.named_like(_SESSION_PREFIX):
        sessions.erase(session.id)


def answer(submit: Submit, seconds: int, login: Login, asked: Json) -> Json:
    """Run another machine's request as a turn with no tools, and return the outcome for the Console.

    The turn gets a throwaway session. Whether the agent accepts requests is checked again here, because the
    Console's copy of that setting may be out of date.
    """
    if not (agent := agents.find(asked["to"]["agentId"])) or agent.id != asked["to"]["agentId"]:
        return _failed(_REASONS["AGENT_NOT_FOUND"])
    if not agent.accepts_requests:
        return _failed("The agent is closed to requests.")
    sender = asked["from"]
    through = f"the agent {sender['agentId']}" if sender["agentId"] else "the terminal"
    request = Request(
        agent.id,
        f"{_SESSION_PREFIX}{asked['id']}",
        asked["message"],
        speaker="other",
        principal=f"user:{sender['user']['id']}",
        author=one_line(
            f"{sender['user']['name']}, through {through} on the machine {sender['installation']['name']}"
        ),
        tools=False,
        seconds=seconds,
    )
    try:
        result = submit(login, request).result()
    finally:
        sessions.discard(login.key, agent.id, request.session)
    if not result.began:
        return result.as_outcome()
    if result.error:
        reasons = _REASONS | {
            "TURN_TIMED_OUT": f"The agent did not answer within {durations.in_words(seconds)}."
        }
        return _failed(reasons.get(result.error.code, "The agent failed. Its operator can see why."))
    return (
        {"ok": True, "reply": _truncate(result.answer)}
        if result.answer
        else _failed("The agent gave no answer.")
    )
