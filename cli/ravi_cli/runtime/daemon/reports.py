"""Reports this machine's listed agents to the Console's directory.

Only the fields in `current` are sent. An agent's command, instructions and paths never leave the machine.
"""

import logging
import time

from ravi_cli.console.projects import PROJECTS_PATH
from ravi_cli.console.scope.defaults import GLOBAL
from ravi_cli.errors import Json, as_cli_error
from ravi_cli.library.refs import API
from ravi_cli.runtime.daemon import projects
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agents
from ravi_cli.runtime.presets import PROVIDERS
from ravi_cli.runtime.skills import assignments

log = logging.getLogger(__name__)

MOST_LISTED = 500
_CHECK_SECONDS, _RETRY_SECONDS = 1, 10


def current(login: Login) -> list[Json]:
    """Return the report as it would be sent now, with one entry for each listed agent."""
    listed = [agent for agent in agents.every() if agent.listed][:MOST_LISTED]
    saved = projects.saved_for(login) if listed else {}
    return [
        {
            "id": agent.id,
            "name": agent.name or None,
            "provider": PROVIDERS.get(agent.preset),
            "model": agent.model or None,
            "project": projects.of_agent(agent, saved),
            "description": agent.description or None,
            "acceptsRequests": agent.accepts_requests,
        }
        for agent in listed
    ]


def send(login: Login, report: list[Json]) -> Json:
    """Send a report, sync the Library skills that the Console answers with, and return their state."""
    login.report_deletions()
    unscoped = [entry for entry in report if not entry["project"]]
    if unscoped and len(visible := login.call("GET", PROJECTS_PATH)["projects"]) == 1:
        # Save the only project as the default. Otherwise adding a second project would leave these agents with
        # none, which opens them to the whole organization.
        projects.defaults(login).save(GLOBAL, visible[0], replace=False)
        report = current(login)
    return assignments.sync(
        login, lambda: login.call("POST", f"{API}/pins/sync?polls=true", {"agents": report})
    )


def keep_reporting(login: Login, every: int) -> None:
    """Send the report now, whenever it changes, and every `every` seconds, until the login ends."""
    sent, due, last_error = None, 0.0, ""
    while not login.ended.is_set():
        pause = _CHECK_SECONDS
        try:
            wanted = (current(login), {ref for agent in agents.every() for ref in agent.skills})
            if wanted != sent or time.monotonic() >= due:
                for skill in send(login, wanted[0])["unavailable"]:
                    log.warning("The skill %s is unavailable. %s", skill["ref"], skill["reason"])
                sent, due, last_error = wanted, time.monotonic() + every, ""
        except Exception as failure:
            error = as_cli_error(failure)
            # An unreachable Console or a bad login is already logged by the poll for work.
            if error.message != last_error and not error.retryable and error.status not in (401, 403):
                log.warning("The agents could not be reported. %s", error.message)
            pause, last_error = _RETRY_SECONDS, error.message
        login.ended.wait(pause)
