"""`ravi skills`."""

import click

from ravi_cli.commands.library_verbs import verbs
from ravi_cli.library.kinds import SKILL
from ravi_cli.terminal.command import Group


@click.group(
    cls=Group,
    commands=verbs(SKILL),
    lazy={
        "pin": "ravi_cli.commands.skill_loading:pin",
        "unpin": "ravi_cli.commands.skill_loading:unpin",
        "pins": "ravi_cli.commands.skill_loading:pins",
        "grant": "ravi_cli.commands.skill_loading:grant",
        "revoke": "ravi_cli.commands.skill_loading:revoke",
        "who": "ravi_cli.commands.skill_loading:who",
    },
    example="ravi skills publish ./tone --scope org --execute\nravi skills pin org/tone --agent desk --execute",
)
def skills() -> None:
    """The Library's skills: instructions that agents load."""
