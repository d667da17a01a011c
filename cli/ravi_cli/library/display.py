"""Prints Library text.

That text instructs agents, so nothing in it may stay hidden from the person who reviews it.
"""

import difflib
import re
from collections.abc import Iterable, Mapping

from ravi_cli import times
from ravi_cli.errors import Json
from ravi_cli.terminal.layout import show_fields
from ravi_cli.terminal.output import one_line, show

# Python calls these printable, but they draw nothing: fillers, a joiner, the blank Braille cell and selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def visible(text: str) -> str:
    """Return `text` with each invisible character spelled out, as in <U+200B>."""

    def shown(found: re.Match[str]) -> str:
        char = found[0]
        return char if char.isprintable() and not _BLANK.match(char) else f"<U+{ord(char):04X}>"

    return re.sub("[^\t\n -~]", shown, text.replace("\r\n", "\n"))


def show_labelled(fields: Mapping[str, object]) -> None:
    """Print `Label: value` lines, with invisible characters spelled out."""
    show_fields({label: visible(str(value)) for label, value in fields.items() if value is not None})


def show_file(path: str, text: str) -> None:
    """Print a file's name and text. The text gets a margin, so that it cannot pass for the command's own output."""
    show(f"\n{visible(one_line(path))}:")
    show_quoted(text)


def show_quoted(text: str) -> None:
    """Print text behind a `|` margin, with invisible characters spelled out."""
    show("\n".join(f"  | {line}".rstrip() for line in visible(text).removesuffix("\n").split("\n")))


def changes(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the paths that were added, changed and removed between two packages."""
    return {
        "added": sorted(new.keys() - old.keys()),
        "changed": sorted(path for path in new.keys() & old.keys() if new[path] != old[path]),
        "removed": sorted(old.keys() - new.keys()),
    }


def diff(old: Mapping[str, str], new: Mapping[str, str], old_name: str, new_name: str) -> str:
    """Return a unified diff between two packages, with invisible characters spelled out."""
    lines: list[str] = []
    for path in sorted({*old, *new}):
        before, after = (visible(files.get(path, "")).splitlines() for files in (old, new))
        name = visible(one_line(path))
        lines += difflib.unified_diff(
            before, after, f"{name} ({old_name})", f"{name} ({new_name})", lineterm=""
        )
    return "\n".join(lines)


def diagnostic_lines(diagnostics: Iterable[Json]) -> list[str]:
    """Format the errors and warnings from the Console's check of a theme or a widget, one per line."""

    def line(each: Json) -> str:
        where = ":".join(str(each[key]) for key in ("file", "line", "column") if each.get(key))
        text = f"{each['severity']} {each['code']}: {each['message']}"
        return one_line(visible(f"{where}: {text}" if where else text))

    return [line(each) for each in diagnostics]


def who_published(item: Json) -> str:
    """Return who published an item's latest version and when, as one line."""
    name = (item.get("publishedBy") or {}).get("name") or "a former member"
    return one_line(visible(f"{name}, {times.local(item['publishedAt'])}"))


def audience(external: bool) -> str:
    """Describe in whose turns a skill loads. `external` is its `externalAllowed` flag."""
    return "anyone's turns" if external else "only the operator's own turns"
