"""Read before write: remembering that a turn has seen text that someone else wrote."""

from datetime import timedelta

from django.utils import timezone

from agents_directory.turns.models import ReadMark
from agents_directory.turns.turn import Turn
from ravi_console.core.prepared import Select, Slot, insert, time_slot

# No client says when a keyed turn ends, so its mark lasts longer than any turn.
TURN_MEMORY = timedelta(days=7)
KEYLESS_MEMORY = timedelta(hours=1)
_LIVE_MARK = Select(ReadMark.objects.filter(scope=Slot("scope"), until__gt=time_slot("now")))


def _scope(turn: Turn) -> str:
    return turn.key or turn.source_id


def note_read(turn: Turn) -> None:
    mark = ReadMark(scope=_scope(turn), until=timezone.now() + (TURN_MEMORY if turn.key else KEYLESS_MEMORY))
    insert(mark, overwrite=True)


def has_read(turn: Turn) -> bool:
    return bool(_LIVE_MARK.first(scope=_scope(turn), now=timezone.now()))


def forget_expired() -> None:
    ReadMark.objects.filter(until__lt=timezone.now()).delete()
