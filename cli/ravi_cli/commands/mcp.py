"""`ravi mcp` and `ravi mcp install`."""

import sys

import click

from ravi_cli import settings
from ravi_cli.errors import Json, usage_error
from ravi_cli.mcp.endpoint import Endpoint
from ravi_cli.mcp.install import SETTINGS_FILES, install
from ravi_cli.mcp.relay import Relay
from ravi_cli.terminal.command import Group, Matching
from ravi_cli.terminal.output import say, show, show_result

_AGENT = Matching("name", r"[^\x00-\x1f\x7f-\x9f]{1,120}", "an agent's name of 1 to 120 printable characters")


class _McpGroup(Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A turn's token names the agent, so there `ravi mcp` is a whole command."""
        return super().parse_args(ctx, args or (["relay"] if settings.turn_token() else []))


@click.group(
    cls=_McpGroup, default="relay", example="ravi mcp install claude-code\nravi mcp --agent my-editor"
)
def mcp() -> None:
    """Give a local MCP client your tools. `ravi mcp --agent NAME` is short for `ravi mcp relay`."""


@mcp.command("relay", example="ravi mcp --agent my-editor")
@click.option("--agent", type=_AGENT, help="The agent that the client counts as. Required outside a turn.")
def relay(agent: str | None) -> None:
    """Serve MCP on stdin and stdout, by relaying it to the Console."""
    if not (agent or settings.turn_token()):
        raise click.UsageError("Missing option '--agent'.", click.get_current_context())
    if sys.stdin is None or sys.stdout is None:
        raise usage_error("ravi mcp needs both stdin and stdout.")
    if sys.stdin.isatty():
        say("Waiting for MCP messages. A client starts this command: see `ravi mcp install --help`.")
    Relay(Endpoint(agent), sys.stdout.buffer).run(sys.stdin.buffer)


@mcp.command("install", example="ravi mcp install claude-desktop\nravi mcp install cursor --agent editor")
@click.argument("client", type=click.Choice(list(SETTINGS_FILES)))
@click.option("--agent", type=_AGENT, help="The agent that the client counts as. Default: the client's name.")
def install_in(client: str, agent: str | None) -> None:
    """Add `ravi mcp` to a client's settings, keeping what is there."""
    path, agent = SETTINGS_FILES[client](), agent or client
    changed = install(path, agent)
    outcome = {"success": True, "client": client, "agent": agent, "path": str(path), "changed": changed}
    show_result(outcome, _show_installed)


def _show_installed(outcome: Json) -> None:
    if outcome["changed"]:
        show(f"Added ravi to {outcome['path']}, as the agent {outcome['agent']}.")
        say(f"Restart {outcome['client']}. It uses the login from `ravi login`.")
    else:
        show(f"{outcome['path']} already has ravi, as the agent {outcome['agent']}.")
