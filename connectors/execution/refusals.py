"""What happens when a tool call ends in an error: the audit entry, the wording for each chat, and who gets links."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from agents_directory.turns import notices, tokens
from agents_directory.turns.turn import Turn
from approvals.errors import ApprovalRequired, TooManyWaiting
from approvals.models import Approval, State
from connectors.access.errors import about_shared_account
from connectors.errors import MailNotFound, Refusal
from connectors.execution.actions import Call, record
from connectors.models import Connection
from connectors.policy.accounts import Account
from organizations.models import Event
from ravi_console.core.errors import ConsoleError, PayloadInvalid


@dataclass
class CallProgress:
    """What the executor has found out about a call so far. It decides who hears of an error."""

    whose: Account | None = None
    connection: Connection | None = None


@contextmanager
def reporting(call: Call) -> Iterator[CallProgress]:
    """Handle a ConsoleError that the block raises, then raise the version of it that the asker may see.

    A refusal is audited, a link in the error is queued for the holder's own chat, and the turn is marked as refused.
    """
    turn, tool, progress = call.turn, call.tool, CallProgress()
    try:
        yield progress
    except ConsoleError as error:
        if isinstance(error, Refusal | TooManyWaiting):
            connection = progress.connection or getattr(error, "connection", None)
            record(Event.TOOL_REFUSED, turn, tool, connection, error.public_message)
        told = about_shared_account(error) if progress.whose == Account.SHARED else error
        _route_to_chats(turn, told, progress.whose)
        if not isinstance(told, MailNotFound | PayloadInvalid):
            summary = f"{tool.title}: {told.public_message}"
            tokens.note_refusal(turn, summary, told.details.get("approvalId", ""))
        raise told from None


def _route_to_chats(turn: Turn, error: ConsoleError, whose: Account | None) -> None:
    """Say in which chat the agent should answer, and have the daemon give any link to the account's holder."""
    if whose != Account.OWN:
        # Answering "the owner, privately" would tell the operator about an account that is not theirs.
        error.reply_to = "same_chat"
    # The link to an approval has been given to its holder already.
    if whose != Account.SHARED and error.has_link and not isinstance(error, ApprovalRequired):
        holder = turn.person if whose == Account.ASKERS else turn.membership
        assert holder, "nobody is given a link before they have linked their chat"
        notices.add(turn, holder, error.describe()["chatLine"])


def forget_if_approved(turn: Turn) -> None:
    """Stop counting a turn as refused once the approval that it waited for has been spent."""
    waited_for = turn.opened and turn.opened.refused_approval
    if waited_for and Approval.objects.filter(pk=waited_for, state=State.CONSUMED).exists():
        tokens.forget_refusal(turn)
