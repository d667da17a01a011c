"""After a login, a sole project becomes the global default."""

from ravi_cli.console.client import Console
from ravi_cli.console.projects import project_name, visible_projects
from ravi_cli.console.replies import required
from ravi_cli.console.scope.defaults import GLOBAL, SavedDefaults
from ravi_cli.console.scope.resolution import no_longer_visible
from ravi_cli.errors import CliError, Json
from ravi_cli.terminal.output import one_line, say


def adopt_sole_project(login: Json) -> None:
    """Never replaces a saved default, and never fails the login."""
    try:
        # A fixed bearer, because a refused refresh would remove the login that was just made.
        projects = visible_projects(Console(login["consoleUrl"], login["accessToken"]))
        if len(projects) != 1:
            return
        defaults = SavedDefaults(login["consoleUrl"], required(required(login, "organization", dict), "id"))
        kept = defaults.save(GLOBAL, projects[0], replace=False)
    except CliError as error:
        say(one_line(f"No default project was chosen. {error.message}"))
        return
    if kept is None:
        say(one_line(f"Your only project, {project_name(projects[0])}, is now the global default."))
    elif kept["id"] != projects[0]["id"]:
        problem = no_longer_visible(GLOBAL, kept)
        say(one_line(f"{problem.message} {problem.hint}"))
