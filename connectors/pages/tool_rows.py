"""The Tools list of a connection, an agent or an organization: each family, with its tools beneath."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.contrib import messages
from django.http import HttpRequest

from connectors.access.layers import Layers, has_google_permission
from connectors.errors import SettingAboveLimit
from connectors.policy.permission import ALWAYS_ALLOW, SETTING_TITLES, Reason, decide, level_of
from connectors.tools.base import Tool
from connectors.tools.families import SAME_AS_FAMILY
from connectors.tools.registry import TOOLS, by_family
from connectors.tools.settings import ToolSettings, strictest
from ravi_console.core.pages import posted_choice
from ravi_console.core.settings_forms import SettingsForm, was_left_alone

_BY_LEVEL = {level_of(setting): setting for setting in SETTING_TITLES}
# The usual sentences for these reasons say "this tool", which would not fit a family.
_SENTENCES = {
    Reason.ORGANIZATION_BLOCKS: "The organization blocks this.",
    Reason.ORGANIZATION_ASKS: "The organization requires approval for this.",
    Reason.CONNECTION_BLOCKS: "The account's own setting is Blocked.",
    Reason.CONNECTION_ASKS: "The account's own setting is Needs approval.",
}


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
        """Whether this tool has a setting of its own, instead of following its family."""
        return SAME_AS_FAMILY in self.titles and self.choice != SAME_AS_FAMILY

    @property
    def in_effect(self) -> str:
        """The title of the setting that applies once the other layers are counted."""
        return SETTING_TITLES[_BY_LEVEL[level_of(strictest([self.setting, self.ceiling.setting]))]]

    def offers(self, choice: str) -> bool:
        """Whether this choice can be selected. A stricter one always can, since it counts once the ceiling is lifted."""
        if not self.capped or choice == SAME_AS_FAMILY:
            return True
        return level_of(choice) >= level_of(self.ceiling.setting) or level_of(choice) > level_of(self.setting)

    @property
    def options(self) -> list[tuple[str, str, bool]]:
        """The menu's options: each one's value, its title, and whether it can be selected."""
        return [(value, title, self.offers(value)) for value, title in self.titles.items()]


@dataclass(frozen=True)
class Group:
    """A family's menu, with the menus of its tools."""

    family: Row
    writes: bool
    tools: list[Row]

    @property
    def apart(self) -> list[Row]:
        return [row for row in self.tools if row.is_apart]


def _ceiling(layers: Layers, tool: Tool, *, for_agent: bool) -> Ceiling:
    """The most that the layers other than the one being edited allow for this tool."""
    facts = layers.facts(tool)
    others = decide(
        replace(facts, agent=ALWAYS_ALLOW) if for_agent else replace(facts, connection=ALWAYS_ALLOW)
    )
    if not others.reasons:
        return Ceiling()
    reason = others.reasons[0]
    return Ceiling(_BY_LEVEL[others.level], _SENTENCES.get(reason, reason.sentence))


def groups(
    settings: ToolSettings,
    titles: Mapping[str, str],
    layers: Layers | None = None,
    *,
    for_agent: bool = False,
) -> list[Group]:
    """Build the menus for one layer's settings. Pass no `layers` for an organization's limits: nothing is above them."""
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
                granted=not layers or has_google_permission(tool, layers.connection),
            )
            for tool in tools
        ]
        widest = min((row.ceiling for row in rows), key=lambda ceiling: level_of(ceiling.setting))
        setting = choices[family.id]
        head = Row(family.id, family.title, setting, setting, titles, widest, capped=not for_agent)
        result.append(Group(head, family.writes, rows))
    return result


def showing(listed: list[Group], values: Mapping[str, str]) -> list[Group]:
    """Fill the menus from the form's values, which are the person's own choices when it comes back unsaved."""

    def filled(row: Row) -> Row:
        return replace(row, choice=values[row.field])

    return [Group(filled(group.family), group.writes, list(map(filled, group.tools))) for group in listed]


def rows_of(listed: list[Group]) -> list[Row]:
    return [row for group in listed for row in (group.family, *group.tools)]


def field_titles(listed: list[Group]) -> dict[str, str]:
    return {row.field: row.title for row in rows_of(listed)}


def option_title(listed: list[Group], field: str, choice: str) -> str:
    titles = next(row.titles for row in rows_of(listed) if row.field == field)
    return titles.get(str(choice), str(choice))


def family_and_tool_pairs() -> list[tuple[str, str]]:
    """Saved together, or an old tab could set a tool apart from a family that was blocked since."""
    return [(tool.family.id, tool.id) for tool in TOOLS.values()]


def posted_choices(request: HttpRequest, listed: list[Group]) -> dict[str, str]:
    """A family or tool that the form leaves out does not change."""
    choices = {}
    for row in rows_of(listed):
        if row.field in request.POST:
            chosen = choices[row.field] = posted_choice(request, row.field, row.titles)
            if not row.offers(chosen) and not was_left_alone(request, row.field, chosen):
                raise SettingAboveLimit(f"{row.title}: {row.ceiling.reason}", ceiling=row.ceiling.setting)
    return choices


def report_tools_taken_in(request: HttpRequest, form: SettingsForm) -> None:
    """Say which tools stopped being set apart without their own menu being touched."""
    after = ToolSettings(form.stored).changed(form.changes).stored
    for tool in TOOLS.values():
        if form.values[tool.id] != after[tool.id]:
            messages.info(
                request,
                f"“{tool.title}” was set apart with a wider setting. It now follows {tool.family.title}.",
            )
