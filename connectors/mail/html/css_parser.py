"""Splits style sheets and style attributes into rules and declarations.

turbohtml's own reader skips @media and nested rules, and keeps only the last of repeated declarations, which
may be one that a browser rejects. Each of those would be a place to hide text.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from connectors.mail.html.css_values import SCREEN_PX, length


class Applies(IntEnum):
    """Whether a rule is in force where the mail is read."""

    NEVER = 0
    SOMETIMES = 1  # On some screens, or under a condition that we cannot evaluate.
    ALWAYS = 2


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool


class Rule(NamedTuple):
    selector: str
    declarations: tuple[Declaration, ...]
    applies: Applies
    in_layer: bool = False


_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_COMMENT = re.compile(rf"""(\\.|{_STRING}|url\([^)"']*+\)?)|/\*.*?(?:\*/|\Z)""", re.DOTALL | re.IGNORECASE)
_PARENS = rf"\((?:\\.|{_STRING}|[^()]|\([^()]*+\))*+\)?"
_STATEMENT = re.compile(rf"""((?:[^{{}};"'(\\]++|\\.?|{_STRING}|{_PARENS})*+)([{{}};]|\Z)""", re.DOTALL)
_LIST_ITEM = re.compile(rf"""(?:[^,"'(\\]++|\\.?|{_STRING}|{_PARENS})++""", re.DOTALL)
_NEEDS_SCANNING = re.compile(r"""["'(\\{]""")
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))", re.DOTALL)
_IMPORTANT = re.compile(r"!\s*+important$")
_CUSTOM_NAME = re.compile(r"(--[\w-]*+)")
_FEATURE = re.compile(r"\(([^()]*+)\)")
_SPACE = " \t\r\n\f"  # Not `str.strip`'s default: a browser rejects a value that ends in a no-break space.
_DESKTOP_WIDTHS = (SCREEN_PX, 1920.0)
_MAX_NESTING = 16
_MAX_SELECTOR_CHARS = 100_000


def parse_declarations(text: str) -> tuple[Declaration, ...]:
    """Parse a style attribute, keeping repeated declarations in their order."""
    text = _without_comments(text)
    if _NEEDS_SCANNING.search(text):
        pieces, depth = [], 0
        for piece, end in _STATEMENT.findall(text):
            if not depth and end != "{":  # Browsers skip whatever an attribute has in braces.
                pieces.append(piece)
            depth = max(0, depth + (end == "{") - (end == "}"))
    else:
        pieces = text.split(";")
    return tuple(filter(None, map(_declaration, pieces)))


def parse_sheet(text: str, applies: Applies) -> Iterator[Rule]:
    """Yield a sheet's rules that can apply on a screen, in order. Raises ValueError if they nest too deeply."""
    text = _without_comments(text).replace("<!--", " ").replace("-->", " ")
    stack = [("", applies, False)]
    block: list[Declaration] = []
    for piece, end in _STATEMENT.findall(text):
        selector, applies, in_layer = stack[-1]
        if end != "{" and selector and (declaration := _declaration(piece)):
            block.append(declaration)
        if end == ";":
            continue
        if block and applies:
            yield Rule(selector, tuple(block), applies, in_layer)
        block = []
        if end == "{":
            in_layer = in_layer or _unescape(piece).lstrip().lower().startswith("@layer")
            stack.append((*_enter(piece.strip(), selector, applies), in_layer))
            if len(stack) > _MAX_NESTING or len(stack[-1][0]) > _MAX_SELECTOR_CHARS:
                raise ValueError("The style sheet nests too deeply.")
        elif len(stack) > 1:
            stack.pop()


def split_list(text: str) -> list[str]:
    """Split a list of selectors or media queries at the commas that are outside brackets and quotes."""
    return [item.strip() for item in _LIST_ITEM.findall(text)]


def media_applies(queries: str) -> Applies:
    """Return whether a media query list holds on a desktop screen, which is where a mail is taken to be read."""
    if not queries.strip():
        return Applies.ALWAYS
    items = split_list(_unescape(queries).lower()) or ["not all"]
    results = {max(_query_applies(item, width) for item in items) for width in _DESKTOP_WIDTHS}
    return results.pop() if len(results) == 1 else Applies.SOMETIMES


def _enter(prelude: str, selector: str, applies: Applies) -> tuple[str, Applies]:
    """Return the selector and the condition in force inside a block, given the text before its brace."""
    if prelude.startswith("@"):
        at_rule = _unescape(prelude).lower()
        if at_rule.startswith("@media"):
            return selector, min(applies, media_applies(at_rule[6:]))
        if at_rule.startswith(("@supports", "@layer", "@container", "@scope")):
            return selector, min(applies, Applies.SOMETIMES)
        return "", Applies.NEVER
    if not selector:
        return prelude, applies
    if len(selector) * (prelude.count("&") + prelude.count(",") + 1) > _MAX_SELECTOR_CHARS:
        raise ValueError("The style sheet nests too deeply.")
    nested = (item if "&" in item else f"& {item}" for item in split_list(prelude))
    return ",".join(nested).replace("&", f":is({selector})"), applies


def _query_applies(query: str, width: float) -> Applies:
    """Return whether one media query holds on a screen of this width."""
    words = _FEATURE.sub(" ", query).split()
    results = [_feature_applies(feature, width) for feature in _FEATURE.findall(query)]
    if any("(" in word or ")" in word for word in words):
        return Applies.SOMETIMES
    if "or" in words:
        result = max(results, default=Applies.NEVER)
    elif set(words) <= {"only", "not", "screen", "all", "and"}:
        result = min(results, default=Applies.ALWAYS)
    else:
        result = Applies.NEVER
    return Applies(Applies.ALWAYS - result) if "not" in words else result


def _feature_applies(feature: str, width: float) -> Applies:
    """Return whether one media feature, such as "max-width:600px", holds on a screen of this width."""
    feature = "".join(feature.split()).replace("device-width", "width")
    if feature in ("prefers-color-scheme:dark", "orientation:portrait"):
        return Applies.NEVER
    if feature in ("prefers-color-scheme:light", "orientation:landscape"):
        return Applies.ALWAYS
    found = re.fullmatch(r"(min-width:|max-width:|width[<>]=?)(.+)", feature)
    if not found or (limit := length(found[2])) is None:
        return Applies.SOMETIMES
    holds = width >= limit if found[1].startswith(("min", "width>")) else width <= limit
    return Applies.ALWAYS if holds else Applies.NEVER


def _declaration(text: str) -> Declaration | None:
    """Parse "name: value", or return None if there is no colon."""
    name, colon, value = text.partition(":")
    if not colon:
        return None
    value = _lower(_unescape(value.strip(_SPACE)))
    important = "!" in value and bool(_IMPORTANT.search(value))
    if important:
        value = value[: value.rindex("!")].rstrip(_SPACE)
    return Declaration(_lower(_unescape(name.strip(_SPACE))), value, important)


def _lower(text: str) -> str:
    """Lower-case everything but the names of custom properties, in which case matters."""
    if "--" not in text:
        return text.lower()
    return "".join(part if part[:2] == "--" else part.lower() for part in _CUSTOM_NAME.split(text))


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or " ", text) if "/*" in text else text


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda found: found[2] or chr(min(int(found[1], 16), 0xFFFD)), text)
