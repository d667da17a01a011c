"""The Celery tasks that reach Gmail and Calendar. The executor has decided already; these only do the work.

Each task gets a `MailboxContext`, and builds from it the `VisibleMailbox` that a tool holds.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any, Concatenate, Literal, Self

import structlog
from django.db.models import F
from pydantic import BaseModel, ConfigDict

from connectors.access import gates
from connectors.access.layers import Layers
from connectors.errors import GoogleUnavailable
from connectors.execution import ledger
from connectors.execution.ledger import State
from connectors.google.calendar import VisibleCalendar
from connectors.google.changes import Changes
from connectors.google.gmail.label_filter import LabelFilter
from connectors.google.gmail.mailbox import VisibleMailbox, sign_in_examples
from connectors.google.gmail.store import GmailStore
from connectors.google.gmail.writer import GmailWriter
from connectors.google.requester import Requester, Resource, WriteUnconfirmed
from connectors.models import AgentRules, Connection, Rules, Write
from connectors.policy.labels import LabelRule
from connectors.policy.secrets import SecretFilter
from connectors.tools import registry
from connectors.tools.base import ReadTool, WriteRecord, WriteTool
from ravi_console.core.api import parse
from ravi_console.core.errors import ConsoleError
from ravi_console.core.tasks import ReplyingTask, call, task
from ravi_console.core.threads import side_by_side

log = structlog.get_logger()

# Clients give up after 30 seconds, and must hear from us before they do.
CALL_SECONDS = 25


class StoredLabelRule(BaseModel):
    """One layer's label rule, and the row to update if the task sees that the mailbox's labels have changed."""

    model_config = ConfigDict(frozen=True)

    layer: Literal["connection", "agent"]
    # None for a rule that is only being tried out, and is in no row.
    row_id: str | int | None
    version: int
    rule: dict[str, Any]

    @classmethod
    def of(cls, rules: Rules) -> Self:
        layer: Literal["connection", "agent"] = "connection" if isinstance(rules, Connection) else "agent"
        return cls(layer=layer, row_id=rules.pk, version=rules.labels_version, rule=rules.labels)

    def save_if_changed(self, rule: LabelRule) -> None:
        """Store the updated rule, unless someone has changed the row since this one was read."""
        if self.row_id and (labels := rule.to_json()) != self.rule:
            model = Connection if self.layer == "connection" else AgentRules
            unchanged = model.objects.filter(pk=self.row_id, labels_version=self.version)
            unchanged.update(labels=labels, labels_version=F("labels_version") + 1)


class MailboxContext(BaseModel):
    """What crosses to a worker with each task: which mailbox to open, what to hide in it, and by when."""

    model_config = ConfigDict(frozen=True)

    connection_id: str
    # Google's id for the account. Connections to one account share its quota and its threads.
    account_id: str
    email: str
    # When its holder last connected or reconnected it, in seconds since the epoch.
    connected_at: float
    deadline: float
    label_rules: list[StoredLabelRule]
    allows_sign_in_mail: bool

    @classmethod
    def of(cls, connection: Connection, *rules: Rules, allows_sign_in_mail: bool = False) -> Self:
        """The connection's mailbox under the label rules of just these layers."""
        return cls(
            connection_id=connection.pk,
            account_id=connection.account_id,
            email=connection.email,
            connected_at=max(
                connection.created_at, connection.last_reauth_at or connection.created_at
            ).timestamp(),
            deadline=time.time() + CALL_SECONDS,
            label_rules=[StoredLabelRule.of(layer) for layer in rules if layer.labels],
            allows_sign_in_mail=allows_sign_in_mail,
        )

    @classmethod
    def for_agent(cls, layers: Layers) -> Self:
        """The mailbox as an agent with these layers may see it."""
        return cls.of(layers.connection, *layers.rules, allows_sign_in_mail=layers.allows_sign_in_mail)

    @classmethod
    def for_holder(cls, connection: Connection) -> Self:
        """The mailbox as its holder may see it: all of their own, and of a shared one only what its rules show."""
        if connection.is_shared:
            return cls.of(connection, connection, allows_sign_in_mail=bool(connection.allows_sign_in_mail))
        return cls.of(connection, allows_sign_in_mail=True)

    def requester(self) -> Requester:
        return Requester(self.connection_id, self.account_id, self.deadline, self.connected_at)

    def label_filter(self, store: GmailStore) -> LabelFilter:
        def save(updated: Sequence[LabelRule]) -> None:
            for stored, rule in zip(self.label_rules, updated, strict=True):
                stored.save_if_changed(rule)

        rules = [LabelRule.from_json(stored.rule) for stored in self.label_rules]
        return LabelFilter(store, rules, save_rules=save)

    def mailbox(self, requester: Requester, changes: Changes | None = None) -> VisibleMailbox:
        """Open the mailbox. Without `changes`, it can only read."""
        store, secrets = GmailStore(requester), SecretFilter(allowed=self.allows_sign_in_mail)
        labels = self.label_filter(store)
        calendar = VisibleCalendar(requester, secrets, hide_mail_events=labels.has_rules)
        return VisibleMailbox(store, labels, secrets, calendar, GmailWriter(requester, changes))


def _mailbox_task(function: Callable[Concatenate[MailboxContext, ...], Any]) -> ReplyingTask:
    """Declare a task whose first argument is a `MailboxContext`, which travels to a worker as JSON."""

    @wraps(function)
    def with_context(context: dict[str, Any], **arguments: Any) -> Any:
        return function(MailboxContext.model_validate(context), **arguments)

    return task(with_context)


def run(wanted: ReplyingTask, context: MailboxContext, **arguments: Any) -> Any:
    """Run one of these tasks and return its result. Raises RateLimited if the mailbox has too many running."""
    return call(wanted, share=context.account_id, context=context.model_dump(), **arguments)


# Reading


@_mailbox_task
def read(context: MailboxContext, tool_id: str, parameters: Any) -> dict[str, Any]:
    """Run a read tool."""
    tool, requester = registry.find(tool_id), context.requester()
    assert isinstance(tool, ReadTool)
    result = tool.run(context.mailbox(requester), parse(tool.parameters, parameters))
    return {"result": result, "refreshed": requester.refreshed}


@_mailbox_task
def all_labels(context: MailboxContext) -> dict[str, str]:
    """Every label's name by its id, hidden ones too. This is for setting rules, and never goes to an agent."""
    return dict(context.label_filter(GmailStore(context.requester())).visibility.labels)


@_mailbox_task
def message_rows(context: MailboxContext, ids: list[str]) -> list[Resource]:
    """The senders and subjects of these messages, for a page that their holder reads."""
    return context.mailbox(context.requester()).rows(ids)


@_mailbox_task
def recent_sign_in_mail(context: MailboxContext) -> list[Resource]:
    """Examples of the mail that is withheld as sign-in mail, for a page that its holder reads."""
    return sign_in_examples(context.mailbox(context.requester()))


# Writing


def _write_tool(tool_id: str) -> WriteTool:
    tool = registry.find(tool_id)
    assert isinstance(tool, WriteTool)
    return tool


@_mailbox_task
def look_up(context: MailboxContext, tool_id: str, arguments: dict[str, Any]) -> Any:
    """Fetch what a write tool needs in order to prepare, such as the message that a reply answers."""
    return _write_tool(tool_id).look_up(context.mailbox(context.requester()), **arguments)


@_mailbox_task
def write(context: MailboxContext, write_id: str, payload: dict[str, Any]) -> dict[str, Any]:
    """Perform a queued write at most once, and record its outcome in the ledger.

    If this fails before it has claimed the row, it leaves the row for its caller to end.
    """
    row, requester = ledger.load(write_id), context.requester()
    # A sweep may have given up on a slow claim and made it unknown.
    claimed_states = [State.CLAIMED, State.UNKNOWN]

    def take_row() -> None:
        gates.require_still_usable(row.connection_id)
        ledger.claim(write_id)

    changes = Changes(requester, take_row)
    try:
        result = _write_tool(row.tool).perform(context.mailbox(requester, changes), payload)
        # A tool that found nothing to change has not claimed the row yet.
        changes.claim()
    except Exception as error:
        if not changes.is_claimed:
            raise
        if isinstance(error, ConsoleError) and not changes.confirmed:
            ledger.end(row, State.FAILED, was=claimed_states, reason=error.message)
            raise
        if not isinstance(error, WriteUnconfirmed | ConsoleError):
            log.exception("write_failed", send=write_id)
        ledger.end(row, State.UNKNOWN, was=[State.CLAIMED], reason="Google did not confirm it.")
        raise ledger.unknown_error(row) from None
    try:
        ledger.end(row, State.DONE, was=claimed_states, result=result)
    except Exception:
        # It has happened, and the caller must hear so. A sweep will find it at Google and correct the ledger.
        log.exception("ledger_not_updated", send=write_id)
    return {"result": result, "refreshed": requester.refreshed}


@_mailbox_task
def undo(context: MailboxContext, write_id: str) -> None:
    """Have a write's tool reverse it. The row counts as undone only afterwards, so a failed undo can be tried again."""
    row, requester = ledger.load(write_id), context.requester()
    changes = Changes(requester, lambda: gates.require_still_usable(row.connection_id))
    try:
        _write_tool(row.tool).undo(context.mailbox(requester, changes), _record_of(row))
    except (ConsoleError, WriteUnconfirmed) as error:
        ledger.record_failed_undo(row)
        if isinstance(error, WriteUnconfirmed):
            raise GoogleUnavailable("Google did not confirm that it was undone.") from None
        raise
    ledger.mark_undone(row)


def _record_of(row: Write) -> WriteRecord:
    return WriteRecord(row.pk, row.created_at, row.kept or {}, row.result)


def _look_for(writes: Sequence[Write]) -> None:
    """Look for one mailbox's unknown writes. If Google cannot be asked now, a later sweep comes back to them."""
    with suppress(ConsoleError):
        for row in filter(ledger.take_search_round, writes):
            tool, context = _write_tool(row.tool), MailboxContext.for_holder(row.connection)
            if (found := tool.find(context.mailbox(context.requester()), _record_of(row))) is not None:
                reason = f"Found in {tool.kind.where_to_check} afterwards"
                ledger.end(row, State.DONE, was=[State.UNKNOWN], result=found, reason=reason)


@task
def look_for_unknown_writes() -> None:
    """Ask Google whether the writes that it never confirmed have happened, and mark those that have as done.

    This one task checks several mailboxes at once, on threads.
    """
    by_mailbox = defaultdict(list)
    for row in ledger.due(State.UNKNOWN):
        by_mailbox[row.connection.account_id].append(row)
    side_by_side(_look_for, by_mailbox.values())
