"""The kinds of speaker, of audience and of text read in a turn.

This is apart from `turn.py` because the policy imports it, and must not import Django.
"""

from enum import StrEnum


class Speaker(StrEnum):
    """Who asks the agent."""

    TERMINAL = "terminal"
    # The machine's operator through an agent: relayed from their terminal, or in a chat that they linked.
    OPERATOR = "operator"
    # Anyone else in a chat. The operator counts as this too until they have linked that chat.
    PERSON = "person"
    # The heartbeat, or a cron job that the operator owns.
    ROUTINE = "routine"
    # Someone else's cron job, a trigger, another agent, another machine's request.
    OTHER = "other"


class Audience(StrEnum):
    """Who will see the agent's answer."""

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
    # Another machine's answer to a request.
    ANSWER = "answer"
    # A request from another machine.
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
