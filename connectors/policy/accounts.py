"""The first decision: whose account may this turn use?"""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from agents_directory.turns.kinds import Audience, Speaker


class Mode(StrEnum):
    """Whose account an agent uses when someone other than its operator asks."""

    OWNER = "owner"
    PERSON_ASKING = "person_asking"
    SHARED = "shared"


MODE_TITLES = {
    Mode.OWNER: "Only when I ask",
    Mode.PERSON_ASKING: "The person asking",
    Mode.SHARED: "Shared account",
}


class Account(Enum):
    """The outcome of `whose_account`: an account to use, or the reason why there is none."""

    OWN = auto()
    ASKERS = auto()
    SHARED = auto()
    # Refusals
    NOT_THE_OWNER = auto()
    OTHERS_WOULD_SEE = auto()
    NOT_THE_OWNER_IN_A_GROUP = auto()
    OWNERS_SESSION_IS_SHARED = auto()
    SESSION_IS_SHARED = auto()
    # Misuse
    CANNOT_SHARE_HERE = auto()
    CANNOT_NAME_A_CONNECTION = auto()


@dataclass(frozen=True)
class Situation:
    """All that the decision depends on: who speaks, who will see the answer, and what the caller asked for."""

    speaker: Speaker
    audience: Audience
    session_shared: bool = False
    mode: Mode = Mode.OWNER
    wants_shared: bool = False
    names_connection: bool = False


def _for_a_person(now: Situation) -> Account:
    if now.mode == Mode.SHARED:
        return Account.SHARED
    if now.audience != Audience.PRIVATE_CHAT:
        return (
            Account.OTHERS_WOULD_SEE if now.mode == Mode.PERSON_ASKING else Account.NOT_THE_OWNER_IN_A_GROUP
        )
    if now.mode != Mode.PERSON_ASKING:
        return Account.NOT_THE_OWNER
    if now.session_shared:
        return Account.SESSION_IS_SHARED
    return Account.CANNOT_SHARE_HERE if now.wants_shared else Account.ASKERS


def _for_the_operator(now: Situation) -> Account:
    if now.audience == Audience.UNKNOWN:
        # A routine's unknown chat could be a group, and is treated as one.
        posts_shared = now.speaker == Speaker.ROUTINE and now.mode == Mode.SHARED
        return Account.SHARED if posts_shared else Account.OTHERS_WOULD_SEE
    if now.wants_shared:
        return (
            Account.SHARED
            if now.mode == Mode.SHARED and now.audience != Audience.NO_CHAT
            else Account.CANNOT_SHARE_HERE
        )
    if now.audience in {Audience.NO_CHAT, Audience.OPERATORS_CHAT}:
        return Account.OWNERS_SESSION_IS_SHARED if now.session_shared else Account.OWN
    return (
        Account.SHARED
        if now.speaker == Speaker.ROUTINE and now.mode == Mode.SHARED
        else Account.OTHERS_WOULD_SEE
    )


def whose_account(now: Situation) -> Account:
    """Decide whether a request uses the operator's account, the asker's, a shared one, or none."""
    if now.speaker == Speaker.OTHER:
        return Account.NOT_THE_OWNER
    account = _for_a_person(now) if now.speaker == Speaker.PERSON else _for_the_operator(now)
    return (
        Account.CANNOT_NAME_A_CONNECTION
        if now.names_connection and account in {Account.ASKERS, Account.SHARED}
        else account
    )
