"""The published widgets and the template grammar, for someone who is about to write or use one."""

from typing import Any

from django.db.models import F, QuerySet

from library.diagnostics import Findings
from library.models import Item, Version
from library.widgets import check
from library.widgets.filters import FILTERS
from library.widgets.template import ELEMENTS
from ravi_console.core.text import label

MOST = 100


def _entries(items: list[str]) -> list[dict[str, Any]]:
    versions = Version.objects.filter(item__in=items, number=F("item__number")).select_related("item")
    return [
        {
            "ref": version.item.ref,
            "name": version.name,
            "description": version.description,
            "fields": widget.manifest.model_dump(exclude_none=True)["fields"],
            "variants": list(widget.template.variants),
            "script": check.SCRIPT in version.files,
        }
        for version in versions.order_by("item__slug")
        if (widget := check.compiled(version.files, Findings()))
    ]


def _section(entry: dict[str, Any]) -> str:
    fields = (
        f"`{key}` ({field['type']}{', required' * field['required']})"
        for key, field in entry["fields"].items()
    )
    return (
        f"## {entry['ref']}\n\n> {label(entry['name'])}: {label(entry['description'], 1024)}\n\n"
        f"- Fields: {', '.join(fields) or 'none'}\n- Variants: {', '.join(entry['variants'])}"
        + ("\n- It has a script, which the Console never runs." if entry["script"] else "")
    )


def _grammar() -> str:
    elements = (f"- `{tag}` {', '.join(rule.attributes)}".rstrip() for tag, rule in ELEMENTS.items())
    filters = ", ".join(f"`{each.example}`" for each in FILTERS.values())
    return (
        "## Writing a template\n\nA template has text, `{field}`, `{field | filter}` and these elements, "
        "with their attributes:\n\n" + "\n".join(elements) + f"\n\nFilters: {filters}."
    )


def of(widgets: QuerySet[Item]) -> dict[str, Any]:
    """Return the catalog of these widgets, as Markdown text and as a list."""
    items = list(widgets.order_by("slug").values_list("pk", flat=True)[: MOST + 1])
    entries = _entries(items[:MOST])
    sections = [_section(entry) for entry in entries] or [
        "None is published yet. `ravi widgets init DIR` starts one."
    ]
    if len(items) > MOST:
        sections.append(f"These are the first {MOST}. `ravi widgets search` finds the others.")
    return {"text": "\n\n".join(["# Widgets", *sections, _grammar()]) + "\n", "widgets": entries}
