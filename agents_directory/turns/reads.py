"""Read before write: remembering that a turn has seen text that someone else wrote."""

from datetime import timedelta

from django.utils import timezone

from agents_directory.turns.models import ReadMark
from agents_directory.turns.turn import Turn

# No client says when a keyed turn ends, so its mark lasts longer than any turn.
TURN_MEMORY = timedelta(days=7)
MACHINE_MEMORY = timedelta(hours=1)


def _scope(turn: Turn) -> str:
    return turn.key or turn.machine.pk


def note_read(turn: Turn) -> None:
    mark = ReadMark(scope=_scope(turn), until=timezone.now() + (TURN_MEMORY if turn.key else MACHINE_MEMORY))
    ReadMark.objects.bulk_create(
        [mark], update_conflicts=True, unique_fields=["scope"], update_fields=["until"]
    )


def has_read(turn: Turn) -> bool:
    return ReadMark.objects.filter(scope=_scope(turn), until__gt=timezone.now()).exists()


def forget_expired() -> None:
    ReadMark.objects.filter(until__lt=timezone.now()).delete()
