"""Tables and labelled fields that fit the terminal."""

import os
import shutil
import sys
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from ravi_cli.terminal.output import one_line, show

_GAP = "  "
_NARROWEST = 8


def show_fields(fields: Mapping[str, object]) -> None:
    """Print aligned `Label: value` lines. Empty values are left out, and no value is shortened."""
    present = {f"{label}:": text for label, value in fields.items() if (text := one_line(value))}
    width = max(map(len, present), default=0)
    for label, text in present.items():
        show(f"{label:<{width}} {text}")


def show_table(
    headings: Sequence[str], rows: Sequence[Sequence[object]], *, shrink: Collection[str] = ()
) -> None:
    """Print a table.

    Only the columns named in `shrink` are cut to fit the terminal, so an id can always be copied.
    """
    lines = [list(headings), *([one_line(cell) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    flexible = [index for index, heading in enumerate(headings) if heading in shrink]
    if flexible and (available := _terminal_width()):
        for _ in range(sum(widths) + len(_GAP) * (len(widths) - 1) - available):
            widest = max(flexible, key=widths.__getitem__)
            if widths[widest] <= _NARROWEST:
                break
            widths[widest] -= 1
    show("\n".join(_GAP.join(map(_fit, line, widths)).rstrip() for line in lines))


def _terminal_width() -> int | None:
    """Return the terminal's width, or None in a pipe, where a program reads and needs every character."""
    if "COLUMNS" in os.environ or (sys.stdout and sys.stdout.isatty()):
        return shutil.get_terminal_size().columns
    return None


def _width(text: str) -> int:
    """Return how many terminal columns `text` takes."""
    return len(text) if text.isascii() else sum(map(_char_width, text))


def _char_width(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


def _fit(text: str, width: int) -> str:
    """Pad `text` to exactly `width` columns, or cut it with an ellipsis."""
    if _width(text) > width:
        text = text[:width]
        while _width(text) >= width:
            text = text[:-1]
        text += "…"
    return text + " " * (width - _width(text))
