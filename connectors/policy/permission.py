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
    """The level of a stored tool setting. A setting that we do not recognize blocks."""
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
    """All that the decision depends on."""

    writes: bool
    google_enabled: bool = True
    writes_allowed: bool = True
    # Each layer's setting for the tool.
    organization: str = ALWAYS_ALLOW
    connection: str = ALWAYS_ALLOW
    agent: str = ALWAYS_ALLOW
    # The account is shared, or belongs to someone other than the agent's operator.
    on_behalf: bool = False
    # The turn has read text that someone else wrote.
    has_read: bool = False
    # An identical write is under way, may have happened, or has just happened.
    is_repeat: bool = False
    # This very action needed approval in the last day, and did not go ahead.
    asked_before: bool = False


@dataclass(frozen=True)
class Ruling:
    level: Level
    # Every reason at that level. There is none when the action is allowed.
    reasons: tuple[Reason, ...] = ()


def _that_apply(reasons: dict[Reason, bool]) -> tuple[Reason, ...]:
    return tuple(reason for reason, applies in reasons.items() if applies)


def reasons_to_block(facts: Facts) -> tuple[Reason, ...]:
    """Every reason why the action is blocked. These come from settings alone, so the gates can ask early."""
    return _that_apply(
        {
            Reason.GOOGLE_OFF: not facts.google_enabled,
            Reason.WRITING_OFF: facts.writes and not facts.writes_allowed,
            Reason.ORGANIZATION_BLOCKS: level_of(facts.organization) == Level.BLOCK,
            Reason.CONNECTION_BLOCKS: level_of(facts.connection) == Level.BLOCK,
            Reason.AGENT_BLOCKED: level_of(facts.agent) == Level.BLOCK,
        }
    )


def decide(facts: Facts) -> Ruling:
    """Decide whether an action is allowed, needs approval or is blocked, and give the reasons."""
    if blocks := reasons_to_block(facts):
        return Ruling(Level.BLOCK, blocks)
    asks = _that_apply(
        {
            Reason.SEND_AGAIN: facts.is_repeat,
            Reason.ON_BEHALF: facts.writes and facts.on_behalf,
            Reason.ORGANIZATION_ASKS: level_of(facts.organization) == Level.ASK,
            Reason.CONNECTION_ASKS: level_of(facts.connection) == Level.ASK,
            Reason.AGENT_ASKS: level_of(facts.agent) == Level.ASK,
            Reason.WRITE_AFTER_READ: facts.writes and facts.has_read,
        }
    )
    # Having asked before is worth saying only when nothing else asks.
    asks = asks or _that_apply({Reason.ASKED_BEFORE: facts.asked_before})
    return Ruling(Level.ASK, asks) if asks else Ruling(Level.ALLOW)
