"""Read before write: remembering that a turn has seen text that someone else wrote."""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from agents_directory.turns.models import ReadMark, ReadTrace
from agents_directory.turns.turn import Turn
from ravi_console.core.crypto import digest
from ravi_console.core.prepared import Select, Slot, insert, time_slot

# Not every client says when a turn ends, so its mark lasts longer than any turn.
TURN_MEMORY = timedelta(days=7)
SHORT_MEMORY = timedelta(hours=1)
TRACE_MEMORY = timedelta(days=1)
_LIVE_MARK = Select(ReadMark.objects.filter(scope=Slot("scope"), until__gt=time_slot("now")))


def _scopes(turn: Turn) -> dict[str, timedelta]:
    scopes = {turn.key: TURN_MEMORY} if turn.key else {turn.source_id: SHORT_MEMORY}
    # What was read stays in the session's transcript, where it can steer the next turn too.
    if turn.opened and "session" in (facts := turn.opened.facts):
        session = digest("session", turn.opened.agent_id, facts["session"], facts.get("sessionId"))
        scopes[session] = SHORT_MEMORY
    return scopes


def note_read(turn: Turn) -> None:
    for scope, memory in _scopes(turn).items():
        insert(ReadMark(scope=scope, until=timezone.now() + memory), overwrite=True)


def note_read_in(turn_key: str) -> None:
    """For a turn that is about to be resumed."""
    insert(ReadMark(scope=turn_key, until=timezone.now() + TURN_MEMORY), overwrite=True)


def trace(turn: Turn, tool: str, connection_id: str, message_ids: list[str]) -> None:
    *_, scope = _scopes(turn)
    insert(
        ReadTrace(
            scope=scope,
            turn_key=turn.key,
            tool=tool,
            connection_id=connection_id,
            message_ids=message_ids,
            at=timezone.now(),
        )
    )


def traces(turn: Turn, limit: int) -> list[ReadTrace]:
    """The reads that could have steered this turn, newest first."""
    recent = Q(at__gt=timezone.now() - SHORT_MEMORY)
    rows = ReadTrace.objects.filter(
        recent | Q(turn_key=turn.key) if turn.key else recent, scope__in=list(_scopes(turn))
    )
    return list(rows.order_by("-at", "-pk")[:limit])


def was_read_in(scopes: Iterable[str]) -> bool:
    return any(_LIVE_MARK.first(scope=scope, now=timezone.now()) for scope in scopes)


def has_read(turn: Turn) -> bool:
    return was_read_in(_scopes(turn))


def forget_expired() -> None:
    ReadMark.objects.filter(until__lt=timezone.now()).delete()
    ReadTrace.objects.filter(at__lt=timezone.now() - TRACE_MEMORY).delete()
