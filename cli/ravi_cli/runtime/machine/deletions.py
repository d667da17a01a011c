"""Telling the Console of deleted agents, so that a new one of the same id inherits no mode, consent or share."""

from collections.abc import Callable

from ravi_cli.runtime.machine import db


def tell(login: str, call: Callable[[str, str], object]) -> None:
    """Each login that this machine ever had may know the agent, so each is told once, when it is active."""
    untold = (
        "SELECT id FROM deleted_agents WHERE id NOT IN (SELECT agent FROM told_of_deletion WHERE login = ?)"
    )
    for row in db.run(untold, login):
        call("DELETE", f"/api/agents/{row['id']}")
        db.run("REPLACE INTO told_of_deletion VALUES (?, ?)", row["id"], login)
