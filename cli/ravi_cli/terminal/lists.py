"""Options for commands that list rows: --limit and --offset choose a page, and --fields chooses columns."""

from typing import TypeVar

import click

from ravi_cli.errors import Json, usage_error
from ravi_cli.terminal.command import split_commas, with_options
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.output import say

T = TypeVar("T")

paging_options = with_options(
    click.option("--limit", type=click.IntRange(1, 500), default=50, show_default=True, help="Rows to show."),
    click.option("--offset", type=click.IntRange(min=0), default=0, help="Rows to skip."),
)


def page_of(rows: list[T], limit: int, offset: int) -> tuple[list[T], Json]:
    """Return one page of a list that the Console sent whole, and its `pagination` object for --json."""
    page = rows[offset : offset + limit]
    return page, {"total": len(rows), "limit": limit, "offset": offset, "returned": len(page)}


def mention_rest(pagination: Json, *, when_empty: str) -> None:
    """Tell the person how to get the next page, or say `when_empty` if the list has no rows."""
    total, end = pagination["total"], pagination["offset"] + pagination["returned"]
    if not total:
        say(when_empty)
    elif not pagination["returned"]:
        say(f"--offset is past the end: there are {total} in all.")
    elif end < total:
        say(f"There are {total} in all. Repeat the command with --offset {end}")


fields_option = click.option(
    "--fields",
    metavar="A,B",
    callback=lambda _, __, text: split_commas(text or ""),
    help="Only these fields of each row, by their names in --json.",
)


def select_fields(rows: list[Json], fields: list[str]) -> list[Json]:
    """Return the rows with only the given fields, or unchanged if no field is given."""
    if not (fields and rows):
        return rows
    known = {name for row in rows for name in row}
    if unknown := [name for name in fields if name not in known]:
        raise usage_error(f"There is no field {unknown[0]!r}.", f"Choose from {', '.join(sorted(known))}.")
    return [{name: row.get(name) for name in fields} for row in rows]


def show_selected_fields(rows: list[Json]) -> None:
    """Print rows from `select_fields` as a table, with the fields' names as headings."""
    show_table(list(rows[0]), [list(row.values()) for row in rows])
