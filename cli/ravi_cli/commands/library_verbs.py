"""The commands that skills, themes and widgets share."""

import click

from ravi_cli.commands import library_proposals, library_reads, library_writes
from ravi_cli.library.kinds import Kind


def verbs(kind: Kind) -> list[click.Command]:
    return [
        library_reads.search_command(kind),
        library_reads.show_command(kind),
        library_writes.publish_command(kind),
        library_writes.propose_command(kind),
        library_proposals.list_command(kind),
        library_proposals.show_command(kind),
    ]
