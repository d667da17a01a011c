"""`ravi widgets`."""

import click

from cli.command import Group
from cli.commands.library_verbs import verbs
from cli.library.kinds import WIDGET


@click.group(
    cls=Group,
    commands=verbs(WIDGET),
    lazy={
        "init": "cli.commands.widget_tools:init",
        "check": "cli.commands.widget_tools:check",
        "preview": "cli.commands.widget_tools:preview",
        "catalog": "cli.commands.widget_tools:catalog",
    },
    example="ravi widgets init ./card\nravi widgets publish ./card --scope org --execute",
)
def widgets() -> None:
    """The Library's widgets: templates that show records."""
