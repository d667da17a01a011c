"""Store tool settings by family. Every tool keeps exactly the setting that it had.

The tools and defaults are written out, because this must give the same result in every later release.
"""

from typing import Any

from django.db import migrations

ALLOW, ASK, BLOCK = "always_allow", "needs_approval", "blocked"
SAME_AS_FAMILY = "same_as_family"
# Each tool's default on a person's own account, and on a shared one.
FAMILIES = {
    "family:read_mail": {
        "gmail.label.list": (ALLOW, BLOCK),
        "gmail.message.list": (ALLOW, BLOCK),
        "gmail.message.read": (ALLOW, BLOCK),
        "gmail.thread.read": (ALLOW, BLOCK),
    },
    "family:read_calendar": {"gcal.event.list": (ALLOW, BLOCK), "gcal.freebusy.query": (ALLOW, ALLOW)},
    "family:send": {"gmail.message.send": (ASK, ASK), "gmail.message.reply": (ASK, ASK)},
    "family:drafts": {"gmail.draft.create": (ASK, ASK), "gmail.draft.reply": (ASK, ASK)},
}
DEFAULTS = {tool: defaults for tools in FAMILIES.values() for tool, defaults in tools.items()}
OWN_ACCOUNT = {tool: own for tool, (own, _) in DEFAULTS.items()}
SHARED_ACCOUNT = {tool: shared for tool, (_, shared) in DEFAULTS.items()}
NO_LIMIT = dict.fromkeys(DEFAULTS, ALLOW)


def by_family(old: dict[str, str]) -> dict[str, str]:
    """A family gets the widest setting among its tools, and the stricter tools are set apart.

    So a page never shows a family as stricter than it is, and widening the family later undoes no single block.
    """
    new = {}
    for family, tools in FAMILIES.items():
        settings = {old[tool] for tool in tools}
        new[family] = next((setting for setting in (ALLOW, ASK) if setting in settings), BLOCK)
        new |= {tool: SAME_AS_FAMILY if old[tool] == new[family] else old[tool] for tool in tools}
    return new


def store_by_family(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("connectors", model).objects.using(schema_editor.connection.alias)

    for layer, field, defaults in (
        (rows("Connection").filter(is_shared=False), "tools", OWN_ACCOUNT),
        (rows("Connection").filter(is_shared=True), "tools", SHARED_ACCOUNT),
        (rows("AgentRules"), "tools", NO_LIMIT),
        (rows("Limits"), "ceilings", NO_LIMIT),
    ):
        for pk, stored in list(layer.values_list("pk", field)):
            if stored:
                layer.filter(pk=pk).update(**{field: by_family(defaults | stored)})


class Migration(migrations.Migration):
    dependencies = [("connectors", "0002_sign_in_mail")]

    operations = [migrations.RunPython(store_by_family)]
