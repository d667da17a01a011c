"""The send ledger: queued, claimed, then sent, failed or unknown. Every step is a conditional UPDATE."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import JSONField, Q
from django.utils import timezone

from approvals import lifecycle
from approvals.models import Approval
from connectors.errors import SendUnknown
from connectors.models import Send
from organizations import audit
from organizations.models import Event
from ravi_console.core import db
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import ConsoleError, ServerUnavailable
from ravi_console.core.prepared import Select, Slot, Update, insert, time_slot

State = Send.State
REPEAT_WINDOW = timedelta(minutes=10)
# Both end before the caller stops waiting, or soon after: a mail never leaves long after an error.
TIME_TO_CLAIM = timedelta(seconds=15)
CLAIM_GOES_STALE = timedelta(seconds=45)
FIRST_LOOK = timedelta(seconds=2)
GIVE_UP_LOOKING = timedelta(days=1)
_EVENTS = {State.SENT: Event.TOOL_RAN, State.FAILED: Event.TOOL_FAILED, State.UNKNOWN: Event.TOOL_UNKNOWN}

_WITH_HOLDER = Send.objects.select_related("connection__membership")
_BY_ID = Select(_WITH_HOLDER.filter(pk=Slot("id")))
_BY_KEY = Select(_WITH_HOLDER.filter(idempotency_hash=Slot("hash")))
_BY_APPROVAL = Select(
    _WITH_HOLDER.filter(approval=Slot("approval"), approval__asker_key=Slot("asker")).exclude(
        state=State.FAILED
    )
)
_TWINS = Select(
    Send.objects.filter(~Q(state=State.SENT) | Q(ended_at__gt=time_slot("since")), mail_hash=Slot("hash"))
    .exclude(state=State.FAILED)
    .only("created_at")
)
_CLAIM = Update(
    Send.objects.filter(pk=Slot("id"), state=State.QUEUED, due_at__gt=time_slot("now")),
    state=State.CLAIMED,
    due_at=time_slot("stale_at"),
)
_END = Update(
    Send.objects.filter(pk=Slot("id"), state=Slot("was")),
    state=Slot("state"),
    ended_at=time_slot("now"),
    due_at=time_slot("due_at"),
    result=Slot("result", JSONField()),
    failure=Slot("failure"),
    idempotency_hash=Slot("key"),
)


class NotClaimed(ServerUnavailable):
    """Another task has this send, or its time has passed."""

    message = "No worker took it in time."


def latest_twin(mail_hash: str) -> datetime | None:
    """When an identical mail was last tried, if it is in flight, unknown or just sent."""
    twins = _TWINS.all(hash=mail_hash, since=timezone.now() - REPEAT_WINDOW)
    return max((twin.created_at for twin in twins), default=None)


def with_key(idempotency_hash: str) -> Send | None:
    return _BY_KEY.first(hash=idempotency_hash)


def with_approval(approval_id: str, asker: str) -> Send | None:
    """There is at most one, because only a failure gives an approval back."""
    return _BY_APPROVAL.first(approval=approval_id, asker=asker)


def enter(send: Send) -> None:
    """Call it in the transaction that spends the approval."""
    send.created_at = timezone.now()
    send.due_at = send.created_at + TIME_TO_CLAIM
    insert(send)


@transaction.atomic
def claim(send_id: str) -> None:
    now = timezone.now()
    if not _CLAIM(id=send_id, now=now, stale_at=now + CLAIM_GOES_STALE):
        raise NotClaimed


def load(send_id: str) -> Send:
    [send] = _BY_ID.all(id=send_id)
    return send


def end(send: Send, state: State, *, was: Sequence[State], result: Any = None, reason: str = "") -> bool:
    """False if the row was no longer in one of the states `was`."""
    now, failed = timezone.now(), state == State.FAILED
    changes = {
        "state": state,
        "now": now,
        "due_at": now + FIRST_LOOK if state == State.UNKNOWN else None,
        "result": result,
        "failure": reason[:400] if failed else "",
        # After a failure nothing has happened, so the same key may try again.
        "key": None if failed else send.idempotency_hash,
    }
    with one_at_a_time(send.connection.lock_name):
        if not any(_END(id=send.pk, was=earlier, **changes) for earlier in was):
            return False
        if failed and send.approval_id:
            lifecycle.give_back(send.approval_id)
        why = reason or ("Approved" if send.approval_id else "Always allowed")
        audit.record(
            _EVENTS[state],
            send.connection.membership,
            actor=send.asker,
            subject=send.subject,
            target_id=send.connection_id,
            tool=send.tool,
            reason=why,
        )
    return True


def folder_of(send: Send) -> str:
    return "Sent" if send.mail_hash else "Drafts"


def unknown(send: Send) -> SendUnknown:
    return SendUnknown(sendId=send.pk, folder=folder_of(send))


def outcome(send: Send, *, seconds: float, failure: ConsoleError | None = None) -> dict[str, Any]:
    """The result of a send that is out of our hands, or the error that is true of it."""
    until = time.monotonic() + seconds
    while True:
        with suppress(DatabaseError):
            if failure:
                # From here on no worker can claim it, so "not sent" stays true.
                end(send, State.FAILED, was=[State.QUEUED], reason=failure.message)
            now = load(send.pk)
            if now.state == State.SENT:
                return dict(now.result or {})
            if now.state == State.FAILED:
                raise failure or ServerUnavailable(in_words(now)[1])
            if now.state == State.UNKNOWN:
                break
        if time.monotonic() > until:
            break
        db.release()
        time.sleep(0.05)
    raise unknown(send)


def last_attempt(approval: Approval | str) -> Send | None:
    return Send.objects.filter(approval=approval).order_by("-created_at").first()


def in_words(send: Send) -> tuple[str, str]:
    """How it stands: a tone and a sentence for people."""
    done, folder = ("sent" if send.mail_hash else "saved"), folder_of(send)
    return {
        State.SENT.value: ("good", f"It was {done}, and is in {folder}."),
        State.FAILED.value: ("harm", f"It was not {done}. {send.failure}"),
        State.UNKNOWN.value: (
            "warn",
            f"Google did not confirm that it was {done}. Check {folder} before trying again.",
        ),
    }.get(send.state, ("", f"It is being {done} now."))


def due(*states: State) -> list[Send]:
    return list(_WITH_HOLDER.filter(due_at__lte=timezone.now(), state__in=states).order_by("due_at")[:500])


def settle_overdue() -> None:
    """End the sends whose process has died."""
    for send in due(State.QUEUED, State.CLAIMED):
        if send.state == State.QUEUED:
            end(send, State.FAILED, was=[State.QUEUED], reason=NotClaimed.message)
        else:
            end(send, State.UNKNOWN, was=[State.CLAIMED], reason="The worker stopped before Google answered.")


def take_look(send: Send) -> bool:
    """Whether it falls to us to look for this unknown send now. The next look waits as long as the send is old."""
    now = timezone.now()
    age = now - send.created_at
    next_look = now + max(age, FIRST_LOOK) if age < GIVE_UP_LOOKING else None
    return bool(Send.objects.filter(pk=send.pk, due_at=send.due_at).update(due_at=next_look))
