"""The fields that an operator can set on an agent, and how each value is checked."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ravi_cli.errors import usage_error
from ravi_cli.runtime import presets
from ravi_cli.runtime.machine import preferences
from ravi_cli.runtime.machine.agents import PROFILES, Agent
from ravi_cli.runtime.sandbox import hosts, paths
from ravi_cli.terminal import values
from ravi_cli.terminal.command import split_commas

_WORD = re.compile(r"""(?:[^\s'"\\;|&<>()]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+""")


def clean_command(text: str) -> str:
    """Return a shell command with each existing file that it names written as an absolute path.

    A turn starts in a folder of its own, where a relative path would not be found. The target of a `>` is
    left as it is.
    """

    def with_absolute_path(found: re.Match[str]) -> str:
        word = "".join(shlex.split(found[0]))
        path = Path(word).expanduser() if word.startswith("~/") else Path(word)
        is_written = text[: found.start()].rstrip().endswith(">")
        is_file = re.search("[./]", word) and len(word) < 250 and path.is_file()
        return shlex.quote(str(path.absolute())) if is_file and not is_written else found[0]

    return _WORD.sub(with_absolute_path, text).strip()


def _command(text: str) -> str:
    """Check an agent's command for bad quoting, and return it with absolute paths."""
    try:
        shlex.split(text, comments=True)
    except ValueError as error:
        raise usage_error(f"The command cannot be read: {str(error).lower()}.") from None
    return clean_command(text)


def _variable_name(text: str) -> str:
    """Check the name of an environment variable to pass to turns. Those that the sandbox sets are refused."""
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", text):
        raise usage_error(
            "--env takes a variable's name, without its value.",
            "Put NAME=value in ~/.ravi/.env, and restart the daemon.",
        )
    if text.upper().startswith("RAVI_") or text.upper().endswith("_PROXY") or text in {"HOME", "PATH"}:
        raise usage_error(f"{text} is the sandbox's to set, so it cannot be passed in.")
    return text


def _list_of(clean: Callable[[str], object]) -> Callable[[str], list[str]]:
    """Return a function that cleans each item of a comma-separated list, and drops repeats."""
    return lambda text: list(dict.fromkeys(str(clean(item)) for item in split_commas(text)))


# For each field, the function that turns what was typed into the value to store, or raises a usage error.
FIELDS: dict[str, Callable[[str], Any]] = {
    "name": lambda text: values.line(text, 120, "A name"),
    "description": lambda text: values.line(text, 300, "A description"),
    "command": _command,
    "preset": lambda text: values.one_of(text, presets.NAMES, "a preset"),
    "model": lambda text: values.line(text, 120, "A model"),
    "profile": lambda text: values.one_of(text, PROFILES, "a profile"),
    "dm-scope": preferences.dm_scope,
    "timeout": preferences.turn_timeout,
    "hosts": _list_of(hosts.clean),
    "paths": _list_of(lambda text: paths.check(Path(text).expanduser().absolute())),
    "env": _list_of(_variable_name),
}


def with_values(agent: Agent, given: Mapping[str, str]) -> Agent:
    """Return a copy of an agent with the typed values checked and set. Nothing is saved.

    Setting a command clears the preset, and setting a preset clears the command.
    """
    blank, changes = Agent(agent.id), {}
    for key, text in given.items():
        name = key.replace("-", "_")
        changes[name] = getattr(blank, name) if values.clears(text) else FIELDS[key](text)
    if changes.get("command") and changes.get("preset"):
        raise usage_error("An agent has a command or a preset, not both.")
    if changes.get("command") or changes.get("preset"):
        changes = {"command": "", "preset": ""} | changes
    agent = replace(agent, **changes)
    if not (agent.command or agent.preset):
        raise usage_error(
            "An agent needs a command or a preset.", "Try --preset claude-code, or --command CMD."
        )
    return agent
