"""`ravi cloud`, the group under which the upstream client keeps projects and their defaults."""

import click

from ravi_cli.terminal.command import Group


@click.group(
    cls=Group,
    lazy={"projects": "ravi_cli.commands.projects:projects", "scope": "ravi_cli.commands.scope:scope"},
    example="ravi cloud projects list\nravi cloud scope show",
)
def cloud() -> None:
    """Projects, and which of them this machine works in."""
