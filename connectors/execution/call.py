from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agents_directory.turns import reads
from agents_directory.turns.turn import Turn
from approvals import lifecycle
from approvals.models import Approval
from connectors.access import gates
from connectors.access.layers import Layers
from connectors.models import Connection
from connectors.policy.accounts import Mode
from connectors.policy.permission import Facts, Reason, Ruling, decide
from connectors.tools.base import Tool, WriteTool
from organizations import audit
from organizations.models import Event
from ravi_console.core.crypto import digest
from ravi_console.core.errors import ConsoleError


@dataclass(frozen=True)
class Call:
    turn: Turn
    tool_id: str
    parameters: Any
    # A connection's id or address. Without one, the member's default.
    connection: str = ""
    approval_id: str = ""
    idempotency_key: str = ""
    # The operator asks for the shared account instead of their own.
    shared: bool = False
    # Set by the upstream client's routes.
    stated_mode: Mode | None = None


def subject_of(tool: Tool, connection: Connection | None) -> str:
    return f"{tool.title} ({connection.email})" if connection else tool.title


def record(event: Event, turn: Turn, tool: Tool, connection: Connection | None, reason: str) -> None:
    audit.record(
        event,
        connection.membership if connection else turn.membership,
        actor=str(turn),
        subject=subject_of(tool, connection),
        target_id=connection.pk if connection else "",
        tool=tool.id,
        reason=reason,
    )


class Action:
    def __init__(self, request: Call, tool: Tool, layers: Layers) -> None:
        self.request, self.turn, self.tool = request, request.turn, tool
        self.layers, self.connection = layers, layers.connection

    def record(self, event: Event, reason: str) -> None:
        record(event, self.turn, self.tool, self.connection, reason)

    def permitted(self, *tools: Tool) -> Facts:
        facts = self.layers.facts(*tools)
        gates.require_not_blocked(decide(facts), self.connection)
        gates.require_granted(tools[0], self.connection)
        return facts

    def digest(self, content: Any) -> str:
        return digest("action", self.connection.pk, self.tool.id, self.turn.asker, content)

    def _to_repeat(self) -> dict[str, Any]:
        """The fields of a Call that comes to this same action, even if the default account has changed."""
        connection = "" if self.layers.on_behalf else self.connection.pk
        return {
            "parameters": self.request.parameters,
            "connection": connection,
            "shared": self.request.shared,
        }

    def _in_words(self, reason: Reason) -> str:
        return reads.explanation(self.turn) if reason == Reason.WRITE_AFTER_READ else reason.sentence

    def spend_approval(
        self,
        ruling: Ruling,
        action_digest: str,
        title: str,
        preview: Any,
        not_before: datetime | None = None,
        hints: Callable[[], dict[str, Any]] = dict,
    ) -> Approval | ConsoleError:
        asked = lifecycle.Request(
            holder=self.connection.membership,
            digest=action_digest,
            tool=self.tool.id,
            target_id=self.connection.pk,
            account=self.connection.email,
            title=title,
            turn=self.turn,
            reason=ruling.reasons[0].code,
            explanations=[self._in_words(reason) for reason in ruling.reasons],
            template=self.tool.template,
            content={"preview": preview, "call": self._to_repeat()},
            not_before=not_before,
            is_draft=isinstance(self.tool, WriteTool) and self.tool.draft,
            hints=lambda: hints() | {"shared": self.connection.is_shared, "on_behalf": self.layers.on_behalf},
        )
        return lifecycle.spend(asked, self.request.approval_id)
