"""The second decision: allow, ask or block? Every layer has a say, and the strictest wins."""

from dataclasses import dataclass
from enum import Enum, IntEnum


class Level(IntEnum):
    ALLOW = 0
    ASK = 1
    BLOCK = 2


ALWAYS_ALLOW, NEEDS_APPROVAL, BLOCKED = "always_allow", "needs_approval", "blocked"
SETTING_TITLES = {ALWAYS_ALLOW: "Always allow", NEEDS_APPROVAL: "Needs approval", BLOCKED: "Blocked"}
# The code of every reason that is only a tool's setting.
BY_SETTING = "policy"
_LEVELS = {ALWAYS_ALLOW: Level.ALLOW, NEEDS_APPROVAL: Level.ASK}


def level_of(setting: str) -> Level:
    """What we do not recognize, we block."""
    return _LEVELS.get(setting, Level.BLOCK)


class Reason(Enum):
    """A code for programs and a sentence for people, in the order that they are reported."""

    GOOGLE_OFF = "disabled_by_org", "The organization has turned Google off."
    WRITING_OFF = "writes_disabled_by_org", "The organization has turned writing off."
    ORGANIZATION_BLOCKS = "blocked_by_org", "The organization blocks this tool."
    CONNECTION_BLOCKS = BY_SETTING, "This tool is blocked for this account."
    AGENT_BLOCKED = BY_SETTING, "This tool is blocked for this agent."
    SEND_AGAIN = "send_again", "An identical mail was sent in the last ten minutes, or may have been."
    ON_BEHALF = BY_SETTING, "Writing always asks when the agent is someone else's, or the account is shared."
    ORGANIZATION_ASKS = BY_SETTING, "The organization requires approval for this tool."
    CONNECTION_ASKS = BY_SETTING, "This tool is set to Needs approval."
    AGENT_ASKS = BY_SETTING, "This tool is set to Needs approval for this agent."
    # This sentence is for a "what if". A real request names what its turn has read.
    WRITE_AFTER_READ = (
        "write_after_read",
        "Text that someone else wrote was read first, which could have steered this.",
    )
    ASKED_BEFORE = "asked_before", "This was put to you in the last day, and did not go ahead."

    def __init__(self, code: str, sentence: str) -> None:
        self.code, self.sentence = code, sentence


@dataclass(frozen=True)
class Facts:
    writes: bool
    google_enabled: bool = True
    writes_allowed: bool = True
    organization: str = ALWAYS_ALLOW
    connection: str = ALWAYS_ALLOW
    agent: str = ALWAYS_ALLOW
    on_behalf: bool = False
    has_read: bool = False
    is_repeat: bool = False
    asked_before: bool = False


@dataclass(frozen=True)
class Ruling:
    level: Level
    # Every reason at that level. None when the action is allowed.
    reasons: tuple[Reason, ...] = ()


def decide(facts: Facts) -> Ruling:
    organization, connection, agent = map(level_of, (facts.organization, facts.connection, facts.agent))
    blocks = {
        Reason.GOOGLE_OFF: not facts.google_enabled,
        Reason.WRITING_OFF: facts.writes and not facts.writes_allowed,
        Reason.ORGANIZATION_BLOCKS: organization == Level.BLOCK,
        Reason.CONNECTION_BLOCKS: connection == Level.BLOCK,
        Reason.AGENT_BLOCKED: agent == Level.BLOCK,
    }
    asks = {
        Reason.SEND_AGAIN: facts.is_repeat,
        Reason.ON_BEHALF: facts.writes and facts.on_behalf,
        Reason.ORGANIZATION_ASKS: organization == Level.ASK,
        Reason.CONNECTION_ASKS: connection == Level.ASK,
        Reason.AGENT_ASKS: agent == Level.ASK,
        Reason.WRITE_AFTER_READ: facts.writes and facts.has_read,
        Reason.ASKED_BEFORE: facts.asked_before,
    }
    for level, found in ((Level.BLOCK, blocks), (Level.ASK, asks)):
        if reasons := tuple(reason for reason, applies in found.items() if applies):
            return Ruling(level, reasons)
    return Ruling(Level.ALLOW)
