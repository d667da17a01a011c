"""`ravi routes`: which agent and session get the messages of which chats."""

import click

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.machine import agents, preferences
from ravi_cli.runtime.machine import routes as stored
from ravi_cli.terminal.command import Group, complete_from
from ravi_cli.terminal.layout import show_table
from ravi_cli.terminal.output import say, show, show_result


@click.group(cls=Group, default="list", example="ravi routes add 'local:group:*' desk\nravi routes list")
def routes() -> None:
    """Choose the agent and session for chats.

    A chat's address is INSTANCE:dm:ID or INSTANCE:group:ID. The most specific route wins.
    """


def _as_json(route: stored.Route) -> Json:
    chosen = {"session": route.session or None, "dmScope": route.dm_scope or None}
    return {"pattern": route.pattern, "agent": route.agent, **chosen}


@routes.command(example="ravi routes add 'local:dm:*' desk --dm-scope per-channel-peer")
@click.argument("pattern")
@click.argument("agent_id", metavar="AGENT")
@click.option("--session", help="Send them all to this session, which makes it shared.")
@click.option(
    "--dm-scope",
    shell_complete=complete_from(*preferences.DM_SCOPES),
    help=f"Instead of the agent's: {', '.join(preferences.DM_SCOPES)}.",
)
def add(pattern: str, agent_id: str, session: str | None, dm_scope: str | None) -> None:
    """Send the chats that match PATTERN to an agent. It replaces a route with that pattern."""
    agent = agents.get(agent_id)
    route = stored.Route(
        stored.clean_address(pattern, pattern=True),
        agent.id,
        stored.clean_session(session, agent) if session else "",
        preferences.dm_scope(dm_scope) if dm_scope else "",
    )
    stored.put(route)
    show_result({"route": _as_json(route)}, lambda _: show(f"{route.pattern} now goes to {agent.id}."))
    if route.session or route.dm_scope == stored.MAIN:
        say("That session is shared, so personal accounts are refused in it.")


@routes.command("list", example="ravi routes list")
def list_routes() -> None:
    """Show the routes, in the order in which they are tried."""
    rows = stored.every()
    show_result(
        {"routes": [_as_json(route) for route in rows]},
        lambda _: (
            show_table(["PATTERN", "AGENT", "SESSION", "DM SCOPE"], rows) if rows else say("No routes.")
        ),
    )


@routes.command(example="ravi routes remove 'local:dm:*'")
@click.argument("pattern")
def remove(pattern: str) -> None:
    """Remove a route."""
    if not stored.remove(pattern := stored.clean_address(pattern, pattern=True)):
        raise CliError("NOT_FOUND", f"There is no route {pattern}.", "`ravi routes list` shows them.")
    show_result({"removed": True, "pattern": pattern}, lambda _: show(f"Removed the route {pattern}."))
