"""`ravi agents listing` and `ravi agents requests`: what other machines may see and ask."""

from dataclasses import replace

import click

from ravi_cli.actions.plans import execute_option, stop_at_plan
from ravi_cli.caller import refuse_inside_an_agent
from ravi_cli.console.client import open_console
from ravi_cli.console.projects import find_project, project_name, unknown_project, visible_projects
from ravi_cli.errors import CliError, Json, usage_error, without_none
from ravi_cli.runtime.daemon import projects, reports
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agents
from ravi_cli.runtime.machine.agents import Agent
from ravi_cli.terminal import values
from ravi_cli.terminal.command import Command, Group, complete_from, with_options
from ravi_cli.terminal.layout import show_fields
from ravi_cli.terminal.output import invocation, say, show, show_result

_switch = with_options(
    click.argument("agent_id", metavar="ID"),
    click.argument("state", metavar="[on|off]", required=False, shell_complete=complete_from("on", "off")),
    execute_option,
)


def _parse_switch(state: str | None, code: str, what: str) -> bool | None:
    """Parse the on|off argument, or return None if it was left out.

    An agent that gives it is refused with `code`.
    """
    if state is None:
        return None
    refuse_inside_an_agent(code, f"Agents cannot {what}. Only the operator can, at the terminal.")
    return values.yes_or_no(state)


def _report_listings() -> str | None:
    """Send this machine's listed agents to the Console. Return None, or a message that says why that failed."""
    login = Login.active()
    try:
        reports.send(login, reports.current(login))
    except CliError as error:
        return f"The Console has not heard of it yet. {error.message} The daemon tells it when it can."
    return None


def _describe_askers(project_ref: object) -> str:
    """Describe who may ask an agent that is open to this project's members, or to everyone if there is no
    project.
    """
    if not project_ref:
        return "every member"
    try:
        project = find_project(visible_projects(open_console()), str(project_ref))
    except CliError:
        return f"those who can read the project {project_ref}"
    if not project:
        return "nobody, since this login cannot see its project. Choose another with --project"
    return f"those who can read the project {project_name(project)}"


def _project_of(agent: Agent) -> str | None:
    return projects.of_agent(agent, projects.saved_for(Login.active()))


def _apply(agent: Agent, changes: Json, *, execute: bool) -> None:
    """Apply `changes` to the agent's fields, tell the Console, and print the result.

    A change that exposes the agent more needs --execute.
    """
    after, before = replace(agent, **changes), _project_of(agent)
    exposure = {
        "list it in the directory, with its name, description, provider, model and project": after.listed
        > agent.listed,
        "let members ask it from other machines": after.accepts_requests > agent.accepts_requests,
        "change who may ask it": before not in (None, _project_of(after)) and after.listed,
    }
    if (steps := [step for step, taken in exposure.items() if taken]) and not execute:
        plan = {"agent": agent.id, "listed": after.listed, "acceptsRequests": after.accepts_requests}
        sentence = f"For {agent.id}, this would {', and '.join(steps)}."
        stop_at_plan(plan, preview=lambda: show(sentence), needs_login=False)
    if after.listed > agent.listed and sum(each.listed for each in agents.every()) >= reports.MOST_LISTED:
        raise usage_error(f"A machine can list {reports.MOST_LISTED} agents.", "Unlist one first.")
    if changes:
        after = agents.change(agent.id, lambda now: replace(now, **changes))
    hint = _report_listings() if changes else None
    outcome = {"agent": after.id, "listed": after.listed, "acceptsRequests": after.accepts_requests}
    outcome |= {
        "project": _project_of(after),
        "changed": after != agent,
        "reported": bool(changes) and not hint,
    }
    askers = (
        _describe_askers(outcome["project"]) if after.accepts_requests and not invocation.wants_json else ""
    )
    fields = {
        "Agent": after.id,
        "Listed": "yes" if after.listed else "no",
        "Requests": f"open to {askers}" if after.accepts_requests else "closed",
    }
    show_result(outcome | without_none(hint=hint), lambda _: show_fields(fields))
    if hint:
        say(hint)


@click.command(
    cls=Command, example="ravi agents listing finance on --execute\nravi agents listing finance off"
)
@_switch
def listing(agent_id: str, state: str | None, execute: bool) -> None:
    """Show or change whether an agent is in the directory. Unlisting also closes it to requests."""
    on = _parse_switch(state, "LIBRARY_AGENT_CANNOT_LIST", "list or unlist agents")
    changes = {} if on is None else {"listed": True} if on else {"listed": False, "accepts_requests": False}
    _apply(agents.get(agent_id), changes, execute=execute)


class _Requests(Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Treat `requests finance on` as `requests switch finance on`."""
        first = next((word for word in args if not word.startswith("-")), None)
        names_an_agent = first and first not in self.list_commands(ctx)
        return super().parse_args(ctx, ["switch", *args] if names_an_agent else args)


@click.group(
    cls=_Requests,
    default="list",
    lazy={
        "list": "ravi_cli.commands.agents.requests:list_requests",
        "cancel": "ravi_cli.commands.agents.requests:cancel",
    },
    example="ravi agents requests finance on --execute\nravi agents requests list --all",
)
def requests() -> None:
    """Open an agent to other machines (`requests ID on`), or see and cancel requests."""


@requests.command(
    example="ravi agents requests finance on --project accounts --execute\nravi agents requests finance off"
)
@_switch
@click.option("--project", help="With on: only this project's members see and ask it. - lifts that.")
def switch(agent_id: str, state: str | None, execute: bool, project: str | None) -> None:
    """Show or change whether other machines may ask an agent. Opening it also lists it."""
    on = _parse_switch(state, "LIBRARY_AGENT_CANNOT_OPEN_REQUESTS", "open or close agents")
    changes: Json = {} if on is None else {"accepts_requests": on, **({"listed": True} if on else {})}
    if project is not None and not on:
        raise usage_error("--project goes with on.")
    if project is not None:
        changes["askers"] = "" if values.clears(project) else _project_id(project)
    _apply(agents.get(agent_id), changes, execute=execute)


def _project_id(ref: str) -> str:
    """Return the id of the project that `ref` names.

    We store the id because another project could take the slug.
    """
    visible = visible_projects(open_console())
    if not (project := find_project(visible, ref)):
        raise unknown_project(visible, ref, "--project")
    return str(project["id"])
