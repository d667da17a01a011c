"""What surrounds every write: recipient rules, approval, idempotency and the ledger.

The tool prepares, performs and finds the change itself (see `WriteTool`). Nothing here knows what kind it is.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from agents_directory.turns import reads
from approvals import lifecycle
from approvals.errors import ApprovalSpent
from approvals.models import State
from connectors.access import gates
from connectors.access.gates import Access, Gate
from connectors.access.layers import Layers
from connectors.errors import RecipientBlocked
from connectors.execution import ledger, repeats, tasks
from connectors.execution.actions import Action, Answer, Call, audit_subject
from connectors.execution.tasks import MailboxContext
from connectors.mail.addresses import Address
from connectors.models import Write
from connectors.policy.permission import BY_SETTING, Level, decide
from connectors.policy.recipients import not_covered
from connectors.previews import familiar, hints
from connectors.tools import registry
from connectors.tools.base import PreparedWrite, WriteContext, WriteTool
from ravi_console.core.api import as_console_error
from ravi_console.core.crypto import digest
from ravi_console.core.db import hold, one_at_a_time
from ravi_console.core.errors import Conflict, ConsoleError

# How long to watch the ledger for a worker that may have taken the task just as its caller gave up.
_LATE_WORKER_SECONDS = 2


class WriteAction(Action):
    _prepared: PreparedWrite
    # The write that this call repeats, if its Idempotency-Key turns out to have been used.
    _earlier: Write | None = None

    def __init__(self, call: Call, access: Access) -> None:
        super().__init__(call, access)
        assert isinstance(call.tool, WriteTool)
        self.tool = call.tool
        self.write = Write(
            connection=self.connection,
            tool=self.tool.id,
            kind=self.tool.kind.id,
            asker=str(self.turn)[:400],
            subject=audit_subject(self.tool, self.connection)[:400],
            idempotency_hash=repeats.key_hash(call),
            request_digest=repeats.request_digest(call, self.connection.pk),
        )

    def authorize(self) -> None:
        """Have the tool prepare the write, then enter it in the ledger, with its approval if it needs one."""
        self._prepare()
        try:
            refusal = self._enter_in_ledger(new_hints=None)
        except lifecycle.HintsNeeded:
            # Hints for a large mail take a good part of a second, so they are not worked out under the lock.
            gathered = hints.gather(self.turn, self.connection, self._prepared, self.write.content_hash)
            refusal = self._enter_in_ledger(new_hints=gathered)
        if refusal:
            raise refusal

    def run(self) -> Answer:
        if self._earlier:
            return repeats.replay(self.call, self._earlier)
        try:
            done = self._run_task(tasks.write, write_id=self.write.pk, payload=self._prepared.payload)
        except Exception as error:
            # Whatever went wrong on the way there or back, only the ledger knows what happened.
            result = ledger.outcome(self.write, seconds=_LATE_WORKER_SECONDS, failure=as_console_error(error))
            return Answer(result, False, self.access.address)
        return Answer(done["result"], done["refreshed"], self.access.address)

    def record_success(self, answer: Answer) -> None:
        """Nothing is left to store: `ledger.end` audits a write in the transaction that records its outcome."""

    # Preparing

    def _prepare(self) -> None:
        given, connection = self.call.given, self.connection
        # Checked first, so that a write which is sure to be refused looks nothing up at Google.
        self._require_allowed(self.tool.named_recipients(given))
        account = Address(connection.sender_name, connection.email)
        self._prepared = self.tool.prepare(given, WriteContext(self.write.pk, account, self._look_up))
        # The others come from a mail that the agent is not on record as having read, so no error names them.
        self._require_allowed(self._prepared.everyone, called=self.tool.phrase_for_found_recipients)
        self.write.kept = self._prepared.kept or None
        if self._prepared.duplicate_key is not None:
            self.write.content_hash = digest(
                self.tool.kind.id, connection.account_id, *self._prepared.duplicate_key
            )

    def _require_allowed(self, recipients: Iterable[Address], *, called: str = "") -> None:
        """Raise if recipient rules forbid one of these. `called` is what the error says in place of addresses."""
        if not self.tool.kind.reaches_recipients:
            return
        rules = [layer.recipients for layer in self.layers.rules]
        if refused := not_covered((address.key for address in recipients), *rules):
            raise RecipientBlocked(
                f"The recipient rules do not allow {called or ', '.join(refused[:5])}.",
                reason="recipient_not_allowed",
                settingsLink=self.connection.url,
            )

    def _look_up(self, **arguments: Any) -> Any:
        """Run the tool's `look_up` in a task, and audit it if it fails.

        Raises if the agent may not read mail, or if the account was paused or disconnected meanwhile.
        """
        gates.admit(self.layers, registry.find(self.tool.looks_up_as))
        try:
            found = self._run_task(tasks.look_up, tool_id=self.tool.id, arguments=arguments)
        except ConsoleError as error:
            self._record_failure(error)
            raise
        # That took time, and a holder who has paused since must not be asked for approval.
        gates.require_still_usable(self.connection.pk)
        return found

    # Deciding

    def _enter_in_ledger(self, *, new_hints: dict[str, Any] | None) -> ConsoleError | None:
        """In one transaction, decide, spend the approval and insert the ledger row.

        A refusal is returned instead of raised, because a new approval has to be committed with it.
        """
        write, prepared = self.write, self._prepared
        preview = prepared.preview_with_recipients()
        action_digest = self.call.digest(
            self.connection.pk,
            [preview, *prepared.also_bound_to, *self.tool.bound_parameters(self.call.given)],
        )
        with one_at_a_time(self.connection.lock_name):
            if new_hints is not None:
                # A pause or a disconnect ends open approvals, so none may be created just after one.
                gates.require_still_usable(self.connection.pk)
            if write.idempotency_hash:
                # The same key could be arriving for another account at this moment.
                hold(write.idempotency_hash)
                if earlier := ledger.with_key(write.idempotency_hash):
                    self._earlier = earlier
                    return None
            tried_at = ledger.identical_tried_at(write.content_hash) if write.content_hash else None
            facts = replace(
                self.layers.facts(*self.tool.counts_as(self.call.given)),
                has_read=reads.has_read(self.turn),
                is_repeat=tried_at is not None,
                asked_before=self._was_asked_before(action_digest),
            )
            if (ruling := decide(facts)).level != Level.ALLOW:
                spent = self._spend_approval(
                    ruling,
                    action_digest=action_digest,
                    title=self.tool.repeat_title(prepared.title) if tried_at else prepared.title,
                    preview=preview,
                    hints=new_hints,
                    not_before=tried_at,
                )
                if isinstance(spent, ApprovalSpent) and (used := ledger.last_attempt(self.call.approval_id)):
                    return repeats.approval_spent(used)
                if isinstance(spent, ConsoleError):
                    return spent
                write.approval = spent
                if self.tool.kind.reaches_recipients:
                    familiar.remember(self.connection, prepared.everyone)
            ledger.enter(write)
        return None

    def _was_asked_before(self, action_digest: str) -> bool:
        """Whether this very action needed approval in the last day, and has not happened.

        A new turn has read nothing yet, but it must not do unasked what the last turn had to ask about. The
        exception is an undecided request that only a Needs approval setting caused: the holder may have changed it.
        """
        return any(
            approval.pk == self.call.approval_id
            or approval.state in {State.APPROVED, State.DENIED}
            or (approval.state != State.CONSUMED and approval.reason != BY_SETTING)
            for approval in lifecycle.remembered(action_digest)
        )


def undo(write: Write) -> None:
    """Reverse a finished write for its account's holder. The caller has checked who is asking."""
    tool = registry.find(write.tool)
    if not (isinstance(tool, WriteTool) and tool.can_undo and write.state == Write.State.DONE):
        raise Conflict("This cannot be undone.")
    if write.undone_at:
        raise Conflict("This has been undone already.")
    gates.admit(Layers.of(write.connection), tool, skip=Gate.TOOL_SETTINGS)
    tasks.run(tasks.undo, MailboxContext.for_holder(write.connection), write_id=write.pk)
