"""Finds the project that an agent or a turn belongs to, from the defaults that `ravi cloud scope` saved."""

import os

from ravi_cli.console.scope.defaults import GLOBAL, Place, SavedDefaults, workspaces
from ravi_cli.errors import Json
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine.agents import Agent

Saved = dict[Place, Json]


def defaults(login: Login) -> SavedDefaults:
    """Return the store of default projects for this login's Console and organization."""
    return SavedDefaults(login.url, login.organization_id)


def saved_for(login: Login) -> Saved:
    """Read this login's default projects, by the place that each was saved for."""
    return defaults(login).read() if login.key else {}


def _first_saved(saved: Saved, *places: Place) -> str | None:
    """Return the id of the project saved for the first of `places` that has one."""
    return next((saved[place]["id"] for place in places if place in saved), None)


def of_agent(agent: Agent, saved: Saved) -> str | None:
    """Return an agent's project, or None.

    The first of these wins: the project that its askers are limited to, the default saved for the agent, for
    its folder or for the machine, and $RAVI_PROJECT.
    """
    chosen = _first_saved(saved, Place("agent", agent.id), *workspaces(agent.folder), GLOBAL)
    return agent.askers or chosen or os.environ.get("RAVI_PROJECT", "").strip() or None


def of_turn(agent: Agent, session: str, saved: Saved) -> str | None:
    """Return a turn's project: its session's default, saved by full key or by name, or else its agent's project."""
    own = _first_saved(saved, Place("session", f"agent:{agent.id}:{session}"), Place("session", session))
    return own or of_agent(agent, saved)
