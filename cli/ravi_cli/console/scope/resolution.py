"""Chooses a command's project from --project, the environment and the saved defaults, each of which is a level.

The first level that names a project decides, even if that project cannot be used.
"""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from ravi_cli.caller import current_agent, current_session
from ravi_cli.console.client import Console, LoggedInConsole
from ravi_cli.console.projects import find_project, project_name, unknown_project, visible_projects
from ravi_cli.console.replies import required
from ravi_cli.console.scope.defaults import GLOBAL, Place, SavedDefaults, workspaces
from ravi_cli.errors import CliError, Json


@dataclass(frozen=True)
class Level:
    """One source of the project. If it names one (`ref`), it has either the `project` or the `problem` with it."""

    source: str
    key: str | None = None  # The session, agent or folder that was looked up.
    ref: str | None = None
    project: Json | None = None
    problem: CliError | None = None


def resolve(console: Console, flag: str | None = None) -> Level:
    """Return the level that chooses the project, or raise that level's problem. `flag` is the value of --project.

    The level's `project` is None if no level names one.
    """
    level = winner(levels(console, flag))
    if level.problem:
        raise level.problem
    return level


def winner(candidates: list[Level]) -> Level:
    """Return the first level that names a project, or an empty level."""
    return next((level for level in candidates if level.ref), Level("none"))


def levels(console: Console, flag: str | None = None) -> list[Level]:
    """Return every level with the project that it names, strongest first."""
    projects = visible_projects(console)
    # An agent's turn must not read the operator's files.
    saved = defaults_of(console).read() if isinstance(console, LoggedInConsole) else {}

    def named(source: str, ref: str | None) -> Level:
        if not (ref := (ref or "").strip()):
            return Level(source)
        project = find_project(projects, ref)
        return Level(source, None, ref, project, None if project else unknown_project(projects, ref, source))

    def variable(name: str) -> Level:
        return named(name, os.environ.get(name))

    def default(place: Place) -> Level:
        if (was := saved.get(place)) is None:
            return Level(place.level, place.key or None)
        # By id alone: another project may have taken the slug since.
        project = next((project for project in projects if project["id"] == was["id"]), None)
        problem = None if project else no_longer_visible(place, was)
        return Level(place.level, place.key or None, project_name(project or was), project, problem)

    sole = projects[0] if len(projects) == 1 else None
    return [
        named("--project", flag),
        variable("RAVI_CONSOLE_PROJECT_REF"),
        variable("RAVI_CONSOLE_PROJECT_ID"),
        default(Place("session", current_session() or "")),
        default(Place("agent", (current_agent() or "").lower())),
        default(_nearest_workspace(saved)),
        default(GLOBAL),
        variable("RAVI_PROJECT"),
        Level("sole_project", None, project_name(sole) if sole else None, sole),
    ]


def organization_of(console: Console) -> Json:
    """Return the caller's organization: from the stored login if it has one, else by asking the Console."""
    stored = console.login.get("organization") if isinstance(console, LoggedInConsole) else None
    organization: Json = (
        stored
        if isinstance(stored, dict) and stored.get("id")
        else required(console.call("GET", "/api/cli/me"), "organization", dict)
    )
    return organization


def defaults_of(console: Console) -> SavedDefaults:
    return SavedDefaults(console.url, required(organization_of(console), "id"))


def no_longer_visible(place: Place, project: Json) -> CliError:
    """Return the error for a saved default whose project the person can no longer see."""
    option = shlex.join(filter(None, (f"--{place.level}", place.key)))
    return CliError(
        "PROJECT_NOT_VISIBLE",
        f"You can no longer see {project_name(project)}, which is {place}.",
        f"Run `ravi cloud scope set {option} --project SLUG`, or `ravi cloud scope clear {option}`.",
        details={"source": place.level, "project": project},
    )


def _nearest_workspace(saved: dict[Place, Json]) -> Place:
    """Return the nearest folder, from the current one up, that has a saved default; else the current one."""
    try:
        here = Path.cwd()
    except OSError:  # The folder was deleted under the shell.
        return Place("workspace")
    places = workspaces(here)
    return next((place for place in places if place in saved), places[0])
