"""Whom a write to the Console is credited to."""

from agents_directory.turns.kinds import Speaker
from agents_directory.turns.turn import Turn
from organizations.models import Membership
from ravi_console.core.errors import ConsoleError


class ActorNotLinked(ConsoleError):
    code = "ACTOR_NOT_LINKED"
    status = 403
    message = "Someone other than the operator asked for this, and their chat is not linked to a member."


def is_someone_else(turn: Turn) -> bool:
    return turn.speaker in {Speaker.PERSON, Speaker.OTHER}


def credited_member(turn: Turn) -> Membership:
    """The operator, or the member who linked the chat that the request came from."""
    if not is_someone_else(turn):
        return turn.membership
    if not turn.person or turn.person.ended_at:
        raise ActorNotLinked
    return turn.person
