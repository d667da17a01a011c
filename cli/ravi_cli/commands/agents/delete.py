"""`ravi agents delete`, whose plan lists everything that is deleted with the agent."""

import click

from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.commands.agents.group import report_deletions
from ravi_cli.console.store import LoginStore
from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agents, db, routes, trusted_commands
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.layout import show_fields, show_table
from ravi_cli.terminal.output import one_line, say, show, show_result

_AT_THE_CONSOLE = (
    "cron jobs (other people's too), heartbeat, mode, consents, shared account and pinned skills"
)


def _plan(agent: agents.Agent) -> Json:
    """Return what would be deleted with the agent, on this machine and at the Console.

    `console` is None if the Console could not be asked, and `consoleError` then says why.
    """
    login, at_console, trouble = Login.active(), None, None
    try:
        login.report_deletions()  # First, or the Console might describe a deleted agent with this id.
        at_console = login.call("GET", f"/api/agents/{agent.id}")
    except CliError as error:
        trouble = error.message
    try:
        other_logins = len(set(LoginStore().user_ids()) - {login.user.get("id")})
    except CliError:
        other_logins = 0
    return {
        "agent": agent.id,
        "folder": str(agent.folder),
        "sessions": db.value("SELECT count(*) FROM sessions WHERE agent = ?", agent.id),
        "routes": [route.pattern for route in routes.every() if route.agent == agent.id],
        "console": at_console,
        "consoleError": trouble,
        "otherLogins": other_logins,
    }


def _show_plan(plan: Json) -> None:
    there = plan["console"] or {}
    kept = there.get("keptVersions")
    facts = {
        "Instructions": plan["folder"],
        "Sessions": plan["sessions"] and f"{plan['sessions']}, with their transcripts and files",
        "Routes": ", ".join(plan["routes"]),
        "Mode": there.get("mode"),
        "People's consents": there.get("consents"),
        "Shared accounts": there.get("sharedAccounts"),
        "Pinned skills": there.get("pins"),
        "Waiting approvals": there.get("waitingApprovals"),
        "Directory": "its listing" if there.get("listed") else None,
        "Earlier job versions": kept and f"{kept}, which their owners could still put back",
        "Cron jobs": there and (f"{len(there['jobs'])}, with their history" if there["jobs"] else "none"),
    }
    show_fields({label: value for label, value in facts.items() if value})
    if there.get("jobs"):
        show("")
        rows = [(job["id"], job["name"], job["when"], job["runsAs"]) for job in there["jobs"]]
        show_table(["ID", "NAME", "WHEN", "RUNS AS"], rows, shrink=["WHEN"])
    if not there:
        show(
            f"\nThe Console could not be asked what it keeps for this agent. {one_line(plan['consoleError'])}\n"
            f"Any {_AT_THE_CONSOLE} that it has there go too."
        )
    if plan["otherLogins"]:
        show(
            f"\nOther people are logged in on this machine. Its {_AT_THE_CONSOLE} under their logins go too."
        )


@click.command(cls=Command, example="ravi agents delete desk --execute")
@click.argument("agent_id", metavar="ID")
@execute_option
def delete(agent_id: str, execute: bool) -> None:
    """Delete an agent with its instructions, sessions, routes, cron jobs, heartbeat, mode, consents and shares."""
    agent = agents.get(agent_id)
    plan = _plan(agent)

    def describe(verb: str) -> None:
        show(f"{verb} {agent.id}, and with it:\n")
        _show_plan(plan)

    if not execute:
        stop_at_plan(plan, preview=lambda: describe("Would delete"), needs_login=False)
    agents.delete(agent)
    for job in plan["console"]["jobs"] if plan["console"] else ():
        trusted_commands.forget(job["id"])
    outcome = {"deleted": True, **plan, "reported": report_deletions()}
    show_result(outcome, lambda _: describe("Deleted"))
    if not outcome["reported"]:
        say("The Console will be told when this machine next reaches it, before any turn runs.")
