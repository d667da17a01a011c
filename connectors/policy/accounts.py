"""The first decision: whose account may this turn use?"""

from enum import StrEnum


class Account(StrEnum):
    OWN = "own"
    NOT_IN_A_GROUP = "group"
    NOT_FOR_THIS_SPEAKER = "speaker_not_owner"


def whose_account(*, speaker: str, conversation: str, routine: str, names_operator: bool | None) -> Account:
    """`names_operator`: whether the Console user given for the speaker is the operator, if one is given."""
    if conversation == "group":
        return Account.NOT_IN_A_GROUP
    if names_operator is False or routine == "trigger":
        return Account.NOT_FOR_THIS_SPEAKER
    match speaker, conversation:
        case ("terminal", "terminal") | ("owner", "terminal" | "dm"):
            return Account.OWN
        case "contact", "dm" if names_operator:
            return Account.OWN
        case "automation", "automation" | "dm" if routine in {"cron", "heartbeat"}:
            return Account.OWN
    return Account.NOT_FOR_THIS_SPEAKER
