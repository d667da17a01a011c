"""Every tool, and the presets that set several at once."""

from dataclasses import dataclass

from connectors.policy.permission import ALWAYS_ALLOW, BLOCKED, NEEDS_APPROVAL
from connectors.tools import calendar, gmail_reads, gmail_writes
from connectors.tools.base import Tool, WriteTool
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


@dataclass(frozen=True)
class Preset:
    """Sets the writing tools. It leaves the reading ones, so that it never unblocks one by surprise."""

    title: str
    description: str
    sends: str
    drafts: str

    @property
    def settings(self) -> dict[str, str]:
        writes = (tool for tool in TOOLS.values() if isinstance(tool, WriteTool))
        return {tool.id: self.drafts if tool.draft else self.sends for tool in writes}


PRESETS = {
    "read_only": Preset("Read only", "Nothing is sent and no draft is saved.", BLOCKED, BLOCKED),
    "draft_only": Preset(
        "Draft but never send",
        "Drafts wait in Gmail for you to send. After reading, a draft asks first.",
        BLOCKED,
        ALWAYS_ALLOW,
    ),
    "ask": Preset(
        "Ask before sending", "You approve each mail and each draft.", NEEDS_APPROVAL, NEEDS_APPROVAL
    ),
}
