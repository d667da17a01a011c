"""`ravi projects`, which the upstream client also calls `ravi cloud projects`."""

import click

from cli.client import open_console
from cli.command import Group, console_option
from cli.errors import Json
from cli.layout import show_table
from cli.output import show_result
from cli.paging import mention_rest, page_of, paging_options
from cli.replies import required


@click.group(cls=Group, example="ravi projects list")
def projects() -> None:
    """Your organization's projects."""


@click.group(cls=Group, commands=[projects], example="ravi cloud projects list")
def cloud() -> None:
    """The upstream client's names for some commands."""


@projects.command("list", example="ravi projects list --limit 10")
@console_option
@paging_options
def list_projects(url: str | None, limit: int, offset: int) -> None:
    """List the projects that you can see."""
    console = open_console(url)
    everything = required(console.call("GET", "/api/cli/projects"), "projects", list)
    page, pagination = page_of(everything, limit, offset)
    listing = {"total": len(everything), "projects": page, "items": page, "pagination": pagination}
    show_result({"success": True, "consoleUrl": console.url, **listing}, _show_projects)


def _show_projects(listing: Json) -> None:
    rows = [[row.get(key) for key in ("id", "slug", "name", "defaultVisibility")] for row in listing["items"]]
    if rows:
        show_table(["ID", "SLUG", "NAME", "VISIBILITY"], rows, shrink=["NAME"])
    mention_rest(listing["pagination"], when_empty="There are no projects yet.")
