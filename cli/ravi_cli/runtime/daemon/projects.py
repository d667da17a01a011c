"""The project of an agent, and of its turns, from the defaults that `ravi cloud scope` saved."""

import os

from ravi_cli.console.scope.defaults import GLOBAL, Place, SavedDefaults, workspaces
from ravi_cli.errors import Json
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine.agents import Agent

Saved = dict[Place, Json]


def defaults(login: Login) -> SavedDefaults:
    return SavedDefaults(login.url, login.organization_id)


def saved_for(login: Login) -> Saved:
    return defaults(login).read() if login.key else {}


def _first(saved: Saved, *places: Place) -> str | None:
    return next((saved[place]["id"] for place in places if place in saved), None)


def of_agent(agent: Agent, saved: Saved) -> str | None:
    chosen = _first(saved, Place("agent", agent.id), *workspaces(agent.folder), GLOBAL)
    return agent.askers or chosen or os.environ.get("RAVI_PROJECT", "").strip() or None


def of_turn(agent: Agent, session: str, saved: Saved) -> str | None:
    """A session's default may be saved under its key, or under its name alone."""
    own = _first(saved, Place("session", f"agent:{agent.id}:{session}"), Place("session", session))
    return own or of_agent(agent, saved)
