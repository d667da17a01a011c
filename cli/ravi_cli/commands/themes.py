"""`ravi themes`."""

import click

from ravi_cli.commands.library_verbs import verbs
from ravi_cli.library.kinds import THEME
from ravi_cli.terminal.command import Group


@click.group(
    cls=Group,
    commands=verbs(THEME),
    lazy={
        "init": "ravi_cli.commands.theme_tools:init",
        "check": "ravi_cli.commands.theme_tools:check",
        "use": "ravi_cli.commands.theme_tools:use",
        "active": "ravi_cli.commands.theme_tools:active",
    },
    example="ravi themes init ./brand\nravi themes publish ./brand --scope org --execute",
)
def themes() -> None:
    """The Library's themes: the look of the Console and of widgets."""
