"""A tool call, and the last three steps of running it: approval, the task and the audit entry.

`Action` has what reads and writes share, and `ReadAction` is here too. `WriteAction` is in `writes.py`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.utils import timezone
from django.utils.functional import cached_property

from agents_directory.turns import reads
from agents_directory.turns.kinds import Source
from agents_directory.turns.models import ReadMark, ReadTrace
from agents_directory.turns.turn import Turn
from approvals import lifecycle
from approvals.models import Approval
from connectors.access.gates import Access, AccountRequest
from connectors.errors import Refusal
from connectors.execution import tasks
from connectors.execution.tasks import MailboxContext
from connectors.models import Connection
from connectors.policy.accounts import Mode
from connectors.policy.permission import Level, Reason, Ruling, decide
from connectors.tools import families, registry
from connectors.tools.base import Parameters, ReadTool, Tool, WriteTool
from organizations import audit
from organizations.models import AuditEvent, Event
from ravi_console.core.api import parse
from ravi_console.core.crypto import digest
from ravi_console.core.db import GroupCommit, one_at_a_time
from ravi_console.core.errors import ConsoleError
from ravi_console.core.tasks import ReplyingTask

# "Last used" is stored at most this often, so that most calls need not write it.
LAST_USED_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class Call:
    """One request to run a tool, as it arrived."""

    turn: Turn
    tool_id: str
    parameters: Any
    # `connection`, `shared` and `stated_mode` choose the account: see `AccountRequest`.
    connection: str = ""
    approval_id: str = ""
    idempotency_key: str = ""
    shared: bool = False
    stated_mode: Mode | None = None

    @cached_property
    def tool(self) -> Tool:
        return registry.find(self.tool_id)

    @cached_property
    def given(self) -> Parameters:
        """The parameters, validated by the tool's schema."""
        return parse(self.tool.parameters, self.parameters)

    @cached_property
    def account_request(self) -> AccountRequest:
        return AccountRequest(self.turn, self.connection, self.shared, self.stated_mode)

    def digest(self, connection_id: str, content: Any) -> str:
        """A keyed hash that binds this content to the connection, the tool and the asker."""
        return digest("action", connection_id, self.tool_id, self.turn.asker, content)


class Answer(NamedTuple):
    result: dict[str, Any]
    # Whether Google's access token had to be renewed. The upstream client expects this field.
    refreshed: bool
    # The account's address, if its holder has several.
    account: str


def audit_subject(tool: Tool, connection: Connection | None) -> str:
    return f"{tool.title} ({connection.email})" if connection else tool.title


def _audit_entry(
    event: Event, turn: Turn, tool: Tool, connection: Connection | None, reason: str
) -> AuditEvent:
    return audit.entry(
        event,
        connection.membership if connection else turn.membership,
        actor=str(turn),
        subject=audit_subject(tool, connection),
        target_id=connection.pk if connection else "",
        tool=tool.id,
        reason=reason,
    )


def record(event: Event, turn: Turn, tool: Tool, connection: Connection | None, reason: str) -> None:
    """Audit a tool call for the account's holder, or for the operator if no account was chosen."""
    _audit_entry(event, turn, tool, connection, reason).save()


class Action(ABC):
    """A call that the gates have admitted to an account. The executor runs its three steps in order."""

    def __init__(self, call: Call, access: Access) -> None:
        self.call, self.turn, self.access = call, call.turn, access
        self.layers, self.connection = access.layers, access.layers.connection
        self._note_connection_used()

    @abstractmethod
    def authorize(self) -> None:
        """Return if the action may go ahead, having spent its approval if it needs one. Otherwise raise."""

    @abstractmethod
    def run(self) -> Answer:
        """Have a task do the action at Google."""

    @abstractmethod
    def record_success(self, answer: Answer) -> None:
        """Store what must be on record before the caller sees the answer."""

    def _run_task(self, task: ReplyingTask, **arguments: Any) -> Any:
        """Run a task on the mailbox as this turn may see it. Each task gets a deadline of its own."""
        return tasks.run(task, MailboxContext.for_agent(self.layers), **arguments)

    def _note_connection_used(self) -> None:
        now, last = timezone.now(), self.connection.last_used_at
        if not last or now - last > LAST_USED_PRECISION:
            Connection.objects.filter(pk=self.connection.pk).update(last_used_at=now)

    def _record(self, event: Event, reason: str) -> None:
        record(event, self.turn, self.call.tool, self.connection, reason)

    def _record_failure(self, error: ConsoleError) -> None:
        """Audit an error from a task, unless it is a refusal, which `refusals.reporting` audits."""
        if not isinstance(error, Refusal):
            self._record(Event.TOOL_FAILED, error.public_message)

    def _spend_approval(
        self,
        ruling: Ruling,
        *,
        action_digest: str,
        title: str,
        preview: dict[str, Any],
        hints: dict[str, Any] | None,
        not_before: datetime | None = None,
    ) -> Approval | ConsoleError:
        """Describe this action to `lifecycle.spend`. Call it under the connection's lock."""
        tool, layers = self.call.tool, self.layers
        # Stored so that the approval can run this same action later, even if the default account has changed.
        same_call = {
            "parameters": self.call.parameters,
            "connection": "" if layers.on_behalf else self.connection.pk,
            "shared": self.call.shared,
        }
        whose = {"shared": self.connection.is_shared, "on_behalf": layers.on_behalf}
        request = lifecycle.Request(
            holder=self.connection.membership,
            digest=action_digest,
            tool=tool.id,
            target_id=self.connection.pk,
            account=self.connection.email,
            title=title,
            turn=self.turn,
            reason=ruling.reasons[0].code,
            explanations=[
                reads.explanation(self.turn) if reason == Reason.WRITE_AFTER_READ else reason.sentence
                for reason in ruling.reasons
            ],
            template=tool.template,
            content={"preview": preview, "call": same_call},
            not_before=not_before,
            is_draft=isinstance(tool, WriteTool) and tool.kind.is_draft,
            hints=None if hints is None else hints | whose,
        )
        return lifecycle.spend(request, self.call.approval_id)


class _ReadRecord(NamedTuple):
    """The unsaved rows that one read leaves behind."""

    marks: list[ReadMark]
    trace: ReadTrace
    audit_entry: AuditEvent


@GroupCommit
def _read_records(records: list[_ReadRecord]) -> None:
    reads.save_marks(mark for one in records for mark in one.marks)
    ReadTrace.objects.bulk_create(one.trace for one in records)
    AuditEvent.objects.bulk_create(one.audit_entry for one in records)


class ReadAction(Action):
    _approval: Approval | None = None

    def authorize(self) -> None:
        tool, given = self.call.tool, self.call.given
        assert isinstance(tool, ReadTool)
        ruling = decide(self.layers.facts(tool))
        if ruling.level == Level.ALLOW:
            return
        with one_at_a_time(self.connection.lock_name):
            spent = self._spend_approval(
                ruling,
                action_digest=self.call.digest(self.connection.pk, given.model_dump()),
                title=tool.title,
                preview={"account": self.connection.email, "rows": tool.preview_rows(given)},
                hints={},
            )
        if isinstance(spent, ConsoleError):
            raise spent
        self._approval = spent

    def run(self) -> Answer:
        try:
            done = self._run_task(tasks.read, tool_id=self.call.tool_id, parameters=self.call.parameters)
        except ConsoleError as error:
            with one_at_a_time(self.connection.lock_name):
                if self._approval:
                    lifecycle.give_back(self._approval.pk)
                self._record_failure(error)
            raise
        return Answer(done["result"], done["refreshed"], self.access.address)

    def record_success(self, answer: Answer) -> None:
        """Mark the turn as having read, note which messages it read, and audit the call.

        All three are committed before the agent gets the answer, so its next write is sure to need approval.
        """
        turn, tool = self.turn, self.call.tool
        source = Source.CALENDAR if tool.family == families.READ_CALENDAR else Source.MAIL
        reason = "Approved" if self._approval else "Always allowed"
        _read_records.commit(
            _ReadRecord(
                reads.marks_for(turn, source),
                reads.trace_of(turn, tool.id, self.connection.pk, _message_ids(answer.result)),
                _audit_entry(Event.TOOL_RAN, turn, tool, self.connection, reason),
            )
        )


def _message_ids(result: dict[str, Any]) -> list[str]:
    if "messages" in result:
        return [message["id"] for message in result["messages"]]
    return [result["id"]] if "threadId" in result else []
