"""`ravi cloud scope`: the default project of this machine, a folder, an agent or a session."""

import os
from pathlib import Path

import click

from ravi_cli import settings
from ravi_cli.caller import current_agent, current_session
from ravi_cli.console.client import Console, open_console
from ravi_cli.console.projects import find_project, project_name, unknown_project, visible_projects
from ravi_cli.console.scope.defaults import GLOBAL, Place
from ravi_cli.console.scope.resolution import Level, defaults_of, levels, organization_of, resolve, winner
from ravi_cli.errors import Json, usage_error
from ravi_cli.terminal.command import Group, Matching, console_option, with_options
from ravi_cli.terminal.layout import show_fields, show_table
from ravi_cli.terminal.output import one_line, say, show, show_result

_CURRENT = "\0"  # An option given without a value. No argument can hold this, whereas "" is a typo.
_REF = Matching("project", r"(?s).*\S.*", "a project's slug or id")
_NO_PROJECT = "No project is chosen. Choose one with `ravi cloud scope set --global --project SLUG`."

_place_options = with_options(
    click.option("--global", "everywhere", is_flag=True, help="For this whole machine."),
    *(
        click.option(name, is_flag=False, flag_value=_CURRENT, metavar=metavar, help=text)
        for name, metavar, text in (
            ("--workspace", "[PATH]", "For a folder and those inside it. Default: the current one."),
            ("--agent", "[ID]", "For an agent. Default: the one running this."),
            ("--session", "[NAME]", "For a session. Default: the one running this."),
        )
    ),
)


@click.group(cls=Group, example="ravi cloud scope set --global --project website\nravi cloud scope show")
def scope() -> None:
    """The project that this machine works in by default."""


@scope.command("set", example="ravi cloud scope set --agent finance --project website")
@click.option("--project", "ref", type=_REF, required=True, metavar="SLUG_OR_ID", help="The project.")
@_place_options
@console_option
def set_default(ref: str, url: str | None, everywhere: bool, **keys: str | None) -> None:
    """Save a default project, for this Console and organization."""
    place = _chosen_place(everywhere, keys)
    if place.level == "workspace" and not Path(place.key).is_dir():
        raise usage_error(f"{place.key} is not a folder.")
    console = open_console(url)
    projects = visible_projects(console)
    if (project := find_project(projects, ref)) is None:
        raise unknown_project(projects, ref, "--project")
    previous = defaults_of(console).save(place, project)
    show_result(
        {
            "success": True,
            "scope": _scope_json(console, place.level, place.key, project),
            "previous": previous,
        },
        lambda _: show(one_line(f"Saved {project_name(project)} as {place}.")),
    )


@scope.command(example="ravi cloud scope clear --workspace")
@_place_options
@console_option
def clear(url: str | None, everywhere: bool, **keys: str | None) -> None:
    """Forget a saved default. Works while the Console is unreachable."""
    place = _chosen_place(everywhere, keys)
    previous = defaults_of(open_console(url)).clear(place)
    outcome = {"cleared": bool(previous), "source": place.level, "key": place.key or None}
    text = f"Cleared {place}, {project_name(previous)}." if previous else f"Nothing was saved as {place}."
    show_result({"success": True, **outcome, "previous": previous}, lambda _: show(one_line(text)))


@scope.command("show", example="ravi cloud scope show --json")
@console_option
def show_scope(url: str | None) -> None:
    """Show the project in effect here, and what chose it."""
    console = open_console(url)
    level = resolve(console)
    found = _scope_json(console, level.source, level.key, level.project)
    show_result({"success": True, "scope": found}, lambda _: _show_scope(found))


@scope.command(example="ravi cloud scope explain --project website")
@click.option("--project", "ref", type=_REF, metavar="SLUG_OR_ID", help="As if a command were given this.")
@console_option
def explain(ref: str | None, url: str | None) -> None:
    """List every level that can choose the project, strongest first, and mark the one that wins."""
    console = open_console(url)
    candidates = levels(console, ref)
    chosen = winner(candidates)
    explanation = {
        "success": True,
        "scope": _scope_json(console, chosen.source, chosen.key, chosen.project),
        "levels": [_level_json(level, wins=level is chosen) for level in candidates],
    }
    show_result(explanation, lambda _: _show_levels(candidates, chosen))


def _chosen_place(everywhere: bool, keys: dict[str, str | None]) -> Place:
    """Return the place that --global, --workspace, --agent or --session names. Exactly one must be given."""
    if settings.turn_token():
        raise usage_error("An agent's turn cannot change the defaults.", "Run this in your own terminal.")
    given = {level: key for level, key in keys.items() if key is not None}
    if everywhere + len(given) != 1:
        raise usage_error("Give exactly one of --global, --workspace, --agent and --session.")
    if everywhere:
        return GLOBAL
    [(level, key)] = given.items()
    if not key.strip():
        raise usage_error(f"The value of --{level} is empty.")
    if level == "workspace":
        return Place(level, _real_path("." if key == _CURRENT else key))
    if key == _CURRENT:
        key = (current_agent() if level == "agent" else current_session()) or ""
    if not key:
        raise usage_error(f"No {level} is running this command.", f"Name one, as in `--{level} finance`.")
    # An agent's id can be typed in any case.
    return Place(level, key.strip().lower() if level == "agent" else key.strip())


def _real_path(text: str) -> str:
    try:
        return os.path.realpath(Path(text).expanduser())
    except (OSError, RuntimeError) as error:
        raise usage_error(f"Cannot find the folder {text}.", "Give its full path.") from error


def _scope_json(console: Console, source: str, key: str | None, project: Json | None) -> Json:
    """Return the `scope` object for --json: the project, and the level (`source`) that chose it."""
    return {
        "consoleUrl": console.url,
        "organization": organization_of(console),
        "project": project,
        "source": source,
        "key": key or None,
    }


def _level_json(level: Level, *, wins: bool) -> Json:
    return {**vars(level), "problem": level.problem.as_json() if level.problem else None, "wins": wins}


def _show_scope(found: Json) -> None:
    project, organization = found["project"], found["organization"]
    show_fields(
        {
            "Project": project_name(project) if project else "none",
            "Chosen by": f"{found['source']} {found['key'] or ''}" if project else None,
            "Organization": organization.get("name") or organization.get("id"),
            "Console": found["consoleUrl"],
        }
    )
    if not project:
        say(_NO_PROJECT)


def _show_levels(candidates: list[Level], chosen: Level) -> None:
    def verdict(level: Level) -> str:
        rank = "wins" if level is chosen else "overridden" if level.ref else ""
        return f"{rank}, not visible" if level.problem else rank

    rows = [[level.source, level.ref or "-", verdict(level), level.key] for level in candidates]
    show_table(["LEVEL", "PROJECT", "RESULT", "FOR"], rows)
    if chosen.problem:
        say(one_line(f"{chosen.problem.message} {chosen.problem.hint}"))
    elif not chosen.project:
        say(_NO_PROJECT)
