"""Who speaks in a turn, who sees its answer, and what it has read. No Django here: the policy uses these."""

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


class Source(StrEnum):
    """A kind of text that someone else wrote, and that could steer an agent which reads it."""

    MAIL = "mail"
    CALENDAR = "calendar"
    DIRECTORY = "directory"
    # The answer to a request to another machine, and a request from one.
    ANSWER = "answer"
    QUESTION = "question"
    PROPOSAL = "proposal"
    # A cron job whose name, description or text is not the operator's.
    JOB = "job"
    # What someone other than the operator wrote when they denied an approval.
    NOTE = "note"
    # The runtime said that the turn's prompt is `untrusted`, and the Console does not know why.
    PROMPT = "prompt"
    # Something may have been read, and the Console has no record of what.
    UNRECORDED = "unrecorded"
