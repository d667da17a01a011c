"""`ravi themes init|check|use|active`."""

from pathlib import Path

import click

from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import refuse_inside_an_agent
from ravi_cli.commands.library.folders import check_folder, folder_argument, force_option, write_starter_files
from ravi_cli.console.client import Console, open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import CliError, Json, without_none
from ravi_cli.library import lookup, refs
from ravi_cli.library.kinds import THEME
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.layout import show_fields
from ravi_cli.terminal.output import one_line, say, show, show_result


@click.command(cls=Command, example="ravi themes init ./brand")
@folder_argument
@force_option
def init(folder: Path, force: bool) -> None:
    """Start a theme from the Console's own look."""
    write_starter_files(THEME, folder, open_console().call("GET", f"{refs.API}/themes/default"), force=force)


@click.command(cls=Command, example="ravi themes check ./brand")
@folder_argument
def check(folder: Path) -> None:
    """Check a theme's tokens, logo and contrast."""
    reply = check_folder(THEME, folder)
    pairs = len(required(reply, "contrast", dict)["checks"])
    show_result(reply, lambda _: show(f"The theme is valid. All {pairs} color pairs have enough contrast."))


def _theme_ref(pointer: Json | None) -> str:
    return str(pointer["ref"]) if pointer else "none"


def _describe_scope(plan: Json) -> str:
    return f"the project {plan['project']['slug']}" if plan["project"] else "the organization"


def _set_active_theme(console: Console, project: str | None, ref: refs.Ref, *, execute: bool) -> Json:
    """Ask the Console to use a theme for a project or the organization.

    Without `execute`, it only returns the plan.
    """
    place = {"scope": "project", "project": project} if project else {"scope": refs.ORG}
    body = {**place, "ref": None if str(ref) == "none" else str(ref), "dryRun": not execute}
    try:
        return console.call("POST", f"{refs.API}/themes/active", body=body)
    except CliError as error:
        if error.code != "NOT_FOUND":
            raise
        raise CliError("THEME_NOT_FOUND", error.message, error.hint) from error


@click.command(cls=Command, example="ravi themes use org/brand --execute\nravi themes use none --execute")
@click.argument("ref", metavar="REF|none")
@click.option("--project", help="Choose for this project's widget previews, not for the organization.")
@execute_option
def use(ref: str, project: str | None, execute: bool) -> None:
    """Restyle the Console's pages and widget previews."""
    refuse_inside_an_agent(
        "LIBRARY_AGENT_CANNOT_SET_THEME",
        "Agents only propose themes.",
        "Ask an admin to run `ravi themes use`.",
    )
    wanted, console = refs.parse(ref), open_console()
    # Ignore the default project, or on a machine that has one this would never restyle the Console.
    reply = _set_active_theme(
        console, project and lookup.current_project(console, project), wanted, execute=execute
    )
    plan = required(reply, "plan", dict)
    if not execute and not reply.get("unchanged"):
        fields = {
            "For": _describe_scope(plan),
            "Theme now": _theme_ref(plan["from"]),
            "New theme": _theme_ref(plan["to"]),
        }
        stop_at_plan(plan, preview=lambda: show_fields(fields))
    when = "already" if reply.get("unchanged") else "now"
    show_result(
        reply,
        lambda _: show(one_line(f"The theme of {_describe_scope(plan)} is {when} {_theme_ref(plan['to'])}.")),
    )


@click.command(cls=Command, example="ravi themes active --project website")
@click.option("--project", help="Show this project's theme, beside the organization's.")
def active(project: str | None) -> None:
    """Show the theme in use."""
    console = open_console()
    project = lookup.current_project(console, project)
    reply = console.call("GET", f"{refs.API}/themes/active", query=without_none(project=project))
    for warning in reply.get("warnings") or ():
        say(one_line(warning))
    used = reply.get("effective")
    fields = {
        "In use": f"{used['ref']}, version {used['version']}" if used else "the Console's own look",
        "Organization": _theme_ref(reply.get("org")),
        "Project": project and f"{_theme_ref(reply.get('project'))} (for {project})",
    }
    show_result(reply, lambda _: show_fields(fields))
