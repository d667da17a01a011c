import base64
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from agents_directory.turns import reads
from approvals import lifecycle
from approvals.errors import ApprovalSpent
from approvals.models import State
from connectors.access import pausing
from connectors.errors import RecipientBlocked, Refusal
from connectors.execution import ledger, repeats, tasks
from connectors.execution.call import Action, subject_of
from connectors.google.session import Resource
from connectors.mail.addresses import Address
from connectors.mail.compose import Outgoing, build_raw
from connectors.models import Send
from connectors.policy.permission import BY_SETTING, Facts, Level, decide
from connectors.policy.recipients import not_covered
from connectors.previews import content, familiar
from connectors.previews.mail import gather
from connectors.tools import gmail_reads, registry
from connectors.tools.base import MailParameters, WriteTool
from organizations.models import Event
from ravi_console.core.api import as_console_error
from ravi_console.core.crypto import digest
from ravi_console.core.db import hold, one_at_a_time, without_waiting_for_disk
from ravi_console.core.errors import ConsoleError

_LATE_WORKER_SECONDS = 2


class Writing(Action):
    tool: WriteTool

    def run(self, given: MailParameters) -> dict[str, Any]:
        send = Send(
            connection=self.connection,
            tool=self.tool.id,
            asker=str(self.turn)[:400],
            subject=subject_of(self.tool, self.connection)[:400],
            idempotency_hash=repeats.key_hash(self.request),
            request_digest=repeats.request_digest(self.request, self.connection.pk, given),
        )
        as_reply = [registry.find(self.tool.as_reply)] if given.parent and self.tool.as_reply else []
        facts = self.permitted(self.tool, *as_reply)
        self._check_recipients(given.named_recipients)
        parent = self._look_up(given.parent) if given.parent else None
        mail = given.compose(parent)
        if parent:
            # Unnamed: these come from a mail, and the agent has not been recorded as reading it.
            self._check_recipients(mail.to, called="the address that this reply would go to")

        thread_id = parent and parent["threadId"]
        sender = Address(self.connection.sender_name, self.connection.email)
        preview = content.of_mail(mail, sender, draft=self.tool.draft)
        send.mail_hash = "" if self.tool.draft else self._mail_hash(mail)
        raw = base64.urlsafe_b64encode(build_raw(mail, sender=sender, marker=send.pk)).decode()
        action_digest = self.digest([preview, mail.references, thread_id])
        # Nothing leaves before the claim, whose commit takes this one to the disk with it.
        with without_waiting_for_disk(), one_at_a_time(self.connection.lock_name):
            if send.idempotency_hash:
                # The same key could be arriving for another account at this moment.
                hold(send.idempotency_hash)
            earlier = ledger.with_key(send.idempotency_hash) if send.idempotency_hash else None
            refusal = None if earlier else self._enter(send, facts, mail, preview, action_digest, parent)
        if earlier:
            return repeats.replay(self.request, given, earlier)
        if refusal:
            raise refusal
        arguments = {"send_id": send.pk, "raw": raw, "thread_id": thread_id, "draft": self.tool.draft}
        try:
            return dict(tasks.run(tasks.write, self.layers.job(), **arguments))
        except Exception as error:
            # Whatever went wrong on the way there or back, only the ledger knows what happened.
            result = ledger.outcome(send, seconds=_LATE_WORKER_SECONDS, failure=as_console_error(error))
            return {"result": result, "refreshed": False}

    def _check_recipients(self, recipients: Iterable[Address], *, called: str = "") -> None:
        rules = [layer.recipients for layer in self.layers.rules]
        if not self.tool.draft and (refused := not_covered((address.key for address in recipients), *rules)):
            raise RecipientBlocked(
                f"The recipient rules do not allow {called or ', '.join(refused[:5])}.",
                reason="recipient_not_allowed",
                settingsLink=self.connection.url,
            )

    def _look_up(self, parent: dict[str, str]) -> Resource | None:
        # Only a message that the agent may read can be answered.
        self.permitted(gmail_reads.READ)
        try:
            found: Resource | None = tasks.run(tasks.find_parent, self.layers.job(), **parent)
        except ConsoleError as error:
            if not isinstance(error, Refusal):
                self.record(Event.TOOL_FAILED, error.public_message)
            raise
        # That took time, and nothing may be put to a holder who has paused since.
        pausing.require_still_running(self.connection.pk)
        return found

    def _mail_hash(self, mail: Outgoing) -> str:
        recipients = sorted(address.key for address in (*mail.to, *mail.cc, *mail.bcc))
        return digest("mail", self.connection.account_id, recipients, mail.subject.strip(), mail.body.strip())

    def _asked_before(self, action_digest: str) -> bool:
        """A new turn has read nothing, but must not send unasked what the last one had to ask about."""
        return any(
            approval.pk == self.request.approval_id
            or approval.state in {State.APPROVED, State.DENIED}
            # What was only asked because of a setting is settled by changing that setting.
            or (approval.state != State.CONSUMED and approval.reason != BY_SETTING)
            for approval in lifecycle.remembered(action_digest)
        )

    def _enter(
        self,
        send: Send,
        facts: Facts,
        mail: Outgoing,
        preview: Any,
        action_digest: str,
        parent: Resource | None,
    ) -> ConsoleError | None:
        """Put the send in the ledger, spending its approval."""
        twin = ledger.latest_twin(send.mail_hash) if send.mail_hash else None
        facts = replace(facts, has_read=reads.has_read(self.turn), is_repeat=twin is not None)
        ruling = decide(facts)
        if ruling.level == Level.ALLOW:
            ruling = decide(replace(facts, asked_before=self._asked_before(action_digest)))
        if ruling.level == Level.ASK:
            title = content.title_of(self.tool, mail, again=twin is not None)
            hints = partial(
                gather,
                self.turn,
                self.connection,
                mail,
                html_text=preview["html_text"] or "",
                mail_hash=send.mail_hash,
                parent_id=parent["id"] if parent else "",
            )
            spent = self.spend_approval(ruling, action_digest, title, preview, twin, hints)
            if isinstance(spent, ApprovalSpent) and (used := ledger.last_attempt(self.request.approval_id)):
                return repeats.already_used(used)
            if isinstance(spent, ConsoleError):
                return spent
            send.approval = spent
            if not self.tool.draft:
                familiar.remember(self.connection, (*mail.to, *mail.cc, *mail.bcc))
        ledger.enter(send)
        return None
