"""Turns a received HTML body into the text that a person would see."""

import math
import re

from turbohtml import Element

from connectors.mail.html.appearance import Look
from connectors.mail.html.boxes import BLOCKS
from connectors.mail.html.document import Budget
from connectors.mail.html.walk import link_target, walk_visible
from connectors.mail.limits import TooComplex
from connectors.mail.text import clean_text

_PARAGRAPHS = frozenset({"p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "hr", "dl"})
_SCHEMES = ("http://", "https://", "mailto:", "tel:")
_BLOCK_DISPLAYS = frozenset({"block", "flex", "grid", "list-item", "table", "table-row", "flow-root"})
_CELL_DISPLAYS = frozenset({"inline-block", "inline-flex", "inline-table", "table-cell"})
_BLANK_LINES = re.compile(r"\n{3,}")
_MAX_QUOTE_MARKS = 10

# What separates two pieces of text. The widest gap that is asked for wins.
_NONE, _SPACE, _CELL, _LINE, _PARAGRAPH = range(5)
_GAPS = ("", " ", " | ", "\n", "\n\n")
_TAG_GAPS = (
    dict.fromkeys(BLOCKS, _LINE)
    | dict.fromkeys(_PARAGRAPHS, _PARAGRAPH)
    | {"td": _CELL, "th": _CELL, "button": _SPACE, "img": _SPACE, "input": _SPACE}
)


def html_to_text(html: str, budget: Budget | None = None, *, enough: float = math.inf) -> str:
    """Return the text that a person would see in this HTML. It may stop once that is longer than `enough`.

    At a limit the text ends with a notice. It never falls back to text whose visibility was not checked.
    """
    writer = _Writer(enough)
    try:
        walk_visible(html, writer, budget or Budget())
    except _Enough:
        pass
    except TooComplex as limit:
        text = writer.result()
        return f"{text}\n\n{not_read(str(limit))}".lstrip()
    return writer.result()


def not_read(reason: str) -> str:
    """Return the notice that stands in for a part of a message that was skipped."""
    return f"[Part of this message was not read, because {reason}. Open it in Gmail to see all of it.]"


class _Enough(Exception):
    """The text is long enough, so the walk can stop."""

    pass


class _Writer:
    """A `Sink` that lays visible text out as plain text, with list bullets, quote marks and links' addresses."""

    def __init__(self, enough: float) -> None:
        self._wanted = enough
        self._pieces: list[str] = []
        self._gap = _NONE
        self._bullet = ""
        self._quotes = 0
        self._lists: list[int | None] = []  # The next number, or None for bullets.
        self._links: list[tuple[int, int]] = []  # How many pieces and images came before each open link.
        self._images = 0

    def result(self) -> str:
        return _BLANK_LINES.sub("\n\n", "".join(self._pieces)).strip("\n").rstrip()

    def open(self, element: Element, look: Look) -> None:
        tag = element.tag
        self._separate(tag, look)
        if tag == "a":
            self._links.append((len(self._pieces), self._images))
        elif tag == "br":
            self._gap = _PARAGRAPH if self._gap >= _LINE else _LINE
        elif tag == "img":
            # Alternative text is left out: nobody sees it once the image has loaded.
            sizes = (element.attr("width"), element.attr("height"))
            self._images += look.inherited.visible and "0" not in sizes and "1" not in sizes
        elif tag == "li":
            number = self._lists[-1] if self._lists else None
            self._bullet = "  " * min(len(self._lists) - 1, 8) + ("- " if number is None else f"{number}. ")
            if number is not None:
                self._lists[-1] = number + 1
        elif tag in ("ul", "ol"):
            start = element.attr("start") or ""
            first = int(start) if start.isdecimal() and len(start) < 10 else 1
            self._lists.append(first if tag == "ol" else None)
        elif tag == "blockquote":
            self._quotes += 1

    def close(self, element: Element, look: Look) -> None:
        tag = element.tag
        if tag == "a":
            self._end_link(element)
        elif tag == "li":
            self._bullet = ""
        elif tag in ("ul", "ol"):
            self._lists.pop()
        elif tag == "blockquote":
            self._quotes -= 1
        self._separate(tag, look)

    def text(self, data: str, look: Look) -> None:
        preformatted = look.inherited.preformatted
        if not preformatted and data.isspace():
            self._gap = self._gap or _SPACE
            return
        if not (data := clean_text(data)):
            return
        if preformatted:
            self._write(data.replace("\n", "\n" + self._margin()))
            return
        if data[0].isspace() and not self._gap:
            self._gap = _SPACE
        if words := data.split():
            self._write(" ".join(words))
            self._gap = _SPACE if data[-1].isspace() else _NONE

    def _separate(self, tag: str, look: Look) -> None:
        """Widen the gap before the next text to what this element needs: a space, a cell's bar or a new line."""
        gap = _TAG_GAPS.get(tag, _NONE)
        if look.display and gap < _LINE:
            if look.display in _BLOCK_DISPLAYS and tag != "br":
                gap = _LINE
            elif look.display in _CELL_DISPLAYS and not gap:
                gap = _SPACE
        if gap > self._gap:
            self._gap = gap

    def _end_link(self, element: Element) -> None:
        """Write a link's address after its text, unless the text is the address."""
        start, images = self._links.pop()
        # A link with nothing to click on is hidden, and so is its address.
        if (start == len(self._pieces) and images == self._images) or not (
            url := link_target(element, _SCHEMES)
        ):
            return
        label = "".join(self._pieces[start : start + 8]).strip(" \n>|").rstrip("/")
        if label not in (url.rstrip("/"), url.partition(":")[2].strip("/")):
            gap, self._gap = self._gap, _SPACE if label else max(self._gap, _SPACE)
            self._write(f"<{url}>")
            self._gap = gap

    def _write(self, text: str) -> None:
        """Append text after the gap that is due, and raise `_Enough` once there is enough."""
        if self._gap >= _LINE or not self._pieces:
            text = _GAPS[max(self._gap, _LINE)] + self._margin() + self._bullet + text
            self._bullet = ""
        elif self._gap:
            text = _GAPS[self._gap] + text
        self._pieces.append(text)
        self._gap = _NONE
        # Counts only what `result` is sure to keep.
        self._wanted -= len(text.strip()) - text.count("\n")
        if self._wanted < 0:
            raise _Enough

    def _margin(self) -> str:
        """Return the quote marks with which a line starts at this depth of quoting."""
        return "> " * min(self._quotes, _MAX_QUOTE_MARKS)
