"""Prepares an item's files, and the changes between two versions of them, for a page.

The HTML rows are built here, because a template would take seconds over a long file.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

from django.utils.safestring import SafeString

from library.kinds import INSTRUCTING, KINDS
from library.models import Proposal, Version
from library.packages import Files
from library.pages import diff, markdown
from ravi_console.core.filters import reveal, reveal_in_html

CONTEXT = 3
# Limits for one page. With more lines, a row holds a whole run of them. Further Markdown is shown as source.
MOST_ROWS, MOST_MARKDOWN = 20_000, 64 * 1024
_FIRST = {name for kind in KINDS.values() for name in kind.required}
# Unicode's tag characters: copies of ASCII that are invisible to people, but that models read.
_TAG_CHARACTERS = re.compile("[\U000e0020-\U000e007e]")
_MARK = '<mark class="unseen"'


@dataclass
class ShownFile:
    """One file on a page.

    `unseen` counts its invisible characters, and `spelled` is what its tag characters say.
    """

    path: str
    # Added, Removed, Changed or Unchanged.
    state: str
    source: SafeString
    notes: list[str]
    unseen: int
    spelled: str
    rendered: SafeString | None = None


def _is_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def _plain(text: str) -> str:
    """Turn CRLF line ends into LF. Where line ends are mixed, each CR stays, so that the page marks it."""
    return text.replace("\r\n", "\n") if _is_crlf(text) else text


def lines_of(text: str) -> list[str]:
    return _plain(text).removesuffix("\n").split("\n") if text else []


def _notes(old: str | None, new: str | None) -> list[str]:
    """Return notes on what the rows cannot show: an empty file, or changed line ends."""
    if not new:
        return [] if new is None else ["This file is empty."]
    notes = []
    if _is_crlf(new) != _is_crlf(old or new):
        notes.append(f"Its line ends {'are now' if _is_crlf(new) else 'are no longer all'} CRLF.")
    if old and old.endswith("\n") != new.endswith("\n"):
        notes.append("It now ends with a line end." if new.endswith("\n") else "Its last line end is gone.")
    return notes


@dataclass
class _Rows:
    """Renders one file's lines as HTML rows. With `compact`, one row holds a whole run of lines."""

    path: str
    compact: bool
    # The query string for each line number's comment link. Empty if lines cannot be commented on.
    comment_query: str

    def of(self, lines: list[str], indexes: range, tag: str = "span") -> Iterator[str]:
        step = (len(indexes) or 1) if self.compact else 1
        for at in indexes[::step]:
            number = str(at + 1)
            if self.comment_query and tag != "del" and not self.compact:
                link = escape(f"?{self.comment_query}&path={self.path}&line={number}#comment")
                number = f'<a href="{link}" tabindex="-1" title="Comment on this line">{number}</a>'
            text = escape("\n".join(lines[at : at + step]))
            yield f"<div><i>{number}</i><{tag}>{text}\n</{tag}></div>"

    def changes(self, old: list[str], new: list[str]) -> Iterator[str]:
        """Yield the rows of a diff, folding long unchanged runs unless they hold invisible characters."""
        for run in diff.runs(old, new):
            if not run.same:
                yield from self.of(old, run.old, "del")
                yield from self.of(new, run.new, "ins")
                continue
            if len(run.new) <= 4 * CONTEXT:
                yield from self.of(new, run.new)
                continue
            folded = run.new[CONTEXT:-CONTEXT]
            yield from self.of(new, run.new[:CONTEXT])
            marked = _MARK in reveal("\n".join(new[folded.start : folded.stop]))
            yield f"<details{' open' if marked else ''}><summary>{len(folded):,} unchanged lines</summary>"
            yield from self.of(new, folded)
            yield "</details>"
            yield from self.of(new, run.new[-CONTEXT:])


def _shown(rows: _Rows, old: str | None, new: str | None) -> ShownFile:
    lines = lines_of(new or "")
    if old == new:
        state, html = "Unchanged", rows.of(lines, range(len(lines)))
    else:
        state = "Added" if old is None else "Removed" if new is None else "Changed"
        html = rows.changes(lines_of(old or ""), lines)
    # Windows editors begin a file with a BOM. It is marked, but is no cause for a warning.
    unseen = reveal(_plain(new or "").removeprefix("\ufeff")).count(_MARK)
    spelled = "".join(chr(ord(each) - 0xE0000) for each in _TAG_CHARACTERS.findall(new or ""))
    return ShownFile(rows.path, state, reveal_in_html("".join(html)), _notes(old, new), unseen, spelled)


def compared(old: Files, new: Files, *, comment_query: str = "") -> list[ShownFile]:
    """Return every file of either side, whole, with its changes.

    To only show files, compare them with themselves.
    """
    changed = [text for path, text in old.items() if new.get(path) != text]
    compact = sum(text.count("\n") for text in (*new.values(), *changed)) > MOST_ROWS
    shown, allowance = [], MOST_MARKDOWN
    for path in sorted({*old, *new}, key=lambda path: (path not in _FIRST, path)):
        text = new.get(path)
        shown.append(file := _shown(_Rows(path, compact, comment_query), old.get(path), text))
        if text and path.lower().endswith(".md") and len(text) <= allowance:
            file.rendered, allowance = markdown.rendered(text), allowance - len(text)
    return shown


def _facts(row: Version | Proposal) -> dict[str, str]:
    facts = {"Name": row.name, "Description": row.description}
    loads = "Also in other people's turns" if row.external_allowed else "Only in the operator's own turns"
    return facts | {"Loads": loads} if row.item.kind in INSTRUCTING else facts


def comparison_context(
    old: Version | None, new: Version | Proposal, *, comment_query: str = ""
) -> dict[str, Any]:
    """Return the context with which `library/changes.html` shows how `new` differs from `old`."""
    before = _facts(old) if old else {}
    shown = compared(old.files if old else {}, new.files, comment_query=comment_query)
    return {
        "facts": [
            {"label": label, "now": now, "was": before.get(label), "changed": before.get(label, now) != now}
            for label, now in _facts(new).items()
        ],
        "opens_up": new.external_allowed and not (old and old.external_allowed),
        "files": shown,
        "unseen": sum(file.unseen for file in shown),
    }
