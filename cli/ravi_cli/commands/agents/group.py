"""The `ravi agents` group, and `create`, `list`, `show` and `set` for this machine's agents."""

from pathlib import Path

import click

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime import presets
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agent_fields, preferences
from ravi_cli.runtime.machine import agents as stored
from ravi_cli.terminal import values
from ravi_cli.terminal.command import Group, complete_from
from ravi_cli.terminal.layout import show_fields, show_table
from ravi_cli.terminal.output import say, show_result

_id = click.argument("agent_id", metavar="ID")


@click.group(
    cls=Group,
    default="list",
    lazy={
        "check": "ravi_cli.commands.agents.check:check",
        "delete": "ravi_cli.commands.agents.delete:delete",
        "listing": "ravi_cli.commands.agents.visibility:listing",
        "requests": "ravi_cli.commands.agents.visibility:requests",
        "directory": "ravi_cli.commands.agents.requests:directory",
        "ask": "ravi_cli.commands.agents.requests:ask",
        "search": "ravi_cli.commands.agents.publish:search",
        "publish": "ravi_cli.commands.agents.publish:publish",
        "install": "ravi_cli.commands.agents.install:install",
        "update": "ravi_cli.commands.agents.install:update",
    },
    example="ravi agents create desk --preset claude-code\nravi agents check desk",
)
def agents() -> None:
    """The agents that this machine's daemon runs, those of other machines, and the Library's."""


def _show(agent: stored.Agent) -> None:
    def for_people(data: Json) -> None:
        labels = {
            "id": "Agent",
            "dmScope": "DM scope",
            "acceptsRequests": "Takes requests",
            "askers": "For project",
            "origin": "Installed from",
        }
        origin = agent.origin and f"{agent.origin['ref']}, version {agent.origin['version']}"
        show_fields(
            {
                labels.get(key, key.title()): ", ".join(value)
                if isinstance(value, list)
                else {True: "yes", False: "no"}.get(value, value)
                for key, value in (data["agent"] | {"origin": origin or None}).items()
            }
        )

    show_result({"agent": agent.as_json()}, for_people)


@agents.command(
    example="ravi agents create desk --preset claude-code\n"
    "ravi agents create bot --command 'python3 ./bot.py' --host api.example.com --env BOT_KEY"
)
@_id
@click.option("--command", help="For /bin/sh. It gets the prompt on stdin, and prints the answer.")
@click.option(
    "--preset",
    shell_complete=complete_from(*presets.NAMES),
    help=f"Instead of a command: {' or '.join(presets.NAMES)}.",
)
@click.option("--model", help="The preset's model.")
@click.option("--name", help="What people see it called.")
@click.option("--description", help="What it is for, in up to 300 characters.")
@click.option("--instructions", type=click.Path(path_type=Path), help="A file to copy as its AGENTS.md.")
@click.option(
    "--profile",
    shell_complete=complete_from("full-access", "chat-only"),
    help="full-access (the default), or chat-only for no tools.",
)
@click.option(
    "--dm-scope",
    shell_complete=complete_from(*preferences.DM_SCOPES),
    help=f"Which private chats share a session: {', '.join(preferences.DM_SCOPES)}.",
)
@click.option("--timeout", help="How long a turn may run, such as 90s or 30m.")
@click.option("--host", "hosts", multiple=True, help="A host that its turns may reach. Repeatable.")
@click.option("--path", "paths", multiple=True, help="A file or folder that its turns may read. Repeatable.")
@click.option("--env", multiple=True, help="The name of a variable to pass from the daemon. Repeatable.")
def create(agent_id: str, instructions: Path | None, **options: str | tuple[str, ...] | None) -> None:
    """Make an agent."""
    given = {
        key.replace("_", "-"): value if isinstance(value, str) else ",".join(value)
        for key, value in options.items()
        if value
    }
    agent = agent_fields.with_values(stored.Agent(stored.clean_id(agent_id)), given)
    stored.add(agent, stored.read_instructions(instructions) if instructions else "")
    report_deletions()
    _show(agent)
    say(f"Try it with `ravi agents check {agent.id}`.")


@agents.command("list", example="ravi agents list")
def list_agents() -> None:
    """Show this machine's agents."""
    found = stored.every()
    rows = [(agent.id, agent.name, agent.profile, agent.preset or agent.command) for agent in found]
    show_result(
        {"agents": [agent.as_json() for agent in found], "total": len(found)},
        lambda _: (
            show_table(["ID", "NAME", "PROFILE", "RUNS"], rows, shrink=["NAME", "RUNS"])
            if rows
            else say("No agents yet. Make one with `ravi agents create ID --preset claude-code`.")
        ),
    )


@agents.command("show", example="ravi agents show desk\nravi agents show org/desk")
@_id
def show_agent(agent_id: str) -> None:
    """Show an agent, and where its instructions are. A ref, with its slash, shows a Library definition."""
    if "/" not in agent_id:
        _show(stored.get(agent_id))
        return
    from ravi_cli.commands.library.reads import show_item
    from ravi_cli.library.kinds import AGENT

    show_item(AGENT, agent_id)


@agents.command(
    "set",
    example="ravi agents set desk hosts api.example.com,cdn.example.com\nravi agents set desk timeout clear",
    help=f"Change an agent, from its next turn.\n\nKEY is one of {', '.join(agent_fields.FIELDS)}. "
    "A list is separated by commas. The value clear removes one.",
)
@_id
@click.argument("key")
@click.argument("value")
def set_field(agent_id: str, key: str, value: str) -> None:
    given = {values.one_of(key, agent_fields.FIELDS, "something that an agent has"): value}
    _show(stored.change(agent_id, lambda agent: agent_fields.with_values(agent, given)))


def report_deletions() -> bool:
    """Tell the Console which agents were deleted on this machine. Return False if it could not be told.

    A command that adds an agent calls this too, so that the new agent inherits nothing from a deleted one with
    its id.
    """
    try:
        Login.active().report_deletions()
    except CliError:
        return False
    return True
