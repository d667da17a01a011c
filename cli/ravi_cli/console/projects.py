"""The projects that a login can see, and finding one by what a person typed."""

from ravi_cli.console.client import Console
from ravi_cli.console.replies import CHECK_ADDRESS, required
from ravi_cli.errors import CliError, Json

PROJECTS_PATH = "/api/cli/projects"


def visible_projects(console: Console) -> list[Json]:
    projects: list[Json] = required(console.call("GET", PROJECTS_PATH), "projects", list)
    if not all(isinstance(project, dict) and project.get("id") for project in projects):
        raise CliError("SERVER_UNAVAILABLE", "The Console listed a project with no id.", CHECK_ADDRESS)
    return projects


def project_name(project: Json) -> str:
    """Return what to call a project in commands: its slug, or its id if it has none."""
    return str(project.get("slug") or project["id"])


def find_project(projects: list[Json], ref: str) -> Json | None:
    """Return the project whose slug or id is `ref`, ignoring case.

    An exact spelling wins, since ids may differ only in case.
    """
    for fold in (str, str.casefold):
        for field in ("slug", "id"):
            for project in projects:
                if project.get(field) and fold(str(project[field])) == fold(ref.strip()):
                    return project
    return None


def unknown_project(projects: list[Json], ref: str, given_by: str) -> CliError:
    """Return the error for a project that was not found, with suggestions.

    `given_by` is the option or variable that named it.
    """
    near = _similar_names(projects, ref)
    return CliError(
        "PROJECT_NOT_FOUND",
        f"{given_by} names {ref!r}, which is not a project that you can see.",
        f"Did you mean {' or '.join(near)}?" if near else "`ravi projects list` shows your projects.",
        details={"suggestions": near},
    )


def _similar_names(projects: list[Json], ref: str) -> list[str]:
    from difflib import get_close_matches

    spellings = {
        str(project[field]).casefold(): project_name(project)
        for field in ("name", "slug")
        for project in projects
        if project.get(field)
    }
    typed = ref.strip().casefold()
    near = [*get_close_matches(typed, spellings), *(text for text in spellings if typed in text)]
    return list(dict.fromkeys(spellings[text] for text in near))[:3]
