"""The groups `ravi skills`, `ravi themes` and `ravi widgets`, and the commands that all three have."""

import click

from ravi_cli.commands.library import proposals, reads, writes
from ravi_cli.library.kinds import SKILL, THEME, WIDGET, Kind
from ravi_cli.terminal.command import Group


def shared_commands(kind: Kind) -> list[click.Command]:
    """Return the commands that skills, themes and widgets all have, made for this kind."""
    return [
        reads.search_command(kind),
        reads.show_command(kind),
        writes.publish_command(kind),
        writes.propose_command(kind),
        proposals.list_command(kind),
        proposals.show_command(kind),
    ]


@click.group(
    cls=Group,
    commands=shared_commands(SKILL),
    lazy={
        "pin": "ravi_cli.commands.library.skills:pin",
        "unpin": "ravi_cli.commands.library.skills:unpin",
        "pins": "ravi_cli.commands.library.skills:pins",
        "grant": "ravi_cli.commands.library.skills:grant",
        "revoke": "ravi_cli.commands.library.skills:revoke",
        "who": "ravi_cli.commands.library.skills:who",
    },
    example="ravi skills publish ./tone --scope org --execute\nravi skills pin org/tone --agent desk --execute",
)
def skills() -> None:
    """The Library's skills: instructions that agents load."""


@click.group(
    cls=Group,
    commands=shared_commands(THEME),
    lazy={
        "init": "ravi_cli.commands.library.themes:init",
        "check": "ravi_cli.commands.library.themes:check",
        "use": "ravi_cli.commands.library.themes:use",
        "active": "ravi_cli.commands.library.themes:active",
    },
    example="ravi themes init ./brand\nravi themes publish ./brand --scope org --execute",
)
def themes() -> None:
    """The Library's themes: the look of the Console and of widgets."""


@click.group(
    cls=Group,
    commands=shared_commands(WIDGET),
    lazy={
        "init": "ravi_cli.commands.library.widgets:init",
        "check": "ravi_cli.commands.library.widgets:check",
        "preview": "ravi_cli.commands.library.widgets:preview",
        "catalog": "ravi_cli.commands.library.widgets:catalog",
    },
    example="ravi widgets init ./card\nravi widgets publish ./card --scope org --execute",
)
def widgets() -> None:
    """The Library's widgets: templates that show records."""
