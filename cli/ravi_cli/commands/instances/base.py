"""The steps of `ravi instances add` that are the same for every channel."""

import os
import re
import sys
from collections.abc import Callable, Mapping

import click

from ravi_cli.errors import Json, usage_error
from ravi_cli.runtime.machine import agents, instances, routes
from ravi_cli.terminal.command import with_options
from ravi_cli.terminal.output import one_line, say, show, show_result

instance_options = with_options(
    click.argument("name"),
    click.option("--agent", "agent_id", required=True, help="The agent that answers its chats."),
)


def _read_secret(variable: str, title: str) -> str:
    """Read a secret from an environment variable, or prompt for it.

    It is never an argument, which other users can see and the shell remembers.
    """
    value = os.environ.get(variable, "")
    if not value and sys.stdin and sys.stdin.isatty():
        value = click.prompt(title, hide_input=True, err=True)
    if not re.fullmatch("[!-~]+", value := value.strip().strip("\"'")):
        problem = "has spaces or other stray characters" if value else "is missing"
        raise usage_error(f"{title} {problem}.", f"Set {variable}, or run this at a terminal to be asked.")
    return value


def as_json(instance: instances.Instance) -> Json:
    """Return an instance for --json, without its secrets."""
    return {"name": instance.name, "channel": instance.channel, **instance.config}


def add_instance(
    name: str,
    agent_id: str,
    *,
    channel: str,
    asks_for: Mapping[str, tuple[str, str]],
    verify: Callable[[dict[str, str]], Json],
) -> instances.Instance:
    """Read an instance's secrets, verify them, store it, and route all its chats to the agent.

    `asks_for` maps each secret to its variable and its prompt. `verify` tries the secrets at the service, and
    returns the instance's config.
    """
    name, agent = instances.clean_name(name), agents.get(agent_id)
    secrets = {key: _read_secret(*asked) for key, asked in asks_for.items()}
    instance = instances.Instance(name, channel, verify(secrets), secrets)
    instances.put(instance)
    everything = next(
        (route for route in routes.every() if route.pattern == f"{name}:*"), routes.Route(f"{name}:*", "")
    )
    routes.put(everything._replace(agent=agent.id))
    sentence = one_line(f"{name} is {instance.config['title']}, and {agent.id} answers its chats.")
    show_result({"instance": as_json(instance), "agent": agent.id}, lambda _: show(sentence))
    say("The daemon connects to it by itself. Members who link their chat are let in.")
    return instance
