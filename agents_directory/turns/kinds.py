"""Who speaks in a turn, and who sees its answer. No Django here: the policy uses these."""

from enum import StrEnum


class Speaker(StrEnum):
    TERMINAL = "terminal"
    # The machine's operator through an agent: relayed from their terminal, or in a chat that they linked.
    OPERATOR = "operator"
    # Anyone else in a chat, and the operator too until they link it.
    PERSON = "person"
    # The heartbeat, or a cron job that the operator owns.
    ROUTINE = "routine"
    # Someone else's cron job, a trigger, another agent, another machine's request.
    OTHER = "other"


class Audience(StrEnum):
    NO_CHAT = "no_chat"
    OPERATORS_CHAT = "operators_chat"
    # A private chat that is not known to be the operator's. When a person speaks, their own.
    PRIVATE_CHAT = "private_chat"
    GROUP = "group"
    UNKNOWN = "unknown"
