"""`ravi cloud`, the group under which the upstream client keeps projects and their defaults."""

import click

from cli.command import Group


@click.group(
    cls=Group,
    lazy={"projects": "cli.commands.projects:projects", "scope": "cli.commands.scope:scope"},
    example="ravi cloud projects list\nravi cloud scope show",
)
def cloud() -> None:
    """Projects, and which of them this machine works in."""
