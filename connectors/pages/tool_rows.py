"""The Tools list: each tool's setting, and the limit that the layers above put on it."""

from dataclasses import dataclass, replace

from connectors import gates
from connectors.layers import Layers
from connectors.policy.permission import ALWAYS_ALLOW, SETTING_TITLES, decide, level_of
from connectors.tools.base import Tool
from connectors.tools.registry import TOOLS

_BY_LEVEL = {level_of(setting): setting for setting in SETTING_TITLES}


@dataclass(frozen=True)
class Row:
    tool: Tool
    own: str
    ceiling: str
    # Why settings above the ceiling cannot be chosen.
    limit: str
    granted: bool

    @property
    def shown(self) -> str:
        return max(self.own, self.ceiling, key=level_of)

    @property
    def options(self) -> list[tuple[str, str, bool]]:
        """Value, title, and whether it can be chosen."""
        return [
            (value, title, level_of(value) >= level_of(self.ceiling))
            for value, title in SETTING_TITLES.items()
        ]


def rows(layers: Layers, *, for_agent: bool) -> list[Row]:
    def row(tool: Tool) -> Row:
        facts = layers.facts(tool)
        above = decide(
            replace(facts, agent=ALWAYS_ALLOW) if for_agent else replace(facts, connection=ALWAYS_ALLOW)
        )
        return Row(
            tool,
            own=facts.agent if for_agent else facts.connection,
            ceiling=_BY_LEVEL[above.level],
            limit=above.reasons[0].sentence if above.reasons else "",
            granted=gates.is_granted(tool, layers.connection),
        )

    return [row(tool) for tool in TOOLS.values()]
