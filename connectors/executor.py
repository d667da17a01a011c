"""The one path for every action: whose account, allow or ask or block, approval, task, audit."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from connectors import gates
from connectors.actions.base import Call, record
from connectors.actions.reading import Reading
from connectors.actions.writing import Writing
from connectors.errors import Refusal
from connectors.layers import Layers
from connectors.models import Connection
from connectors.tools import registry
from connectors.tools.base import MailParameters
from organizations.models import Event
from ravi_console.core.api import parse

LAST_USED_PRECISION = timedelta(minutes=1)


def execute(request: Call) -> dict[str, Any]:
    """Returns `result`, `capability` and `refreshed`, or raises a ConsoleError."""
    tool, turn = registry.find(request.tool_id), request.turn
    connection = None
    try:
        member = gates.operator_of(turn)
        given = parse(tool.parameters, request.parameters)
        limits = gates.limits_with_google_on(member)
        connection = gates.pick_connection(member, request.connection)
        layers = Layers.load(limits, connection, turn.agent)
        _note_use(connection)
        if isinstance(given, MailParameters):
            answer = Writing(request, tool, layers).run(given)
        else:
            answer = Reading(request, tool, layers).run(given)
    except Refusal as refusal:
        record(Event.TOOL_REFUSED, turn, tool, connection, refusal.public_message)
        raise
    return {"result": answer["result"], "capability": tool.id, "refreshed": answer["refreshed"]}


def _note_use(connection: Connection) -> None:
    now = timezone.now()
    if not connection.last_used_at or now - connection.last_used_at > LAST_USED_PRECISION:
        Connection.objects.filter(pk=connection.pk).update(last_used_at=now)
