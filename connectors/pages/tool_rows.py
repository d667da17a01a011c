"""The Tools list of a connection, an agent or an organization: each family, with its tools beneath."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.contrib import messages
from django.http import HttpRequest

from connectors import gates
from connectors.errors import SettingAboveLimit
from connectors.layers import Layers
from connectors.policy.permission import ALWAYS_ALLOW, SETTING_TITLES, decide, level_of
from connectors.tools.base import Tool
from connectors.tools.families import SAME_AS_FAMILY
from connectors.tools.registry import TOOLS, by_family
from connectors.tools.settings import ToolSettings, strictest
from ravi_console.core.pages import posted_choice

_BY_LEVEL = {level_of(setting): setting for setting in SETTING_TITLES}


@dataclass(frozen=True)
class Ceiling:
    """The most that the other layers allow, and why."""

    setting: str = ALWAYS_ALLOW
    reason: str = ""


@dataclass(frozen=True)
class Row:
    """The menu of one family or tool. It shows this layer's own choice, whatever the other layers say."""

    field: str
    title: str
    choice: str
    # The setting that the choice comes to in this layer.
    setting: str
    titles: Mapping[str, str]
    ceiling: Ceiling
    # Whether the ceiling keeps the person from choosing a wider setting.
    capped: bool
    granted: bool = True

    @property
    def is_apart(self) -> bool:
        return SAME_AS_FAMILY in self.titles and self.choice != SAME_AS_FAMILY

    @property
    def in_effect(self) -> str:
        return SETTING_TITLES[_BY_LEVEL[level_of(strictest([self.setting, self.ceiling.setting]))]]

    def offers(self, choice: str) -> bool:
        """A stricter setting can always be chosen, since it counts once the ceiling is lifted."""
        if not self.capped or choice == SAME_AS_FAMILY:
            return True
        return level_of(choice) >= level_of(self.ceiling.setting) or level_of(choice) > level_of(self.setting)

    @property
    def options(self) -> list[tuple[str, str, bool]]:
        """Value, title, and whether it can be chosen."""
        return [(value, title, self.offers(value)) for value, title in self.titles.items()]


@dataclass(frozen=True)
class Group:
    family: Row
    writes: bool
    tools: list[Row]

    @property
    def apart(self) -> list[Row]:
        return [row for row in self.tools if row.is_apart]


def _ceiling(layers: Layers, tool: Tool, *, for_agent: bool) -> Ceiling:
    facts = layers.facts(tool)
    others = decide(
        replace(facts, agent=ALWAYS_ALLOW) if for_agent else replace(facts, connection=ALWAYS_ALLOW)
    )
    return Ceiling(_BY_LEVEL[others.level], others.reasons[0].sentence if others.reasons else "")


def groups(
    settings: ToolSettings,
    titles: Mapping[str, str],
    layers: Layers | None = None,
    *,
    for_agent: bool = False,
) -> list[Group]:
    """Without `layers`, these are an organization's limits, which have nothing above them."""
    choices, result = settings.choices(), []
    for family, tools in by_family().items():
        rows = [
            Row(
                tool.id,
                tool.title,
                choices[tool.id],
                settings.of_tool(tool),
                {SAME_AS_FAMILY: f"Same as {family.title}", **titles},
                _ceiling(layers, tool, for_agent=for_agent) if layers else Ceiling(),
                capped=not for_agent,
                granted=not layers or gates.is_granted(tool, layers.connection),
            )
            for tool in tools
        ]
        widest = min((row.ceiling for row in rows), key=lambda ceiling: level_of(ceiling.setting))
        setting = choices[family.id]
        head = Row(family.id, family.title, setting, setting, titles, widest, capped=not for_agent)
        result.append(Group(head, family.writes, rows))
    return result


def rows_of(listed: list[Group]) -> list[Row]:
    return [row for group in listed for row in (group.family, *group.tools)]


def posted_changes(request: HttpRequest, listed: list[Group]) -> dict[str, str]:
    """A family or tool that the form leaves out, or sends back as it is, does not change."""
    changes = {}
    for row in rows_of(listed):
        if row.field in request.POST:
            chosen = posted_choice(request, row.field, row.titles)
            if not row.offers(chosen):
                raise SettingAboveLimit(f"{row.title}: {row.ceiling.reason}", ceiling=row.ceiling.setting)
            if chosen != row.choice:
                changes[row.field] = chosen
    return changes


def report_tools_taken_in(request: HttpRequest, before: ToolSettings, changes: Mapping[str, str]) -> None:
    """Say which tools stopped being set apart without their own menu being touched."""
    old, new = before.choices(), before.changed(changes).choices()
    for tool in TOOLS.values():
        if tool.id not in changes and old[tool.id] != new[tool.id]:
            messages.info(
                request,
                f"“{tool.title}” was set apart with a wider setting. It now follows {tool.family.title}.",
            )
