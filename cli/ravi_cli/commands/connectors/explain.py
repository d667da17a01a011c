"""`ravi connectors explain`: asks the Console whether a tool would run, ask or be blocked, and why."""

import click

from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import Json, usage_error, without_none
from ravi_cli.terminal.command import Command
from ravi_cli.terminal.output import one_line, show, show_result

_COMMANDS = {
    **{verb: f"gmail.message.{verb}" for verb in ("list", "read", "send", "reply")},
    **{"labels": "gmail.label.list", "thread": "gmail.thread.read", "draft": "gmail.draft.create"},
    **{"events": "gcal.event.list", "freebusy": "gcal.freebusy.query"},
}


@click.command(cls=Command, example="ravi connectors explain send --agent desk --speaker other")
@click.argument("tool")
@click.option("--agent", help="An agent of this machine. Default: your own terminal.")
@click.option(
    "--speaker",
    type=click.Choice(["me", "me-in-group", "routine", "other", "group"], case_sensitive=False),
    default="me",
    show_default=True,
    help="Who asks the agent, and where.",
)
@click.option("--connector", metavar="ID_OR_ADDRESS", help="The account, if not your default.")
@click.option("--after-read", is_flag=True, help="After it has read mail, or other outside text.")
def explain(tool: str, agent: str | None, speaker: str, connector: str | None, after_read: bool) -> None:
    """Say what would happen, and which setting decides it. Nothing is run.

    TOOL is an id such as gmail.message.send, or a command's last word, such as send or events.
    """
    if speaker != "me" and not agent:
        raise usage_error("Only an agent has other speakers than you.", "Add --agent ID.")
    tool = tool.strip().lower().replace("_", ".")
    query = without_none(tool=_COMMANDS.get(tool, tool), agent=agent, speaker=speaker, connector=connector)
    show_result(open_console().call("GET", "/api/explain", query=query | {"afterRead": after_read}), _show)


def _show(answer: Json) -> None:
    show(one_line(required(answer, "summary")))
    for each in answer["reasons"]:
        show(f"  {one_line(each['reason'])}\n    Decided by: {one_line(each['setting'])}")
    for note in answer["notes"]:
        show(one_line(note))
