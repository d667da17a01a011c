"""The `ravi instances` group, and `list` and `remove`. Each channel's `add` has a module of its own."""

from fnmatch import fnmatchcase

import click

from ravi_cli.commands.instances.base import as_json
from ravi_cli.errors import Json
from ravi_cli.runtime.daemon import control
from ravi_cli.runtime.machine import instances as stored
from ravi_cli.runtime.machine import routes
from ravi_cli.terminal.command import Group
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.output import say, show, show_result


@click.group(
    cls=Group,
    default="list",
    lazy={"manifest": "ravi_cli.commands.instances.slack:manifest"},
    example="ravi instances add slack work --agent desk\nravi instances list",
)
def instances() -> None:
    """The Slack apps and WhatsApp numbers through which people reach your agents."""


@instances.group(
    cls=Group,
    lazy={
        "slack": "ravi_cli.commands.instances.slack:add",
        "whatsapp": "ravi_cli.commands.instances.whatsapp:add",
    },
    example="ravi instances add slack work --agent desk",
)
def add() -> None:
    """Set one up, and route its chats to an agent. Doing it again replaces its secrets."""


@instances.command("list", example="ravi instances list")
def list_instances() -> None:
    """Show each instance, its agents, and whether it is connected."""
    status = control.status()
    troubles = status["instances"] if status else {}

    def described(instance: stored.Instance) -> Json:
        trouble = troubles.get(instance.name, "Connecting." if status else "The daemon is not running.")
        its_routes = (
            route for route in routes.every() if fnmatchcase(instance.name, route.pattern.partition(":")[0])
        )
        agents = sorted({route.agent for route in its_routes})
        return as_json(instance) | {"agents": agents, "connected": trouble is None, "trouble": trouble}

    found = [described(instance) for instance in stored.every()]
    rows = [
        (
            i["name"],
            i["channel"],
            i["title"],
            ", ".join(i["agents"]) or "none: add a route",
            i["trouble"] or "connected",
        )
        for i in found
    ]
    show_result(
        {"instances": found},
        lambda _: (
            show_table(["NAME", "CHANNEL", "ACCOUNT", "AGENTS", "STATE"], rows)
            if rows
            else say("No instances yet. See `ravi instances add --help`.")
        ),
    )


@instances.command(example="ravi instances remove work")
@click.argument("name")
def remove(name: str) -> None:
    """Disconnect an instance, and forget its secrets and routes. Its sessions stay."""
    stored.remove(name := stored.get(name).name)
    show_result({"removed": True, "name": name}, lambda _: show(f"Removed {name}."))
