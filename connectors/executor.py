"""The one path for every action: whose account, allow or ask or block, approval, task, audit."""

import base64
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents_directory.turns import reads
from agents_directory.turns.turn import Turn
from approvals import lifecycle
from approvals.errors import ApprovalSpent
from approvals.models import Approval
from connectors import gates, ledger, previews, tasks
from connectors.errors import RecipientBlocked, Refusal
from connectors.layers import CALL_SECONDS, Layers
from connectors.mail.addresses import Address
from connectors.mail.compose import Outgoing, build_raw
from connectors.models import Connection, Send
from connectors.policy.permission import Facts, Level, Ruling, decide
from connectors.policy.recipients import not_covered
from connectors.tools import gmail_reads, registry
from connectors.tools.base import MailParameters, Parameters, Tool, WriteTool
from organizations import audit
from organizations.models import Event
from ravi_console.core.api import parse
from ravi_console.core.crypto import digest
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import ConsoleError, PayloadInvalid
from ravi_console.core.tasks import call

_LAST_USED_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class Call:
    turn: Turn
    tool_id: str
    parameters: Any
    # A connection's id or address. Without one, the member's default.
    connection: str = ""
    approval_id: str = ""
    idempotency_key: str = ""


def execute(request: Call) -> dict[str, Any]:
    """Returns `result`, `capability` and `refreshed`, or raises a ConsoleError."""
    tool, turn = registry.find(request.tool_id), request.turn
    connection = None
    try:
        member = gates.operator_of(turn)
        given = parse(tool.parameters, request.parameters)
        limits = gates.limits_with_google_on(member)
        connection = gates.pick_connection(member, request.connection)
        action = _Action(request, tool, Layers.load(limits, connection, turn.agent))
        if isinstance(tool, WriteTool) and isinstance(given, MailParameters):
            answer = action.write(tool, given)
        else:
            answer = action.read(given)
    except Refusal as refusal:
        _record(Event.TOOL_REFUSED, turn, tool, connection, _why(refusal))
        raise
    _note_use(connection)
    return {"result": answer["result"], "capability": tool.id, "refreshed": answer["refreshed"]}


def _subject(tool: Tool, connection: Connection | None) -> str:
    return f"{tool.title} ({connection.email})" if connection else tool.title


def _why(error: ConsoleError) -> str:
    """An error's own message may name a recipient or a label, which admins must not see."""
    return type(error).message if error.private else error.message


def _record(event: Event, turn: Turn, tool: Tool, connection: Connection | None, reason: str) -> None:
    audit.record(
        event,
        connection.membership if connection else turn.membership,
        actor=str(turn),
        subject=_subject(tool, connection),
        target_id=connection.pk if connection else "",
        tool=tool.id,
        reason=reason,
    )


def _note_use(connection: Connection) -> None:
    now = timezone.now()
    if not connection.last_used_at or now - connection.last_used_at > _LAST_USED_PRECISION:
        Connection.objects.filter(pk=connection.pk).update(last_used_at=now)


class _Action:
    """One tool call on the account that was picked for it."""

    def __init__(self, request: Call, tool: Tool, layers: Layers) -> None:
        self.request, self.turn, self.tool = request, request.turn, tool
        self.layers, self.connection = layers, layers.connection

    def _permitted(self, *tools: Tool) -> Facts:
        facts = self.layers.facts(*tools)
        gates.require_not_blocked(decide(facts), self.connection)
        gates.require_granted(tools[0], self.connection)
        return facts

    def _digest(self, content: Any) -> str:
        return digest("action", self.connection.pk, self.tool.id, self.turn.asker, content)

    def _spend_approval(
        self, ruling: Ruling, action_digest: str, title: str, preview: Any, not_before: datetime | None = None
    ) -> Approval | ConsoleError:
        asked = lifecycle.Request(
            holder=self.connection.membership,
            digest=action_digest,
            tool=self.tool.id,
            target_id=self.connection.pk,
            account=self.connection.email,
            title=title,
            asker=str(self.turn),
            reason=ruling.reasons[0].code,
            explanations=[reason.sentence for reason in ruling.reasons],
            template=self.tool.template,
            content={"preview": preview},
            turn_key=self.turn.key,
            not_before=not_before,
        )
        spent = lifecycle.spend(asked, self.request.approval_id)
        if isinstance(spent, ApprovalSpent) and (ended := ledger.describe(self.request.approval_id)):
            send, _, sentence = ended
            details = {**spent.details, **(send.result or {}), "sendState": send.state}
            return ApprovalSpent(f"{spent.message} {sentence}", **details)
        return spent

    def read(self, given: Parameters) -> dict[str, Any]:
        ruling, approval = decide(self._permitted(self.tool)), None
        if ruling.level == Level.ASK:
            with one_at_a_time(self.connection.lock_name):
                preview = previews.of_read(given, self.connection)
                spent = self._spend_approval(
                    ruling, self._digest(given.model_dump()), self.tool.title, preview
                )
            if isinstance(spent, ConsoleError):
                raise spent
            approval = spent
        try:
            answer = call(
                tasks.read, job=self.layers.job(), tool_id=self.tool.id, parameters=self.request.parameters
            )
        except ConsoleError as error:
            with one_at_a_time(self.connection.lock_name):
                if approval:
                    lifecycle.give_back(approval.pk)
                if not isinstance(error, Refusal):
                    _record(Event.TOOL_FAILED, self.turn, self.tool, self.connection, _why(error))
            raise
        # Committed before the caller sees a word, so that no write can slip in ahead of the mark.
        with transaction.atomic():
            reads.note_read(self.turn)
            _record(
                Event.TOOL_RAN,
                self.turn,
                self.tool,
                self.connection,
                "Approved" if approval else "Always allowed",
            )
        return dict(answer)

    def _check_recipients(self, tool: WriteTool, recipients: Iterable[Address]) -> None:
        rules = [layer.recipients for layer in self.layers.rules]
        if not tool.draft and (refused := not_covered((address.key for address in recipients), *rules)):
            raise RecipientBlocked(
                f"The recipient rules do not allow {', '.join(refused[:5])}.",
                reason="recipient_not_allowed",
                settingsLink=self.connection.url,
            )

    def write(self, tool: WriteTool, given: MailParameters) -> dict[str, Any]:
        counts_as = [tool, registry.find(tool.as_reply)] if given.parent and tool.as_reply else [tool]
        facts = self._permitted(*counts_as)
        self._check_recipients(tool, given.named_recipients)
        parent = None
        if given.parent:
            # Only a message that the agent may read can be answered.
            self._permitted(gmail_reads.READ)
            parent = call(tasks.find_parent, job=self.layers.job(), **given.parent)
        mail = given.compose(parent)
        if parent:
            self._check_recipients(tool, mail.to)

        thread_id = parent and parent["threadId"]
        sender = Address(self.connection.sender_name, self.connection.email)
        preview = previews.of_mail(mail, sender, draft=tool.draft)
        send = Send(
            connection=self.connection,
            tool=tool.id,
            digest=self._digest([preview, mail.references, thread_id]),
            mail_hash="" if tool.draft else self._mail_hash(mail),
            asker=str(self.turn)[:400],
            subject=_subject(tool, self.connection)[:400],
        )
        raw = base64.urlsafe_b64encode(build_raw(mail, sender=sender, marker=send.pk)).decode()
        with one_at_a_time(self.connection.lock_name):
            entered = self._enter(send, tool, facts, mail, preview)
        if isinstance(entered, ConsoleError):
            raise entered
        if entered is not send:
            return {
                "result": ledger.outcome(entered.pk, wait_until=time.time() + CALL_SECONDS),
                "refreshed": False,
            }
        job = self.layers.job()
        return dict(
            call(tasks.write, job=job, send_id=send.pk, raw=raw, thread_id=thread_id, draft=tool.draft)
        )

    def _mail_hash(self, mail: Outgoing) -> str:
        recipients = sorted(address.key for address in (*mail.to, *mail.cc, *mail.bcc))
        return digest("mail", self.connection.account_id, recipients, mail.subject.strip(), mail.body.strip())

    def _enter(
        self, send: Send, tool: WriteTool, facts: Facts, mail: Outgoing, preview: Any
    ) -> Send | ConsoleError:
        """Put the send in the ledger, spending its approval. Or find it there already, by its key."""
        if key := self.request.idempotency_key:
            send.idempotency_hash = digest("idempotency", self.turn.asker, key)
            if earlier := ledger.with_key(send.idempotency_hash):
                if earlier.digest != send.digest:
                    return PayloadInvalid("This Idempotency-Key was already used for a different mail.")
                return earlier
        twin = ledger.latest_twin(send.mail_hash) if send.mail_hash else None
        ruling = decide(replace(facts, has_read=reads.has_read(self.turn), is_repeat=twin is not None))
        if ruling.level == Level.ASK:
            title = previews.title_of(tool, mail, again=twin is not None)
            spent = self._spend_approval(ruling, send.digest, title, preview, twin)
            if isinstance(spent, ConsoleError):
                return spent
            send.approval = spent
        ledger.enter(send)
        return send
