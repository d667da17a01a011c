"""Paging for lists that the Console sends whole."""

from typing import TypeVar

import click

from ravi_cli.errors import Json
from ravi_cli.terminal.command import with_options
from ravi_cli.terminal.output import say

T = TypeVar("T")

paging_options = with_options(
    click.option("--limit", type=click.IntRange(1, 500), default=50, show_default=True, help="Rows to show."),
    click.option("--offset", type=click.IntRange(min=0), default=0, help="Rows to skip."),
)


def page_of(rows: list[T], limit: int, offset: int) -> tuple[list[T], Json]:
    page = rows[offset : offset + limit]
    return page, {"total": len(rows), "limit": limit, "offset": offset, "returned": len(page)}


def mention_rest(pagination: Json, *, when_empty: str) -> None:
    total, end = pagination["total"], pagination["offset"] + pagination["returned"]
    if not total:
        say(when_empty)
    elif not pagination["returned"]:
        say(f"--offset is past the end: there are {total} in all.")
    elif end < total:
        say(f"There are {total} in all. Repeat the command with --offset {end}")
