from typing import Any

from django.db import transaction

from agents_directory.turns import reads
from agents_directory.turns.kinds import Source
from approvals import lifecycle
from approvals.models import Approval
from connectors.errors import Refusal
from connectors.execution import tasks
from connectors.execution.call import Action
from connectors.policy.permission import Level, decide
from connectors.previews import content
from connectors.tools.base import Parameters
from organizations.models import Event
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import ConsoleError


def _message_ids(result: dict[str, Any]) -> list[str]:
    if "messages" in result:
        return [message["id"] for message in result["messages"]]
    return [result["id"]] if "threadId" in result else []


class Reading(Action):
    def _approval(self, given: Parameters) -> Approval | None:
        ruling = decide(self.permitted(self.tool))
        if ruling.level == Level.ALLOW:
            return None
        with one_at_a_time(self.connection.lock_name):
            preview = content.of_read(given, self.connection)
            spent = self.spend_approval(ruling, self.digest(given.model_dump()), self.tool.title, preview)
        if isinstance(spent, ConsoleError):
            raise spent
        return spent

    def run(self, given: Parameters) -> dict[str, Any]:
        approval = self._approval(given)
        try:
            answer = tasks.run(
                tasks.read, self.layers.job(), tool_id=self.tool.id, parameters=self.request.parameters
            )
        except ConsoleError as error:
            with one_at_a_time(self.connection.lock_name):
                if approval:
                    lifecycle.give_back(approval.pk)
                if not isinstance(error, Refusal):
                    self.record(Event.TOOL_FAILED, error.public_message)
            raise
        # Committed before the caller sees a word, so that no write can slip in ahead of the mark.
        with transaction.atomic():
            reads.note_read(self.turn, Source.CALENDAR if self.tool.id.startswith("gcal.") else Source.MAIL)
            reads.trace(self.turn, self.tool.id, self.connection.pk, _message_ids(answer["result"]))
            self.record(Event.TOOL_RAN, "Approved" if approval else "Always allowed")
        return dict(answer)
