"""Read before write: remembering that a turn has seen text that someone else wrote, and what kind of text.

A read leaves a mark on each scope that the text can reach: the turn and its session or, for a caller that
cannot tell its turns apart, the whole machine or MCP grant. Writes ask for approval while a scope is marked.
"""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from agents_directory.turns.kinds import Source
from agents_directory.turns.models import ReadMark, ReadTrace, Session
from agents_directory.turns.turn import Turn

# Not every client says when a turn ends, so its mark lasts longer than any turn.
TURN_MEMORY = timedelta(days=7)
SHORT_MEMORY = timedelta(hours=1)
TRACE_MEMORY = timedelta(days=1)
_NAMES = {
    Source.MAIL: "mail",
    Source.CALENDAR: "a calendar",
    Source.DIRECTORY: "text from the agent directory",
    Source.ANSWER: "another agent's answer",
    Source.QUESTION: "a question from another machine",
    Source.PROPOSAL: "another member's Library proposal or comment",
    Source.JOB: "a cron job that someone else wrote",
    Source.NOTE: "someone else's note on a denied request",
    Source.PROMPT: "untrusted text in the agent's prompt",
}
_UNTIL_RESET = "This session's writes need approval until the machine's operator runs `ravi sessions reset`."


def _own_scope(turn: Turn) -> str:
    """Return the turn's key or, for a caller that cannot tell turns apart, its machine's or MCP agent's id."""
    return turn.key or turn.source_id


def _marks(scope: str, sources: Iterable[Source], memory: timedelta | None) -> list[ReadMark]:
    until = timezone.now() + memory if memory else None
    return [ReadMark(key=f"{scope} {source}", scope=scope, source=source, until=until) for source in sources]


def marks_for(turn: Turn, *sources: Source) -> list[ReadMark]:
    """Return the unsaved marks that say that this turn, and its session if any, has read these kinds of text."""
    marks = _marks(_own_scope(turn), sources, TURN_MEMORY if turn.key else SHORT_MEMORY)
    # What was read stays in the session's transcript and files, where it can steer every later turn.
    return marks + _marks(turn.session_key, sources, None) if turn.session_key else marks


def save_marks(marks: Iterable[ReadMark]) -> None:
    """Store marks in one query. A mark that exists already gets the new expiry."""
    by_key = {one.key: one for one in marks}
    # Always in the same order, so that two transactions on PostgreSQL cannot wait for each other's rows.
    rows = [by_key[key] for key in sorted(by_key)]
    ReadMark.objects.bulk_create(rows, update_conflicts=True, unique_fields=["key"], update_fields=["until"])


def mark(scope: str, sources: Iterable[Source], memory: timedelta | None) -> None:
    """Mark a scope as having read these kinds of text, for as long as `memory`. None means with no time limit."""
    save_marks(_marks(scope, sources, memory))


def note_read(turn: Turn, *sources: Source) -> None:
    """Mark a turn, and its session if it has one, as having read these kinds of text."""
    save_marks(marks_for(turn, *sources))


def note_read_in(turn_key: str, source: Source) -> None:
    """Mark a turn that is not open now, by its key. When it is resumed, the mark passes on to its session."""
    mark(turn_key, [source], TURN_MEMORY)


def read_in(scope: str, session: str = "") -> set[Source]:
    """Return the kinds of text that this scope or this session is marked as having read."""
    live = ReadMark.objects.filter(Q(until=None) | Q(until__gt=timezone.now()), scope__in=[scope, session])
    return {Source(source) for source in live.values_list("source", flat=True)}


def read_by(turn: Turn) -> set[Source]:
    """Return the kinds of text that this turn, or its session, has read."""
    return read_in(_own_scope(turn), turn.session_key)


def has_read(turn: Turn) -> bool:
    return bool(read_by(turn))


def explanation(turn: Turn) -> str:
    """Return a sentence that says why this turn's writes need approval, naming what was read."""
    sources = read_by(turn)
    if names := [name for source, name in _NAMES.items() if source in sources]:
        listed = f"{', '.join(names[:-1])} and {names[-1]} were" if names[1:] else f"{names[0]} was"
        sentence = f"{listed[0].upper()}{listed[1:]} read first, which could have steered this."
    else:
        sentence = (
            "The Console has no record of what was read earlier. "
            "Text that someone else wrote could have steered this."
        )
    return f"{sentence} {_UNTIL_RESET}" if turn.session_key else sentence


def trace_of(turn: Turn, tool: str, connection_id: str, message_ids: list[str]) -> ReadTrace:
    """Return an unsaved record of one read, which the page that approves a later write will list."""
    return ReadTrace(
        scope=turn.session_key or _own_scope(turn),
        turn_key=turn.key,
        tool=tool,
        connection_id=connection_id,
        message_ids=message_ids,
        at=timezone.now(),
    )


def traces(turn: Turn, limit: int) -> list[ReadTrace]:
    """Return the reads that could have steered this turn, newest first.

    They go back a day, or an hour for a caller that cannot tell its turns apart.
    """
    rows = ReadTrace.objects.filter(scope=turn.session_key or _own_scope(turn))
    if not turn.key:
        rows = rows.filter(at__gt=timezone.now() - SHORT_MEMORY)
    return list(rows.order_by("-at", "-pk")[:limit])


def forget_expired() -> None:
    """Delete expired marks and traces, and the marks of sessions that no longer exist."""
    ReadMark.objects.filter(until__lt=timezone.now()).delete()
    ReadMark.objects.filter(until=None).exclude(scope__in=Session.objects.values("pk")).delete()
    ReadTrace.objects.filter(at__lt=timezone.now() - TRACE_MEMORY).delete()
