"""`ravi widgets`."""

import click

from ravi_cli.commands.library_verbs import verbs
from ravi_cli.library.kinds import WIDGET
from ravi_cli.terminal.command import Group


@click.group(
    cls=Group,
    commands=verbs(WIDGET),
    lazy={
        "init": "ravi_cli.commands.widget_tools:init",
        "check": "ravi_cli.commands.widget_tools:check",
        "preview": "ravi_cli.commands.widget_tools:preview",
        "catalog": "ravi_cli.commands.widget_tools:catalog",
    },
    example="ravi widgets init ./card\nravi widgets publish ./card --scope org --execute",
)
def widgets() -> None:
    """The Library's widgets: templates that show records."""
