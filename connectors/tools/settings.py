"""How one layer (an organization, a connection or an agent) stores its tool settings.

The stored form maps each family's id to a setting, and each tool's id to `SAME_AS_FAMILY` or to the setting
that sets it apart. A save writes every family and tool that exists. So whatever is missing from settings that
were saved came with a later release. A new tool takes the strictest setting stored in its family. A new
family is no wider than any stored family of the same kind, reading or writing.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

from connectors.policy.permission import ALWAYS_ALLOW, level_of
from connectors.tools.base import Tool
from connectors.tools.families import SAME_AS_FAMILY, Family
from connectors.tools.registry import TOOLS, by_family


def strictest(settings: Iterable[str]) -> str:
    return max(settings, key=level_of)


class Defaults(Enum):
    """What applies where nothing is stored."""

    OWN_ACCOUNT = auto()
    SHARED_ACCOUNT = auto()
    # Organization limits and an agent's rules only narrow the account's settings, so they start open.
    NO_LIMIT = auto()


@dataclass(frozen=True)
class ToolSettings:
    stored: Mapping[str, str]
    defaults: Defaults = Defaults.NO_LIMIT

    def of_tool(self, tool: Tool) -> str:
        """The setting that applies to a tool in this layer, whether it is stored, inherited or a default."""
        if choice := self.stored.get(tool.id):
            return self.of_family(tool.family) if choice == SAME_AS_FAMILY else choice
        if in_family := self._stored_for(other for other in TOOLS.values() if other.family == tool.family):
            return strictest([self.of_family(tool.family), *in_family])
        if self.defaults is Defaults.SHARED_ACCOUNT and tool.shared_default:
            return strictest([tool.shared_default, *self._stored_for_kind(tool.family)])
        return self.of_family(tool.family)

    def of_family(self, family: Family) -> str:
        """A family's setting. One that is not stored yet is no wider than any stored setting of its kind, read or write."""
        if setting := self.stored.get(family.id):
            return setting
        default = {
            Defaults.OWN_ACCOUNT: family.default,
            Defaults.SHARED_ACCOUNT: family.shared_default,
            Defaults.NO_LIMIT: ALWAYS_ALLOW,
        }[self.defaults]
        return strictest([default, *self._stored_for_kind(family)])

    def _stored_for(self, tools: Iterable[Tool]) -> list[str]:
        """The settings that are stored for these tools and their families."""
        if not self.stored:
            return []
        found = (self.stored.get(key) for tool in tools for key in (tool.id, tool.family.id))
        return [setting for setting in found if setting and setting != SAME_AS_FAMILY]

    def _stored_for_kind(self, family: Family) -> list[str]:
        """The stored settings of all writing tools, or of all reading ones, as the family is."""
        return self._stored_for(tool for tool in TOOLS.values() if tool.family.writes == family.writes)

    @property
    def narrows(self) -> bool:
        """Whether any tool asks or is blocked in this layer."""
        return any(self.of_tool(tool) != ALWAYS_ALLOW for tool in TOOLS.values())

    def choices(self) -> dict[str, str]:
        """The choice for every family and tool: what a form shows, and what a save stores."""
        choices = {}
        for family, tools in by_family().items():
            choices[family.id] = self.of_family(family)
            for tool in tools:
                setting = self.of_tool(tool)
                implied = SAME_AS_FAMILY if setting == choices[family.id] else setting
                choices[tool.id] = self.stored.get(tool.id, implied)
        return choices

    def changed(self, changes: Mapping[str, str]) -> Self:
        """These settings after new choices for some families and tools.

        A family's new setting also takes in its tools that were set apart with a wider one, so that one choice
        blocks all of it. A tool that was stricter stays so, and a tool that is itself among the changes gets
        what was chosen for it.
        """
        before = self.choices()
        taken_in = {
            tool.id: SAME_AS_FAMILY
            for tool in TOOLS.values()
            if tool.family.id in changes and level_of(self.of_tool(tool)) < level_of(changes[tool.family.id])
        }
        after = {**before, **taken_in, **changes}
        return self if after == before else replace(self, stored=after)
