"""`ravi skills`."""

import click

from cli.command import Group
from cli.commands.library_verbs import verbs
from cli.library.kinds import SKILL


@click.group(
    cls=Group,
    commands=verbs(SKILL),
    lazy={
        "pin": "cli.commands.skill_loading:pin",
        "unpin": "cli.commands.skill_loading:unpin",
        "pins": "cli.commands.skill_loading:pins",
        "grant": "cli.commands.skill_loading:grant",
        "revoke": "cli.commands.skill_loading:revoke",
        "who": "cli.commands.skill_loading:who",
    },
    example="ravi skills publish ./tone --scope org --execute\nravi skills pin org/tone --agent desk --execute",
)
def skills() -> None:
    """The Library's skills: instructions that agents load."""
