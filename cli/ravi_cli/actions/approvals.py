"""Runs an action that may need its holder's approval, waiting for the decision where that makes sense."""

from collections.abc import Callable

import click

from ravi_cli.caller import at_real_terminal
from ravi_cli.console.client import Console
from ravi_cli.console.transport import path_part
from ravi_cli.errors import CliError, Json
from ravi_cli.terminal.command import Matching, with_options
from ravi_cli.terminal.output import invocation, one_line, say

WAIT_SECONDS = 600
_UNDECIDED = {"CONNECTOR_APPROVAL_REQUIRED", "CONNECTOR_APPROVAL_PENDING"}
APPROVAL_ID = Matching("id", "[A-Za-z0-9_-]{1,128}", "an approval id")

approval_options = with_options(
    click.option(
        "--approval",
        type=APPROVAL_ID,
        help="The approval that was given for this action.",
    ),
    click.option("--wait", is_flag=True, help="If approval is needed, wait up to 10 minutes for it."),
)


def run_with_approval(
    console: Console, action: Callable[[str | None], Json], *, approval_id: str | None, wait: bool
) -> Json:
    """Run `action`. If it needs approval, wait for the decision and run it again.

    `action` makes the HTTP call, presenting the approval id that it is given. We wait only with --wait or for a
    person at a terminal; otherwise the error that asks for approval is raised.
    """
    try:
        return action(approval_id)
    except CliError as error:
        approval_id = error.details.get("approvalId")
        attended = at_real_terminal() and not invocation.wants_json
        if error.code not in _UNDECIDED or not isinstance(approval_id, str) or not (attended or wait):
            raise
        link = one_line(error.details.get("approvalLink"))
        if not _await_decision(console, approval_id, link, open_browser=attended):
            raise
    # Repeat it after a denial or an expiry too, so that the Console's own error says what happened.
    return action(approval_id)


def post_with_approval(
    console: Console, path: str, body: Json | None, *, approval_id: str | None, wait: bool
) -> Json:
    """POST `body` to `path` through `run_with_approval`, and return the reply."""

    def action(presented: str | None) -> Json:
        return console.call("POST", path, body=body, headers=approval_header(presented))

    return run_with_approval(console, action, approval_id=approval_id, wait=wait)


def approval_header(approval_id: str | None) -> dict[str, str]:
    return {"X-Ravi-Approval": approval_id} if approval_id else {}


def _await_decision(console: Console, approval_id: str, link: str, *, open_browser: bool) -> bool:
    """Show the approval's link and wait. Return True once it is no longer pending, or False when time is up."""
    from ravi_cli.console.polling import wait_while_pending
    from ravi_cli.terminal.browser import open_link

    if link:
        say(f"This needs approval: {link}")
    else:  # Only a shared account's manager gets the link to its approval.
        say("This needs the approval of the shared account's manager, who has been asked in the Console.")
    say(f"Waiting up to {WAIT_SECONDS // 60} minutes for the decision. Ctrl-C stops waiting.")
    if open_browser and link:
        open_link(link)
    path = f"/cli/approvals/{path_part(approval_id)}"
    try:
        return wait_while_pending(console, path, seconds=WAIT_SECONDS) is not None
    except CliError as error:
        if error.status == 404:  # An approval that no longer exists is not pending either.
            return True
        raise
