"""`ravi instances add slack` and `ravi instances manifest`."""

import click

from ravi_cli.commands.instances.base import add_instance, instance_options
from ravi_cli.runtime.channels.slack.manifest import app_manifest
from ravi_cli.terminal.command import Command, Matching
from ravi_cli.terminal.output import show_json

_SECRETS = {
    "botToken": ("RAVI_SLACK_BOT_TOKEN", "The bot token"),
    "appToken": ("RAVI_SLACK_APP_TOKEN", "The app-level token"),
}


@click.command("slack", cls=Command, example="ravi instances add slack work --agent desk")
@instance_options
def add(name: str, agent_id: str) -> None:
    """Connect a Slack app made from `ravi instances manifest`.

    Asks for its bot token (xoxb-…) and its app-level token (xapp-…), unless RAVI_SLACK_BOT_TOKEN and
    RAVI_SLACK_APP_TOKEN hold them.
    """
    from ravi_cli.runtime.channels.slack.credentials import verify  # slack_sdk is slow to import.

    add_instance(name, agent_id, channel="slack", asks_for=_SECRETS, verify=verify)


@click.command(cls=Command, example="ravi instances manifest --name 'Front desk'")
@click.option(
    "--name",
    type=Matching("name", r"\S(.{0,33}\S)?", "a name of 1 to 35 characters"),
    default="Ravi",
    show_default=True,
    help="What people see in Slack.",
)
def manifest(name: str) -> None:
    """Print a Slack app's manifest, to paste at https://api.slack.com/apps."""
    show_json(app_manifest(name))
