"""`ravi link` and `ravi unlink`: whether a chat's author counts as a member of the Console."""

import click

from ravi_cli.console.client import open_console
from ravi_cli.console.replies import required
from ravi_cli.errors import without_none
from ravi_cli.terminal.command import Group
from ravi_cli.terminal.output import one_line, show, show_result

_SENTENCES = {
    "awaiting_dm": "A link is being sent to them in private. Once they have approved it, they can ask again.",
    "already_linked": "This chat is linked already.",
    "unlinked": "This chat is no longer linked.",
    "not_linked": "This chat was not linked.",
}


@click.group(cls=Group, example="ravi identity link")
def identity() -> None:
    """Other names for `ravi link` and `ravi unlink`."""


@identity.command(example="ravi link")
def link() -> None:
    """Link the chat of the person who is asking.

    They get a private link to approve in the Console. It is never printed. Works only in a chat turn.
    """
    _change_link("POST")


@identity.command(example="ravi unlink")
def unlink() -> None:
    """Unlink the chat of the person who is asking.

    Works only in a chat turn.
    """
    _change_link("DELETE")


def _change_link(method: str) -> None:
    """Link (POST) or unlink (DELETE) the chat of the turn's speaker, and print the outcome."""
    reply = open_console().call(method, "/api/turn/link")
    status, linked = required(reply, "status"), required(reply, "linked", bool)
    outcome = without_none(success=True, status=status, linked=linked, expiresAt=reply.get("expiresAt"))
    show_result(outcome, lambda _: show(_SENTENCES.get(status) or one_line(status)))
