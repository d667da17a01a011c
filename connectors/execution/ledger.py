"""The ledger of writes. A row is queued, then claimed by one task, and ends as done, failed or unknown.

Every step is a conditional UPDATE, so a task that is repeated or late changes nothing.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import Error as DatabaseError
from django.db import transaction
from django.utils import timezone

from approvals import lifecycle
from approvals.models import Approval
from connectors.errors import SendUnknown
from connectors.models import Write
from connectors.tools.registry import write_kind
from organizations import audit
from organizations.models import Event
from ravi_console.core import db
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import ConsoleError, ServerUnavailable

State = Write.State
# For this long after a write is done, an identical one always needs approval.
REPEAT_WINDOW = timedelta(minutes=10)
# Both end before the caller stops waiting, or soon after, so that a mail never leaves long after an error.
TIME_TO_CLAIM = timedelta(seconds=15)
CLAIM_GOES_STALE = timedelta(seconds=45)
# When a sweep first looks for an unknown write at Google, and when it stops trying.
FIRST_LOOK = timedelta(seconds=2)
GIVE_UP_LOOKING = timedelta(days=1)
_EVENTS = {State.DONE: Event.TOOL_RAN, State.FAILED: Event.TOOL_FAILED, State.UNKNOWN: Event.TOOL_UNKNOWN}
_WITH_HOLDER = Write.objects.select_related("connection__membership")


class NotClaimed(ServerUnavailable):
    """Another task has claimed this write, or the time to claim it has passed."""

    message = "No worker took it in time."


# Finding rows


def load(write_id: str) -> Write:
    return _WITH_HOLDER.get(pk=write_id)


def with_key(idempotency_hash: str) -> Write | None:
    return _WITH_HOLDER.filter(idempotency_hash=idempotency_hash).first()


def with_approval(approval_id: str, asker: str) -> Write | None:
    """The write that spent this asker's approval. There is at most one: only a failure gives an approval back."""
    rows = _WITH_HOLDER.filter(approval=approval_id, approval__asker_key=asker)
    return rows.exclude(state=State.FAILED).first()


def last_attempt(approval: Approval | str) -> Write | None:
    """The latest write that was made with this approval, whether or not it failed."""
    return Write.objects.filter(approval=approval).order_by("-created_at").first()


def identical_tried_at(content_hash: str) -> datetime | None:
    """When an identical write was last tried, if it is under way, unknown, or was done a moment ago."""
    since = timezone.now() - REPEAT_WINDOW
    rows = Write.objects.filter(content_hash=content_hash).values_list("state", "created_at", "ended_at")
    counted = [
        created_at
        for state, created_at, ended_at in rows
        if state != State.FAILED and (state != State.DONE or (ended_at and ended_at > since))
    ]
    return max(counted, default=None)


def due(*states: State) -> list[Write]:
    """The writes in these states whose `due_at` has passed, oldest first."""
    return list(_WITH_HOLDER.filter(due_at__lte=timezone.now(), state__in=states).order_by("due_at")[:500])


# Changing their state


def enter(write: Write) -> None:
    """Insert a queued write, which a task must claim within `TIME_TO_CLAIM`.

    Call it in the transaction that spends the write's approval.
    """
    write.created_at = timezone.now()
    write.due_at = write.created_at + TIME_TO_CLAIM
    write.save(force_insert=True)


@transaction.atomic
def claim(write_id: str) -> None:
    """Take a queued write for this task alone. Raises NotClaimed if it is taken or overdue."""
    now = timezone.now()
    queued = Write.objects.filter(pk=write_id, state=State.QUEUED, due_at__gt=now)
    if not queued.update(state=State.CLAIMED, due_at=now + CLAIM_GOES_STALE):
        raise NotClaimed


def end(write: Write, state: State, *, was: Sequence[State], result: Any = None, reason: str = "") -> bool:
    """Record and audit a write's outcome. Returns False, changing nothing, unless its state is one of `was`."""
    now, failed = timezone.now(), state == State.FAILED
    with one_at_a_time(write.connection.lock_name):
        if not Write.objects.filter(pk=write.pk, state__in=was).update(
            state=state,
            ended_at=now,
            due_at=now + FIRST_LOOK if state == State.UNKNOWN else None,
            result=result,
            failure=reason[:400] if failed else "",
            # After a failure nothing has happened, so the same key may try again.
            idempotency_hash=None if failed else write.idempotency_hash,
        ):
            return False
        if failed and write.approval_id:
            lifecycle.give_back(write.approval_id)
        _audit(
            _EVENTS[state],
            write,
            write.asker,
            reason or ("Approved" if write.approval_id else "Always allowed"),
        )
    return True


def _audit(event: Event, write: Write, actor: str, reason: str) -> None:
    audit.record(
        event,
        write.connection.membership,
        actor=actor,
        subject=write.subject,
        target_id=write.connection_id,
        tool=write.tool,
        reason=reason,
    )


def settle_overdue() -> None:
    """End the writes whose process has died: a queued one has failed, and a claimed one is unknown."""
    for write in due(State.QUEUED, State.CLAIMED):
        if write.state == State.QUEUED:
            end(write, State.FAILED, was=[State.QUEUED], reason=NotClaimed.message)
        else:
            end(
                write, State.UNKNOWN, was=[State.CLAIMED], reason="The worker stopped before Google answered."
            )


def take_search_round(write: Write) -> bool:
    """Take this round of looking for an unknown write, and schedule the next. False if another sweep took it.

    The wait for the next round is as long as the write is old, so the rounds grow further apart.
    """
    now = timezone.now()
    age = now - write.created_at
    next_look = now + max(age, FIRST_LOOK) if age < GIVE_UP_LOOKING else None
    return bool(Write.objects.filter(pk=write.pk, due_at=write.due_at).update(due_at=next_look))


@transaction.atomic
def mark_undone(write: Write) -> None:
    """Record and audit, once, that a finished write has been reversed."""
    if Write.objects.filter(pk=write.pk, undone_at=None).update(undone_at=timezone.now()):
        _audit(Event.TOOL_RAN, write, "", "Undone")


def record_failed_undo(write: Write) -> None:
    _audit(Event.TOOL_FAILED, write, "", "Undoing it did not finish.")


# Telling the outcome


def unknown_error(write: Write) -> SendUnknown:
    return SendUnknown(sendId=write.pk, folder=write_kind(write.kind).where_to_check)


def outcome(write: Write, *, seconds: float, failure: ConsoleError | None = None) -> dict[str, Any]:
    """Wait up to `seconds` for a write to end. Return its result, or raise the error that is true of it.

    `failure` is the error that its caller got from the task, if there was one.
    """
    until = time.monotonic() + seconds
    while True:
        with suppress(DatabaseError):
            if failure:
                # From here on no worker can claim it, so "it did not happen" stays true.
                end(write, State.FAILED, was=[State.QUEUED], reason=failure.message)
            stored = load(write.pk)
            if stored.state == State.DONE:
                return dict(stored.result or {})
            if stored.state == State.FAILED:
                raise failure or ServerUnavailable(describe(stored).sentence)
            if stored.state == State.UNKNOWN:
                break
        if time.monotonic() > until:
            break
        db.release()
        time.sleep(0.05)
    raise unknown_error(write)


class Description(NamedTuple):
    # The CSS class of a note on a page: good, warn, harm, or none while the write is under way.
    tone: str
    sentence: str


def describe(write: Write) -> Description:
    """How a write stands, in words for people."""
    kind = write_kind(write.kind)
    done, place = kind.participle, kind.where_to_check
    match write.state:
        case State.DONE if write.undone_at:
            return Description("good", f"It was {done}, and has been undone.")
        case State.DONE:
            return Description("good", f"It was {done}, and is in {place}.")
        case State.FAILED:
            return Description("harm", f"It was not {done}. {write.failure}")
        case State.UNKNOWN:
            return Description(
                "warn", f"Google did not confirm that it was {done}. Check {place} before trying again."
            )
    return Description("", f"It is being {done} now.")
