"""`ravi themes`."""

import click

from cli.command import Group
from cli.commands.library_verbs import verbs
from cli.library.kinds import THEME


@click.group(
    cls=Group,
    commands=verbs(THEME),
    lazy={
        "init": "cli.commands.theme_tools:init",
        "check": "cli.commands.theme_tools:check",
        "use": "cli.commands.theme_tools:use",
        "active": "cli.commands.theme_tools:active",
    },
    example="ravi themes init ./brand\nravi themes publish ./brand --scope org --execute",
)
def themes() -> None:
    """The Library's themes: the look of the Console and of widgets."""
