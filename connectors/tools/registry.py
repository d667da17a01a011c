"""Every tool, and the presets that set several at once."""

from collections.abc import Mapping
from dataclasses import dataclass

from connectors.policy.permission import ALWAYS_ALLOW, BLOCKED, NEEDS_APPROVAL
from connectors.tools import calendar, gmail_reads, gmail_writes
from connectors.tools.base import Tool, WriteKind, WriteTool
from connectors.tools.families import DRAFTS, SAME_AS_FAMILY, SEND, Family
from ravi_console.core.errors import PayloadInvalid

TOOLS: dict[str, Tool] = {
    tool.id: tool
    for tool in (
        gmail_reads.LIST_LABELS,
        gmail_reads.SEARCH,
        gmail_reads.READ,
        gmail_reads.READ_THREAD,
        gmail_writes.SEND,
        gmail_writes.REPLY,
        gmail_writes.DRAFT,
        gmail_writes.DRAFT_REPLY,
        calendar.LIST_EVENTS,
        calendar.FREE_BUSY,
    )
}


def find(tool_id: str) -> Tool:
    if tool := TOOLS.get(tool_id):
        return tool
    raise PayloadInvalid(f"There is no tool {tool_id[:80]!r}. The tools are: {', '.join(TOOLS)}.")


def write_kind(kind_id: str) -> WriteKind:
    """The kind of write that a ledger row names."""
    return next(
        tool.kind for tool in TOOLS.values() if isinstance(tool, WriteTool) and tool.kind.id == kind_id
    )


def by_family() -> dict[Family, list[Tool]]:
    """The tools of each family, with the reading families first."""
    families: dict[Family, list[Tool]] = {}
    for tool in sorted(TOOLS.values(), key=lambda tool: tool.writes):
        families.setdefault(tool.family, []).append(tool)
    return families


@dataclass(frozen=True)
class Preset:
    """A named choice of settings for all writing families. It leaves reading alone, and so never unblocks it."""

    title: str
    description: str
    # A writing family that is not listed is blocked.
    allows: Mapping[Family, str]

    @property
    def settings(self) -> dict[str, str]:
        """What to store, in the form of `ToolSettings`. No writing tool stays set apart."""
        settings = {}
        for family, tools in by_family().items():
            if family.writes:
                settings[family.id] = self.allows.get(family, BLOCKED)
                settings |= {tool.id: SAME_AS_FAMILY for tool in tools}
        return settings


PRESETS = {
    "read_only": Preset("Read only", "Nothing is sent and no draft is saved.", {}),
    "draft_only": Preset(
        "Draft but never send",
        "Drafts wait in Gmail for you to send. After reading, a draft asks first.",
        {DRAFTS: ALWAYS_ALLOW},
    ),
    "ask": Preset(
        "Ask before sending",
        "You approve each mail and each draft.",
        {SEND: NEEDS_APPROVAL, DRAFTS: NEEDS_APPROVAL},
    ),
}
