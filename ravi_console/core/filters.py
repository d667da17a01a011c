"""Template filters for text that someone else wrote."""

import re
import unicodedata

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

register = template.Library()

_UNUSUAL = re.compile(r"[^\t\n\x20-\x7e]")
# Letters and marks by category, yet drawn as nothing: fillers, joiners and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2000-\u200a\u205f\u2065\u2800\u3164\ufe00-\ufe0f\uffa0\ufff0-\ufff8"
    "\U000e0000-\U000e0fff]"
)


def _code(match: re.Match[str]) -> str:
    """Return markup that shows a character as its code point."""
    return f'<mark class="unseen" title="Invisible character">U+{ord(match[0]):04X}</mark>'


def _shapes_an_emoji(match: re.Match[str]) -> bool:
    """Whether the character is a variation selector that only chooses how an emoji is drawn."""
    before, after = (
        match.string[max(0, match.start() - 1) : match.start()],
        match.string[match.end() : match.end() + 1],
    )
    is_symbol = not before.isascii() and unicodedata.category(before)[0] in "SP"
    return match[0] in "\ufe0e\ufe0f" and (is_symbol or after == "\u20e3")


def _code_if_unseen(match: re.Match[str]) -> str:
    unseen = unicodedata.category(match[0]) in {"Cc", "Cf", "Co", "Cs", "Zl", "Zp"} or _BLANK.match(match[0])
    return _code(match) if unseen and not _shapes_an_emoji(match) else match[0]


def reveal_in_html(html: str) -> SafeString:
    """Spell out invisible and direction-changing characters in markup that is already safe."""
    return mark_safe(_UNUSUAL.sub(_code_if_unseen, html))


@register.filter
def reveal(text: object) -> SafeString:
    """Escape text, and spell out its invisible and direction-changing characters."""
    return reveal_in_html(escape(text))
