"""Where the Console knowingly disagrees with Chromium. Each reason has a test of whether it covers a word."""

from collections.abc import Callable
from typing import Any

from tests.mail.chromium.pixels import Word

Reasons = dict[str, Callable[[Word], bool]]


def _far(value: str) -> bool:
    return any(abs(float(part[:-2])) > 500 for part in value.split() if part.endswith("px"))


def _cuts(style: dict[str, Any]) -> bool:
    return bool(style["overflowX"] != "visible" or style["contain"] != "none")


def _is_moved_or_shrunk(style: dict[str, Any]) -> bool:
    effects = (style[name] for name in ("transform", "scale", "translate"))
    return any(effect != "none" for effect in effects) or _far(style["marginTop"])


def _ignored_on_its_box(style: dict[str, Any]) -> bool:
    display = style["display"]
    if display == "contents":
        return True
    if display == "inline" or display.startswith("table"):
        return (
            _cuts(style)
            or _is_moved_or_shrunk(style)
            or style["contentVisibility"] == "hidden"
            or _far(style["marginLeft"])
        )
    if display == "inline-block" and _far(style["marginTop"]):
        return True
    return bool(style["clip"] != "auto" and style["position"] not in ("absolute", "fixed"))


def _has_no_height(style: dict[str, Any]) -> bool:
    return "0px" in (style["height"], style["maxHeight"], style["lineHeight"], style["width"])


KEPT_THOUGH_HIDDEN: Reasons = {
    "Only layout tells that text is covered, has left the box that paints behind it, or is pulled away by a "
    "neighbour's margin. The Console lays nothing out, and docs/security.md says so.": lambda word: (
        word.displaced
    ),
}

DROPPED_THOUGH_SHOWN: Reasons = {
    "Outlook hides what has mso-hide.": lambda word: word.under_outlook_rule,
    "A rule that holds only on some screens or in some programs may hide text, and never reveals it.": (
        lambda word: word.under_uncertain_rule
    ),
    "text-indent moves only a block's first line, and only layout tells which words are on it.": lambda word: (
        any(style["textIndent"] == "100%" or _far(style["textIndent"]) for style in word.ancestors)
    ),
    "Only layout tells that text has left the box whose background would hide it.": lambda word: (
        word.displaced
    ),
    "A table column is taken to hide its text even where a flex container makes a block of it.": lambda word: (
        "table-column" in word.document.html and any(style["display"] == "flex" for style in word.ancestors)
    ),
    "A style that is malformed, or that the Console does not compute, may hide text and never reveals it.": lambda word: (
        word.under_disputed_style
    ),
    "A style is taken to hide text even on a box that ignores it, as a table cell or an inline element ignores a "
    "height with overflow:hidden.": lambda word: any(map(_ignored_on_its_box, word.ancestors)),
    "Only layout tells whether a box that cuts overflow leaves room for lines or boxes of no size in it.": (
        lambda word: any(map(_cuts, word.ancestors)) and any(map(_has_no_height, word.ancestors))
    ),
}
