"""`ravi approvals run`: runs an approved action by its id, for an agent that is woken later and no longer has its
command.
"""

from functools import partial

import click

from ravi_cli.actions.approvals import APPROVAL_ID, approval_header
from ravi_cli.actions.tools import show_answer
from ravi_cli.commands.gmail.writes import show_outcome
from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import without_none
from ravi_cli.terminal.command import Group
from ravi_cli.terminal.output import show_json, show_result


@click.group(cls=Group, example="ravi approvals run ap_3f9c")
def approvals() -> None:
    """Use an approval. Only its holder gives one, in the browser."""


@approvals.command(example="ravi approvals run ap_3f9c")
@click.argument("approval_id", metavar="ID", type=APPROVAL_ID)
def run(approval_id: str) -> None:
    """Do exactly what was approved. Repeating this does not do it twice."""
    console = open_console()
    reply = console.call("POST", f"/api/approvals/{approval_id}/run")
    if repeat := reply.get("repeat"):
        headers = approval_header(approval_id)
        show_result(console.call("POST", repeat["path"], body=repeat["body"], headers=headers), show_json)
        return
    result = required(reply, "result", dict)
    if "messageId" in result:
        show_answer(reply, partial(show_outcome, required(reply, "capability")))
    else:
        show_result(reply, lambda _: show_json(without_none(account=reply.get("account")) | result))
