"""--fields: a list with only the fields that were asked for."""

import click

from ravi_cli.errors import Json, usage_error
from ravi_cli.terminal.command import split_commas
from ravi_cli.terminal.layout import show_table

fields_option = click.option(
    "--fields",
    metavar="A,B",
    callback=lambda _, __, text: split_commas(text or ""),
    help="Only these fields of each row, by their names in --json.",
)


def narrowed(rows: list[Json], fields: list[str]) -> list[Json]:
    if not (fields and rows):
        return rows
    known = {name for row in rows for name in row}
    if unknown := [name for name in fields if name not in known]:
        raise usage_error(f"There is no field {unknown[0]!r}.", f"Choose from {', '.join(sorted(known))}.")
    return [{name: row.get(name) for name in fields} for row in rows]


def show_narrowed(rows: list[Json]) -> None:
    show_table(list(rows[0]), [list(row.values()) for row in rows])
