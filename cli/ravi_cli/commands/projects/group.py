"""`ravi projects`, and `ravi cloud`: the group under which the upstream client keeps projects and their defaults."""

import click

from ravi_cli.actions.approvals import approval_options, post_with_approval
from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.console.client import open_console
from ravi_cli.console.projects import PROJECTS_PATH, project_name, visible_projects
from ravi_cli.console.replies import required
from ravi_cli.errors import Json, ReplyLost
from ravi_cli.terminal.command import Group, Matching, console_option
from ravi_cli.terminal.layout import show_fields, show_table
from ravi_cli.terminal.lists import mention_rest, page_of, paging_options
from ravi_cli.terminal.output import one_line, show, show_result

_SLUG = Matching(
    "slug",
    "[A-Za-z0-9]([A-Za-z0-9-]{0,62}[A-Za-z0-9])?",
    "a slug: use up to 64 letters, digits and hyphens, as in web-shop",
)
_VISIBILITY = click.Choice(["private", "public", "protected_link"])


@click.group(cls=Group, example="ravi projects list")
def projects() -> None:
    """Your organization's projects."""


@projects.command("list", example="ravi projects list --limit 10")
@console_option
@paging_options
def list_projects(url: str | None, limit: int, offset: int) -> None:
    """List the projects that you can see."""
    console = open_console(url)
    everything = visible_projects(console)
    page, pagination = page_of(everything, limit, offset)
    listing = {"total": len(everything), "projects": page, "items": page, "pagination": pagination}
    show_result({"success": True, "consoleUrl": console.url, **listing}, _show_projects)


@projects.command(example='ravi projects create website --name "Our website" --execute')
@click.argument("slug", type=_SLUG)
@click.option("--name", help="Default: the slug.")
@click.option("--description", help="What the project is for.")
@click.option("--visibility", type=_VISIBILITY, default="private", help="Default: private.")
@console_option
@execute_option
@approval_options
def create(
    slug: str,
    name: str | None,
    description: str | None,
    visibility: str,
    url: str | None,
    execute: bool,
    approval: str | None,
    wait: bool,
) -> None:
    """Create a project. Owners, admins and developers may."""
    console = open_console(url)
    plan = {
        "slug": slug.lower(),
        "name": (name or "").strip() or slug,
        "description": (description or "").strip() or None,
        "defaultVisibility": visibility,
    }
    if not execute:
        stop_at_plan(plan, preview=lambda: _show_plan(plan))
    body = {**plan, "createDefaultPageSite": False}
    try:
        reply = post_with_approval(console, PROJECTS_PATH, body, approval_id=approval, wait=wait)
    except ReplyLost as error:
        error.hint = "The project may have been created. Check with `ravi projects list`."
        raise
    created = {"project": required(reply, "project", dict), "redirectTo": reply.get("redirectTo")}
    show_result({"success": True, "consoleUrl": console.url, **created}, _show_created)


def _show_plan(plan: Json) -> None:
    show(f"Would create the project {plan['slug']}.")
    show_fields(
        {"Name": plan["name"], "Description": plan["description"], "Visibility": plan["defaultVisibility"]}
    )


def _show_created(created: Json) -> None:
    show(one_line(f"Created the project {project_name(created['project'])}."))
    if str(created["redirectTo"]).startswith("/"):
        show(one_line(created["consoleUrl"] + created["redirectTo"]))


def _show_projects(listing: Json) -> None:
    rows = [[row.get(key) for key in ("id", "slug", "name", "defaultVisibility")] for row in listing["items"]]
    if rows:
        show_table(["ID", "SLUG", "NAME", "VISIBILITY"], rows, shrink=["NAME"])
    mention_rest(listing["pagination"], when_empty="There are no projects yet.")


@click.group(
    cls=Group,
    commands=[projects],
    lazy={"scope": "ravi_cli.commands.projects.scope:scope"},
    example="ravi cloud projects list\nravi cloud scope show",
)
def cloud() -> None:
    """Projects, and which of them this machine works in."""
