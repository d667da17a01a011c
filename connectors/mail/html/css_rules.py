"""Splits style sheets and style attributes into rules and declarations.

turbohtml's own reader skips @media and nested rules, and keeps only the last of repeated declarations, which
may be one that a browser rejects. Each of those would be a place to hide text.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from connectors.mail.html.css_values import SCREEN_PX, colour, four_sides, length, terms


class Applies(IntEnum):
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


_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_COMMENT = re.compile(rf"""(\\.|{_STRING}|url\([^)"']*+\)?)|/\*.*?(?:\*/|\Z)""", re.DOTALL | re.IGNORECASE)
_PARENS = rf"\((?:\\.|{_STRING}|[^()]|\([^()]*+\))*+\)?"
_STATEMENT = re.compile(rf"""((?:[^{{}};"'(\\]++|\\.?|{_STRING}|{_PARENS})*+)([{{}};]|\Z)""", re.DOTALL)
_LIST_ITEM = re.compile(rf"""(?:[^,"'(\\]++|\\.?|{_STRING}|{_PARENS})++""", re.DOTALL)
_NEEDS_SCANNING = re.compile(r"""["'(\\{]""")
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))", re.DOTALL)
_IMPORTANT = re.compile(r"!\s*+important$")
_FEATURE = re.compile(r"\(([^()]*+)\)")
_SPACE = " \t\r\n\f"  # Not `str.strip`'s default: a browser rejects a value that ends in a no-break space.
_DESKTOP_WIDTHS = (SCREEN_PX, 1920.0)
_MAX_NESTING = 16
_MAX_SELECTOR_CHARS = 100_000


def parse_declarations(text: str) -> tuple[Declaration, ...]:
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
    """The rules that can apply on a screen, in order. Raises ValueError if they nest beyond reason."""
    text = _without_comments(text).replace("<!--", " ").replace("-->", " ")
    stack = [("", applies)]
    block: list[Declaration] = []
    for piece, end in _STATEMENT.findall(text):
        selector, applies = stack[-1]
        if end != "{" and selector and (declaration := _declaration(piece)):
            block.append(declaration)
        if end == ";":
            continue
        if block and applies:
            yield Rule(selector, tuple(block), applies)
        block = []
        if end == "{":
            stack.append(_enter(piece.strip(), selector, applies))
            if len(stack) > _MAX_NESTING or len(stack[-1][0]) > _MAX_SELECTOR_CHARS:
                raise ValueError("The style sheet nests too deeply.")
        elif len(stack) > 1:
            stack.pop()


def split_list(text: str) -> list[str]:
    return [item.strip() for item in _LIST_ITEM.findall(text)]


def media_applies(queries: str) -> Applies:
    """Whether a media query list holds on a desktop screen, which is how a mail is taken to be read."""
    if not queries.strip():
        return Applies.ALWAYS
    items = split_list(_unescape(queries).lower()) or ["not all"]
    results = {max(_query_applies(item, width) for item in items) for width in _DESKTOP_WIDTHS}
    return results.pop() if len(results) == 1 else Applies.SOMETIMES


def _enter(prelude: str, selector: str, applies: Applies) -> tuple[str, Applies]:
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
    name, colon, value = text.partition(":")
    if not colon:
        return None
    value = _unescape(value.strip(_SPACE)).lower()
    important = "!" in value and bool(_IMPORTANT.search(value))
    if important:
        value = value[: value.rindex("!")].rstrip(_SPACE)
    return Declaration(_unescape(name.strip(_SPACE)).lower(), value, important)


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or " ", text) if "/*" in text else text


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda found: found[2] or chr(min(int(found[1], 16), 0xFFFD)), text)


FONT_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24}
FONT_SIZES |= {"xx-large": 32, "xxx-large": 48, "initial": 16}
_GLOBAL = frozenset({"inherit", "initial", "unset", "revert", "revert-layer"})
_SIDES = ("top", "right", "bottom", "left")
_VARIABLE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]|\([^()]*+\))*+))?\)")
_IMAGE = re.compile(r"gradient\(|url\(\s*+['\"]?+\s*+(?:https?:|cid:|data:|//)")
_MAX_VALUE_CHARS = 2_000


def _one_of(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern).fullmatch


def _is_length(value: str) -> bool:
    return length(value) is not None


def _is_offset(value: str) -> bool:
    return value == "auto" or _is_length(value)


def _is_size(value: str) -> bool:
    keyword = value in ("auto", "none", "min-content", "max-content", "fit-content")
    return keyword or (_is_length(value) and not value.startswith("-"))


def _is_font_size(value: str) -> bool:
    return value in FONT_SIZES or value in ("smaller", "larger") or (_is_length(value) and value[0] != "-")


def _is_colour(value: str) -> bool:
    return value == "currentcolor" or colour(value) is not None


def _is_functions(value: str) -> bool:
    return value in ("none", "auto") or "(" in value


# A browser skips a value that it rejects, so "display:none; display:nonsense" still hides.
_VALID: dict[str, Callable[[str], object]] = {
    "display": _one_of(
        r"none|block|contents|list-item|flow-root|ruby|-webkit-(?:inline-)?box|inline(?:-block)?"
        r"|(?:inline[- ]|block )?(?:flex|grid|table)"
        r"|table-(?:cell|caption|row|column|(?:row|column|header|footer)-group)"
    ),
    "visibility": _one_of("visible|hidden|collapse"),
    "content-visibility": _one_of("visible|hidden|auto"),
    "backface-visibility": _one_of("visible|hidden"),
    "position": _one_of("static|relative|absolute|fixed|sticky"),
    "white-space": _one_of("normal|nowrap|pre|pre-wrap|pre-line|break-spaces"),
    "background-clip": _one_of("text|(?:border|padding|content)-box"),
    "line-height": lambda value: value == "normal" or _is_size(value),
    "letter-spacing": lambda value: value == "normal" or _is_length(value),
    "font-size": _is_font_size,
    **dict.fromkeys(("overflow-x", "overflow-y"), _one_of("visible|hidden|clip|scroll|auto")),
    **dict.fromkeys(("color", "text-fill-color", "background-color"), _is_colour),
    **dict.fromkeys(("opacity", "zoom", "text-indent"), _is_length),
    **dict.fromkeys(("width", "height", "max-width", "max-height", "min-width", "min-height"), _is_size),
    **dict.fromkeys((*_SIDES, "margin-left", "margin-top"), _is_offset),
    **dict.fromkeys(("transform", "filter", "clip", "clip-path", "background-image"), _is_functions),
    **dict.fromkeys(("scale", "translate"), lambda value: all(map(_is_length, terms(value)))),
    **dict.fromkeys(("mso-hide", "contain"), bool),
}
_ALIASES = {
    "inline-size": "width",
    "block-size": "height",
    "max-inline-size": "max-width",
    "max-block-size": "max-height",
    "margin-inline-start": "margin-left",
    "margin-block-start": "margin-top",
    "inset-inline-start": "left",
    "inset-block-start": "top",
}
_KNOWN = frozenset({*_VALID, *_ALIASES, "all", "background", "font", "inset", "margin", "overflow"})


def relevant(declarations: Iterable[Declaration]) -> tuple[Declaration, ...]:
    return tuple(d for d in declarations if d.name.removeprefix("-webkit-") in _KNOWN or d.name[:2] == "--")


def cascade(
    declarations: Iterable[Declaration], inherited: Mapping[str, str]
) -> tuple[dict[str, str], Mapping[str, str]]:
    """The style and the custom properties, from declarations in rising order of priority."""
    ordered = sorted(declarations, key=lambda declaration: declaration.important)
    own = {name: value for name, value, _ in ordered if name[:2] == "--"}
    variables = {**inherited, **own} if own else inherited
    style: dict[str, str] = {}
    for name, value, _ in ordered:
        if "var(" in value:
            value = _substitute(value, variables)
        if name[:2] != "--":
            style.update(_accepted(name, value[:_MAX_VALUE_CHARS]))
    return style, variables


@lru_cache(maxsize=2048)
def _accepted(name: str, value: str) -> tuple[tuple[str, str], ...]:
    name = name.removeprefix("-webkit-")
    return tuple(
        (longhand, part)
        for longhand, part in _longhands(_ALIASES.get(name, name), value)
        if longhand in _VALID and (part in _GLOBAL or _VALID[longhand](part))
    )


def _substitute(value: str, variables: Mapping[str, str]) -> str:
    for _ in range(8):
        if "var(" not in value or len(value) > _MAX_VALUE_CHARS:
            break
        value = _VARIABLE.sub(lambda found: variables.get(found[1], found[2] or "unset")[:400].strip(), value)
    return value


def _longhands(name: str, value: str) -> Iterator[tuple[str, str]]:
    if name in _VALID:
        yield name, value
    elif not (parts := terms(value)):
        return
    elif name == "all":
        yield from ((longhand, value) for longhand in _VALID if value in _GLOBAL)
    elif name == "overflow":
        yield from (("overflow-x", parts[0]), ("overflow-y", parts[-1]))
    elif name in ("margin", "inset"):
        prefix = "margin-" if name == "margin" else ""
        yield from ((prefix + side, part) for side, part in zip(_SIDES, four_sides(parts), strict=True))
    elif name == "font":
        # A bare number before the size is a weight.
        sizes = (part for part in parts if _is_font_size(part) and not (part.isdigit() and part.strip("0")))
        yield "font-size", next(sizes, value if value in _GLOBAL else "")
    elif name == "background":
        fill = next(filter(_is_colour, reversed(parts)), None)
        # A long data: address has been cut, and so is no longer a whole term.
        image = next(filter(_IMAGE.search, parts), value if _IMAGE.search(value) else "none")
        if fill or "(" in value or value == "none" or value in _GLOBAL:
            yield from (("background-color", fill or "transparent"), ("background-image", image))


def is_image(value: str) -> bool:
    """Whether a background-image value can paint anything in a mail."""
    return bool(_IMAGE.search(value))
