"""Converts a cron job's fields from what is typed to what the Console's API takes."""

from pathlib import Path
from typing import Any

from ravi_cli.caller import inside_a_turn
from ravi_cli.commands.jobs import base
from ravi_cli.errors import usage_error
from ravi_cli.runtime.machine import agent_fields, agents, preferences
from ravi_cli.terminal import durations, values

# What is typed, and the API's name for it.
KEYS = {
    **{
        key: key
        for key in ("name", "description", "message", "shell", "cron", "every", "at", "tz", "timeout")
    },
    **{key: key for key in ("agent", "account", "session")},
    **{"exec": "shell", "timezone": "tz", "env-file": "envFile", "on-error": "onError"},
    **{"reply-session": "replySession", "delete-after": "deleteAfter"},
}


def _env_file(text: str) -> str:
    """Return an env file's absolute path, after checking that the sandbox may read it.

    A turn's text is not checked.
    """
    from ravi_cli.runtime.sandbox import paths

    if inside_a_turn():
        return text
    if not (path := Path(text).expanduser().absolute()).is_file():
        raise usage_error(f"{path} is not a file.")
    return str(paths.check(path))


def value_of(key: str, text: str, agent_id: str | None) -> Any:
    """Return the API's value for the text that was typed for the field `key`."""
    match key:
        case "every":
            return base.parse_interval(text)
        case "timeout":
            return durations.parse(text, most=preferences.LONGEST_TURN)
        case "deleteAfter":
            return values.yes_or_no(text)
        case "session":
            return values.one_of(text, ("main", "isolated"), "a kind of session")
        case "agent":
            return base.agent_named(text)
        case "account":
            return base.account_named(text)
        case "replySession":
            return base.session_named(agent_id, text)
        case "onError":
            return (
                f"notify-session:{base.session_named(agent_id, text.strip().removeprefix('notify-session:'))}"
            )
        case "shell" if not inside_a_turn():
            return agent_fields.clean_command(text)
        case "envFile":
            return _env_file(text)
    return text


def default_agent() -> str | None:
    """Return the agent for a job that names none: the defaultAgent setting, or the only agent.

    In a turn, return None, because the Console uses the turn's agent.
    """
    if inside_a_turn():
        return None
    if chosen := preferences.get("defaultAgent"):
        return agents.get(chosen).id
    if len(every := agents.every()) == 1:
        return every[0].id
    hint = "Add --agent ID, or set defaultAgent." if every else "Make one with `ravi agents create`."
    raise usage_error("The job needs an agent.", hint)
