"""Which member is credited with a change that a turn makes in the Console, such as a new project."""

from agents_directory.turns.kinds import Speaker
from agents_directory.turns.turn import Turn
from organizations.models import Membership
from ravi_console.core.errors import ConsoleError


class ActorNotLinked(ConsoleError):
    code = "ACTOR_NOT_LINKED"
    status = 403
    message = "Someone other than the operator asked for this, and their chat is not linked to a member."


def is_someone_else(turn: Turn) -> bool:
    """Return whether the turn was asked for by someone other than the operator or one of their routines."""
    return turn.speaker in {Speaker.PERSON, Speaker.OTHER}


def credited_member(turn: Turn) -> Membership:
    """Return the operator, or the member who linked the speaker's chat if someone else is speaking.

    Raise ActorNotLinked if that chat is not linked to a current member.
    """
    if not is_someone_else(turn):
        return turn.membership
    if not turn.person or turn.person.ended_at:
        raise ActorNotLinked
    return turn.person
