"""`ravi connectors mode`: whose account an agent uses for other people's requests."""

import click

from ravi_cli.actions.approvals import approval_options, post_with_approval
from ravi_cli.actions.plans import execute_option
from ravi_cli.caller import inside_a_turn
from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.console.transport import path_part
from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.daemon.login import Login
from ravi_cli.runtime.machine import agents
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.layout import show_fields
from ravi_cli.terminal.output import invocation, one_line, say, show, show_result

_FIELDS = ("agentId", "provider", "mode", "previousMode", "changed", "label")


class _Mode(click.Choice[str]):
    """A choice of mode that accepts any case, and underscores for hyphens."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return _hyphenated(choice).lower()


def _hyphenated(name: object) -> str:
    """Return a mode's name as it is typed on the command line, with hyphens for the API's underscores."""
    return one_line(name).replace("_", "-")


@click.command(
    cls=Command,
    example="ravi connectors mode desk google\nravi connectors mode desk google person-asking --execute",
)
@click.argument("agent")
@click.argument("provider", type=click.Choice(["google"], case_sensitive=False))
@click.argument("wanted", type=_Mode(["owner", "person-asking", "shared"]), required=False)
@execute_option
@approval_options
def mode(
    agent: str, provider: str, wanted: str | None, execute: bool, approval: str | None, wait: bool
) -> None:
    """Show or change whose account an agent uses.

    For other people's requests it uses none (owner), their own (person-asking) or the organization's
    (shared). Going back to owner needs no --execute.
    """
    console = open_console()
    local = None if inside_a_turn() else _local_agent_id(agent)
    path = f"/api/agents/{path_part(local or agent)}/modes/{provider}"
    # An agent of another runtime is not stored here, but the Console knows it after its first turn.
    if not local and not console.call("GET", path).get("known", True):
        raise agents.not_found(agent)
    try:
        if wanted:
            body = {"mode": wanted.replace("-", "_"), "execute": execute}
            state = post_with_approval(console, path, body, approval_id=approval, wait=wait)
        else:
            state = console.call("GET", path)
    except CliError as error:
        if isinstance(plan := error.details.get("plan"), dict) and not invocation.wants_json:
            _show_plan(plan)
        raise
    required(state, "mode")
    show_result({key: state.get(key) for key in _FIELDS}, lambda _: _show_state(state, asked=bool(wanted)))


def _local_agent_id(agent_id: str) -> str | None:
    """Return the agent's id if this machine has it, else None.

    Deletions are reported first, so that a new agent does not get a deleted one's mode.
    """
    Login.active().report_deletions()
    found = agents.find(agent_id)
    return found.id if found else None


def _show_plan(plan: Json) -> None:
    before, after = _hyphenated(plan.get("from")), _hyphenated(plan.get("to"))
    show(f"Would change {one_line(plan.get('agentId'))} from {before} to {after}.")
    show(one_line(plan.get("affects")))


def _show_state(state: Json, *, asked: bool) -> None:
    if asked:
        say(
            f"Changed from {_hyphenated(state.get('previousMode'))}."
            if state.get("changed")
            else "Nothing changed."
        )
    name = f"{state.get('label')} ({_hyphenated(state['mode'])})"
    show_fields({"Agent": state.get("agentId"), "Mode": name, "Effect": state.get("affects")})
