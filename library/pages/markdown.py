"""Renders Markdown so that nothing is hidden: HTML, links, images, references and entities stay as typed."""

import re

from django.utils.html import escape
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from ravi_console.core.filters import reveal_in_html

_FRONT_MATTER = re.compile(r"\ufeff?---\n.*?\n---(?:\n|\Z)", re.DOTALL)
_MOST_CELLS = 50_000
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["link", "image", "autolink", "reference", "entity"])
)


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _adjust(token: Token) -> None:
    """Change a token so that it suits our page and shows all that was typed, such as a fence's info string."""
    # A table's alignment is an inline style, which the CSP forbids.
    token.attrs.pop("style", None)
    if token.type.startswith("heading_"):
        token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    elif token.type == "list_item_open" and token.info:
        token.attrs["value"] = token.info
    elif token.type == "fence" and token.info:
        token.content, token.info = f"{token.markup}{token.info}\n{token.content}{token.markup}\n", ""


def rendered(text: str) -> SafeString | None:
    """Return the text as HTML, or None if it is too large a table or rendering would drop words.

    The parser drops a table's extra cells, and whatever is nested too deep.
    """
    text = text.replace("\r\n", "\n")
    front = match[0] if (match := _FRONT_MATTER.match(text)) else ""
    body = text[len(front) :]
    lines = body.replace("\r", "\n").split("\n")
    # Short rows are filled up to the header's width, so a small file could make millions of cells.
    if len(lines) * max(line.count("|") for line in lines) > _MOST_CELLS:
        return None
    tokens = _PARSER.parse(body)
    if sum(_letters(token.content + token.info) for token in tokens) != _letters(body):
        return None
    for token in tokens:
        _adjust(token)
    head = f"<pre>{escape(front)}</pre>" if front else ""
    return reveal_in_html(head + _PARSER.renderer.render(tokens, _PARSER.options, {}))
