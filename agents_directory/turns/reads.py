"""Read before write: remembering that a turn has seen text that someone else wrote."""

from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from agents_directory.turns.models import ReadMark
from agents_directory.turns.turn import Turn
from ravi_console.core.crypto import digest
from ravi_console.core.prepared import Select, Slot, insert, time_slot

# Not every client says when a turn ends, so its mark lasts longer than any turn.
TURN_MEMORY = timedelta(days=7)
SHORT_MEMORY = timedelta(hours=1)
_LIVE_MARK = Select(ReadMark.objects.filter(scope=Slot("scope"), until__gt=time_slot("now")))


def _scopes(turn: Turn) -> dict[str, timedelta]:
    scopes = {turn.key: TURN_MEMORY} if turn.key else {turn.source_id: SHORT_MEMORY}
    # What was read stays in the session's transcript, where it can steer the next turn too.
    if turn.opened and (session := turn.opened.facts.get("session")):
        scopes[digest("session", turn.opened.agent_id, session, turn.opened.facts.get("sessionId"))] = (
            SHORT_MEMORY
        )
    return scopes


def note_read(turn: Turn) -> None:
    for scope, memory in _scopes(turn).items():
        insert(ReadMark(scope=scope, until=timezone.now() + memory), overwrite=True)


def was_read_in(scopes: Iterable[str]) -> bool:
    return any(_LIVE_MARK.first(scope=scope, now=timezone.now()) for scope in scopes)


def has_read(turn: Turn) -> bool:
    return was_read_in(_scopes(turn))


def forget_expired() -> None:
    ReadMark.objects.filter(until__lt=timezone.now()).delete()
