"""The marked tables of docs/settings.md, from the declarations that the product reads."""

import re

from ravi_cli.runtime.machine import preferences
from ravi_console import environment
from ravi_console.environment import Variable
from tests.docs.pages import ROOT

PAGE = ROOT / "docs" / "settings.md"
_MARKED = re.compile(r"(?s)(<!-- Written by `make docs`: (\w+) -->\n).*?(<!-- End -->)")


def render() -> str:
    tables = {
        "server": _table("Variable", environment.SERVER),
        "fleet": _table("Variable", environment.FLEET),
        "daemon": _table(
            "Key", {key: Variable(row.about, row.default) for key, row in preferences.SETTINGS.items()}
        ),
    }
    page = PAGE.read_text(encoding="utf-8")
    return _MARKED.sub(lambda marked: f"{marked[1]}\n{tables[marked[2]]}\n\n{marked[3]}", page)


def _table(heading: str, rows: dict[str, Variable]) -> str:
    lines = (f"| `{name}` | {_default(row)} | {row.about} |" for name, row in rows.items())
    return "\n".join([f"| {heading} | Default | Sets |", "|---|---|---|", *lines])


def _default(row: Variable) -> str:
    return row.otherwise or (f"`{row.default}`" if row.default else "None")
