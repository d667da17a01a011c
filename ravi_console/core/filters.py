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
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0d\uffa0\U000e0000-\U000e0fff]"
)
_REPEATED_SELECTOR = re.compile("(?<=[\ufe0e\ufe0f])[\ufe0e\ufe0f]")


def _code(match: re.Match[str]) -> str:
    return f'<mark class="unseen" title="Invisible character">U+{ord(match[0]):04X}</mark>'


def _code_if_unseen(match: re.Match[str]) -> str:
    unseen = unicodedata.category(match[0]) in {"Cc", "Cf", "Co", "Cs", "Zl", "Zp"} or _BLANK.match(match[0])
    return _code(match) if unseen else match[0]


def reveal_in_html(html: str) -> SafeString:
    """Markup that is already safe, with invisible and direction-changing characters spelled out."""
    return mark_safe(_REPEATED_SELECTOR.sub(_code, _UNUSUAL.sub(_code_if_unseen, html)))


@register.filter
def reveal(text: object) -> SafeString:
    """Escaped, with invisible and direction-changing characters spelled out."""
    return reveal_in_html(escape(text))
