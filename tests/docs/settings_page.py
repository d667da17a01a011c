"""The marked tables of docs/settings.md, from the declarations that the product reads."""

import re

from cli.machine import preferences
from tests.docs.reference import ROOT

PAGE = ROOT / "docs" / "settings.md"
_MARKED = re.compile(r"(?s)(<!-- Written by `make docs`: (\w+) -->\n).*?(<!-- End -->)")


def render() -> str:
    tables = {
        "daemon": _table("Key", [(key, row.default, row.about) for key, row in preferences.SETTINGS.items()]),
    }
    page = PAGE.read_text(encoding="utf-8")
    return _MARKED.sub(lambda marked: f"{marked[1]}\n{tables[marked[2]]}\n\n{marked[3]}", page)


def _table(heading: str, rows: list[tuple[str, str, str]]) -> str:
    lines = (
        f"| `{name}` | {f'`{default}`' if default else 'None'} | {about} |" for name, default, about in rows
    )
    return "\n".join([f"| {heading} | Default | Sets |", "|---|---|---|", *lines])
