"""Opening and closing turns, and the token that an agent holds during one.

The machine says once, when it opens the turn, who speaks and where the answer goes. The agent cannot change that.
"""

from datetime import timedelta
from typing import Annotated, Literal, Self

from django.db import transaction
from django.utils import timezone
from pydantic import ConfigDict, Field, model_validator

from agents_directory.agents.mentions import mentioned
from agents_directory.agents.models import LocalId
from agents_directory.chats import links
from agents_directory.chats.contacts import Contact
from agents_directory.machines.errors import AuthRequired
from agents_directory.machines.models import Login
from agents_directory.turns import reads, sessions
from agents_directory.turns.kinds import Audience, Source, Speaker
from agents_directory.turns.models import TURN_ID_PREFIX, OpenTurn
from agents_directory.turns.turn import Turn
from agents_directory.work.models import Work
from ravi_console.core import wakeups
from ravi_console.core.api import Schema
from ravi_console.core.crypto import new_secret, secret_hash
from ravi_console.core.db import get_or_none
from ravi_console.core.text import Label

PREFIX = "ravi_tt_"


class TurnEnded(AuthRequired):
    """The token's turn is closed or has expired. Clients get the code and exit status of a refused speaker."""

    code = "CONNECTOR_SPEAKER_NOT_OWNER"
    exit_code = 3
    message = "This turn has ended, and its token with it."
    hint = "Do not try it again."
    link_code = "connector_speaker_not_owner"


class TurnFacts(Schema):
    """What a machine states about a turn when it opens it."""

    # A fact that is misspelled, and so dropped, could make a turn look more private than it is.
    model_config = ConfigDict(extra="forbid")

    agent_id: LocalId
    agent_display_name: Label = ""
    speaker: Annotated[
        Literal["operator", "contact", "cron", "heartbeat", "other"],
        Field(description="`operator` is relayed from their terminal. `cron` is only a job that they own."),
    ]
    routine_id: LocalId | None = None
    conversation: Annotated[
        Literal["none", "dm", "group", "unknown"], Field(description="Where the answer goes")
    ]
    contact: Annotated[Contact | None, Field(description="Who speaks, or else whose private chat it is")] = (
        None
    )
    session: Annotated[
        LocalId | None, Field(description="After a read, its writes ask until it has a new `sessionId`")
    ] = None
    session_id: Annotated[
        LocalId | None,
        Field(description="Give the session a new one when its transcript and files are erased"),
    ] = None
    chat: Annotated[LocalId | None, Field(description="The machine's address for where the answer goes")] = (
        None
    )
    session_shared: Annotated[
        bool, Field(strict=True, description="Whether other people's chats share the session")
    ]
    started_by: Annotated[LocalId | None, Field(description="The id of the turn that started this one")] = (
        None
    )
    untrusted: Annotated[bool, Field(description="Its prompt holds text that counts as a read")] = False
    resumes: Annotated[
        str | None,
        Field(
            pattern=f"^{TURN_ID_PREFIX}_[0-9a-f]{{20}}$",
            description="The key of an earlier turn, whose reads and denials hold in this one",
        ),
    ] = None
    seconds: Annotated[int, Field(ge=1, le=86_400)] = 3600

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.speaker == "contact" and not (self.contact and self.conversation in {"dm", "group"}):
            raise ValueError("A contact's turn needs `contact`, and a conversation that is dm or group.")
        return self


def _turn(opened: OpenTurn) -> Turn:
    """Build the `Turn` for a stored open turn.

    The chat's link to a member is looked up on each call, so that linking and unlinking take effect at once.
    """
    facts, machine = TurnFacts.model_validate(opened.facts), opened.login.machine
    opened.agent.machine = machine
    person = links.member_behind(machine, facts.contact.id) if facts.contact else None
    is_operator, speaks = person == machine.membership, facts.speaker == "contact"
    speaker = {
        "operator": Speaker.OPERATOR,
        "contact": Speaker.OPERATOR if is_operator else Speaker.PERSON,
        "cron": Speaker.ROUTINE,
        "heartbeat": Speaker.ROUTINE,
    }.get(facts.speaker, Speaker.OTHER)
    audience = {
        "none": Audience.NO_CHAT,
        "dm": Audience.OPERATORS_CHAT if is_operator else Audience.PRIVATE_CHAT,
        "group": Audience.GROUP,
    }.get(facts.conversation, Audience.UNKNOWN)
    return Turn(
        machine.membership,
        machine,
        opened.agent,
        speaker,
        audience,
        session_shared=facts.session_shared,
        contact_id=facts.contact.id if facts.contact and speaks else "",
        contact_name=facts.contact.name if facts.contact and speaks else "",
        person=person if speaks else None,
        routine=facts.speaker if speaker == Speaker.ROUTINE else "",
        routine_id=facts.routine_id or "",
        key=opened.key,
        agent_title=facts.agent_display_name,
        opened=opened,
        chat_member=person if person and not person.ended_at else None,
    )


def _read_by_starter(login: Login, starter: str) -> set[Source]:
    """Return what the starter of a turn had read. `starter` is the id of a turn or, for a script, of the machine."""
    if still_open := OpenTurn.objects.filter(pk=starter, login__machine=login.machine).first():
        return reads.read_by(_turn(still_open))
    # Accept no other machine's id: those are public in the directory, and would reveal what that machine read.
    return reads.read_in(starter) if starter.startswith((f"{TURN_ID_PREFIX}_", login.machine_id)) else set()


def _read_at_start(login: Login, turn: Turn, facts: TurnFacts) -> set[Source]:
    """Return what a new turn counts as having read already.

    That comes from its session, the turn that it resumes, the turn that started it, and an untrusted prompt.
    """
    sources = reads.read_by(turn)
    if facts.started_by:
        sources |= _read_by_starter(login, facts.started_by)
    # The turn that is resumed with another agent's answer was marked when the answer was handed over.
    if facts.untrusted and not (facts.resumes and Source.ANSWER in sources):
        sources.add(Source.PROMPT)
    return sources


def open_turn(login: Login, facts: TurnFacts) -> tuple[Turn, str]:
    """Store a new turn with what it has read already, and return it with its token."""
    token = new_secret(PREFIX)
    opened = OpenTurn(
        token_hash=secret_hash(token),
        login=login,
        agent=mentioned(login.machine, facts.agent_id),
        facts=facts.model_dump(exclude_defaults=True),
        expires_at=timezone.now() + timedelta(seconds=facts.seconds),
    )
    opened.key = facts.resumes or opened.pk
    turn = _turn(opened)
    with transaction.atomic():
        opened.save(force_insert=True)
        sessions.enter(turn)
        reads.note_read(turn, *_read_at_start(login, turn, facts))
    return turn, token


def note_refusal(turn: Turn, reason: str, approval_id: str) -> None:
    """Record why this turn was refused.

    Keep the first refusal, unless it was only waiting for approval and this one is final.
    """
    if turn.opened and (not turn.opened.refusal or (turn.opened.refused_approval and not approval_id)):
        OpenTurn.objects.filter(pk=turn.opened.pk).update(refusal=reason[:400], refused_approval=approval_id)


def forget_refusal(turn: Turn) -> None:
    """Clear the turn's refusal, unless another call has replaced it since this one began."""
    assert turn.opened
    settled = OpenTurn.objects.filter(pk=turn.opened.pk, refused_approval=turn.opened.refused_approval)
    settled.update(refusal="", refused_approval="")


def close_turn(login: Login, turn_id: str) -> str:
    """Delete an open turn, which ends its token, and wake the daemon if work was waiting for that.

    Return why a tool call in the turn was refused, or "" if none was or there is no such turn.
    """
    rows = OpenTurn.objects.filter(pk=turn_id, login=login)
    key, refusal = rows.values_list("key", "refusal").first() or (None, "")
    rows.delete()
    # Wake the daemon if work was waiting for this turn to end. Looking after the delete misses no new work.
    if key and Work.objects.filter(machine=login.machine, after_turn=key).exists():
        wakeups.wake(login.machine_id)
    return refusal


def turn_of(token: str) -> Turn:
    """Return the turn that this token belongs to. Raises TurnEnded if it is over, or its operator was removed."""
    turns = OpenTurn.objects.select_related("login__machine__membership", "agent")
    opened = get_or_none(turns, token_hash=secret_hash(token))
    if not opened or opened.expires_at <= timezone.now() or opened.login.machine.membership.ended_at:
        raise TurnEnded
    return _turn(opened)


def forget_expired() -> None:
    OpenTurn.objects.filter(expires_at__lt=timezone.now()).delete()
