"""Reduces an element's declarations to the winning value of each property that can hide text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from connectors.mail.html.css_parser import Declaration
from connectors.mail.html.css_values import colour, four_sides, length, terms
from connectors.mail.limits import TooComplex

FONT_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24}
FONT_SIZES |= {"xx-large": 32, "xxx-large": 48, "initial": 16}
_GLOBAL = frozenset({"inherit", "initial", "unset", "revert", "revert-layer"})
_SIDES = ("top", "right", "bottom", "left")
_VARIABLE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]|\([^()]*+\))*+))?\)")
_IMAGE = re.compile(r"gradient\(|url\(\s*+['\"]?+\s*+(?:https?:|cid:|data:|//)")
_MAX_VALUE_CHARS = 2_000
_MAX_VARIABLE_DEPTH = 32
_UNDEFINED = "\0"  # Stands for a var() with no value, which makes the whole value invalid.


def _one_of(pattern: str) -> Callable[[str], object]:
    """Return a test of whether a whole value matches this pattern."""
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
    "float": _one_of("none|left|right"),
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
    **dict.fromkeys(
        ("scale", "translate"), lambda value: value == "none" or all(map(_is_length, terms(value)))
    ),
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


# Browsers compute these functions and this module does not, so each value is taken to be the one that hides text.
_NOT_COMPUTED = re.compile(
    r"\b(?:color-mix|contrast-color|round|mod|rem|abs|sign|a?sin|a?cos|a?tan2?|pow|sqrt|hypot|exp|log|env|attr|if)\("
    r"|\(\s*+from\s"
)
_HIDING_VALUES = {
    **dict.fromkeys(("color", "text-fill-color"), "transparent"),
    **dict.fromkeys(("font-size", "opacity", "scale", "height", "width", "max-height", "max-width"), "0"),
    "background-color": "currentcolor",
    "display": "none",
}

# `_VALID` is lenient, so that nothing that hides is missed. These patterns are strict: every browser accepts them.
_NUMBER = r"[+-]?(?:\d*\.\d+|\d+)"
_WITH_UNIT = rf"{_NUMBER}(?:px|pt|pc|in|cm|mm|r?em|ex|ch|vw|vh|%)"
_SUM = rf"\s*{_WITH_UNIT}(?:\s+[+-]\s+{_WITH_UNIT})*\s*"
_LENGTH = (
    rf"(?:0|{_WITH_UNIT}|calc\({_SUM}\)|(?:min|max)\({_SUM}(?:,{_SUM})*\)|clamp\({_SUM},{_SUM},{_SUM}\))"
)
_AMOUNT = rf"{_NUMBER}%?"
_COLOUR = (
    rf"(?:[a-z]+|#\w+|(?:rgba?\(\s*(?:(?:{_NUMBER}\s*,\s*){{2}}{_NUMBER}|(?:{_NUMBER}%\s*,\s*){{2}}{_NUMBER}%)"
    rf"|hsla?\(\s*{_NUMBER}(?:deg)?(?:\s*,\s*{_NUMBER}%){{2}})\s*(?:,\s*{_AMOUNT}\s*)?\)"
    rf"|(?:rgba?|oklab|lab)\(\s*{_AMOUNT}(?:\s+{_AMOUNT}){{2}}\s*(?:/\s*{_AMOUNT}\s*)?\)"
    rf"|hsla?\(\s*{_NUMBER}(?:deg)?(?:\s+{_NUMBER}%){{2}}\s*(?:/\s*{_AMOUNT}\s*)?\)"
    rf"|oklch\(\s*{_AMOUNT}\s+{_AMOUNT}\s+{_NUMBER}\s*\))"
)
_FAMILY = (
    r"""(?:"[^"]*"|'[^']*'|(?!inherit|initial|unset|revert|default)-?[^\W\d][\w-]*(?: [^\W\d][\w-]*)*)"""
)
_FONT = (
    rf"(?:normal\s+){{0,2}}(?:italic\s+)?(?:normal\s+)?(?:(?:bold|[1-9]00)\s+)?(?:{_LENGTH}|{'|'.join(FONT_SIZES)})"
    rf"(?:\s*/\s*(?!-)(?:{_LENGTH}|{_NUMBER}|normal))?\s+{_FAMILY}(?:\s*,\s*{_FAMILY})*"
)
_POSITION = (
    rf"(?:(?:left|center|right|{_LENGTH})(?: (?:top|center|bottom|{_LENGTH}))?|(?:top|bottom)(?: (?:left|center|right))?)"
    r"(?: ?/ ?(?:auto|cover|contain))?"
)
_REPEAT = "(?:repeat|no-repeat|repeat-[xy]) (?:scroll )?"
# What may stand beside the colour of a background that has no image, each part with a space after it.
_PLACEMENT = (
    rf"(?:none )?(?:{_REPEAT}(?:{_POSITION} )?|(?:{_POSITION} )?(?:{_REPEAT})?)"
    r"(?:(?:border|padding|content)-box ){0,2}"
)
_PLAIN_BACKGROUND = re.compile(rf"{_COLOUR} {_PLACEMENT}|{_PLACEMENT}{_COLOUR} ")
_OVERFLOW = "(?:visible|hidden|clip|scroll|auto)"
_SURELY_VALID: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("color", "text-fill-color", "background-color"), _one_of(_COLOUR)),
    **dict.fromkeys(("opacity", "zoom"), _one_of(_AMOUNT)),
    **dict.fromkeys(
        ("font-size", "text-indent", "letter-spacing", "margin-left", "margin-top", *_SIDES),
        _one_of(rf"{_LENGTH}|[a-z-]+"),
    ),
    **dict.fromkeys(
        ("width", "height", "max-width", "max-height", "min-width", "min-height"),
        _one_of(rf"{_LENGTH}|auto|(?:min|max|fit)-content|none"),
    ),
    **dict.fromkeys(("margin", "inset"), _one_of(rf"(?:{_LENGTH}|auto)(?:\s+(?:{_LENGTH}|auto)){{0,3}}")),
    "line-height": _one_of(rf"{_LENGTH}|{_NUMBER}|normal"),
    "overflow": _one_of(rf"{_OVERFLOW}(?:\s+{_OVERFLOW})?"),
    "scale": _one_of(rf"none|{_AMOUNT}(?:\s+{_AMOUNT})?"),
    "translate": _one_of(rf"none|{_LENGTH}(?:\s+{_LENGTH})?"),
    "contain": _one_of("none|paint|strict|content"),
    "font": _one_of(_FONT),
    "background": lambda value: is_image(value) or _PLAIN_BACKGROUND.fullmatch(f"{value} "),
}
# The arguments of these properties' functions are never checked strictly.
_EFFECTS = frozenset({"transform", "filter", "clip", "clip-path"})
_PREFIXED = _EFFECTS - {"clip"} | {"text-fill-color", "background-clip", "backface-visibility", "opacity"}


def relevant(declarations: Iterable[Declaration]) -> tuple[Declaration, ...]:
    """Keep the declarations that can affect whether text is visible."""
    return tuple(d for d in declarations if d.name.removeprefix("-webkit-") in _KNOWN or d.name[:2] == "--")


def is_doubtful(declaration: Declaration) -> bool:
    """Return whether one browser might apply this declaration and another might skip it.

    The caller tries both, because a skipped declaration can pretend to undo an earlier one that hides text.
    """
    name, value, _ = declaration
    if name[:2] == "--":
        return value.startswith("revert")
    if "var(" in value:
        return not _is_real_property(name)
    if name.removeprefix("-webkit-") in _EFFECTS and value != "none":
        return True
    return not _is_surely_valid(name, value[:_MAX_VALUE_CHARS])


def _is_real_property(name: str) -> bool:
    return name[8:] in _PREFIXED if name.startswith("-webkit-") else name != "text-fill-color"


@lru_cache(maxsize=2048)
def _is_surely_valid(name: str, value: str) -> bool:
    # "revert" brings back a value that the cascade has already replaced.
    if not _is_real_property(name) or value.startswith("revert"):
        return False
    name = name.removeprefix("-webkit-")
    name = _ALIASES.get(name, name)
    if value == "none" and name in ("width", "height", "min-width", "min-height"):
        return False
    if value == "auto" and name in ("max-width", "max-height"):
        return False
    check = _SURELY_VALID.get(name)
    return value in _GLOBAL or not check or bool(check(value))


def cascade(
    declarations: Iterable[Declaration], inherited: Mapping[str, str]
) -> tuple[dict[str, str], Mapping[str, str]]:
    """Return an element's winning value for each property, and its custom properties.

    `declarations` are in rising order of priority, and `inherited` has the parent's custom properties.
    """
    ordered = sorted(declarations, key=lambda declaration: declaration.important)
    own = {name: value for name, value, _ in ordered if name[:2] == "--"}
    variables = _custom_properties(own, inherited) if own else inherited
    style: dict[str, str] = {}
    for name, value, _ in ordered:
        if name[:2] == "--":
            continue
        if "var(" in value:
            # A value that turns out invalid is not skipped: it resets the property.
            value = (_substitute(value, variables.get) or "")[:_MAX_VALUE_CHARS]
            if not _accepted(name, value) or not (
                _is_surely_valid(name, value) or _NOT_COMPUTED.search(value)
            ):
                value = "unset"
        style.update(_accepted(name, value[:_MAX_VALUE_CHARS]))
    return style, variables


@lru_cache(maxsize=2048)
def _accepted(name: str, value: str) -> tuple[tuple[str, str], ...]:
    """Return the longhand properties and values that a declaration sets: none if no browser would accept it."""
    name = name.removeprefix("-webkit-")
    if value == "revert-layer":  # It brings back some earlier value, which may be any.
        return (("display", "none"),)
    accepted = []
    for longhand, part in _longhands(_ALIASES.get(name, name), value):
        if longhand in _VALID and (part in _GLOBAL or _VALID[longhand](part)):
            accepted.append((longhand, part))
        elif longhand in _HIDING_VALUES and _NOT_COMPUTED.search(part):
            accepted.append((longhand, _HIDING_VALUES[longhand]))
    return tuple(accepted)


def _custom_properties(own: Mapping[str, str], inherited: Mapping[str, str]) -> dict[str, str]:
    """Return an element's custom properties with each var() replaced, as its children inherit them."""
    resolved: dict[str, str | None] = {}
    unfinished: list[str] = []

    def resolve(name: str) -> str | None:
        if name in unfinished:  # A cycle, which no fallback rescues.
            return _UNDEFINED
        if (value := own.get(name, "inherit")) in _GLOBAL:
            return None if value == "initial" else inherited.get(name)
        if name not in resolved:
            if len(unfinished) > _MAX_VARIABLE_DEPTH:
                raise TooComplex("its styles are too complex")
            unfinished.append(name)
            resolved[name] = _substitute(value, resolve)
            unfinished.pop()
        return resolved[name]

    return {name: value for name in {**inherited, **own} if (value := resolve(name)) is not None}


def _substitute(value: str, lookup: Callable[[str], str | None]) -> str | None:
    """Replace each var() in a value. Returns None if one has neither a value nor a fallback."""

    def replacement(found: re.Match[str]) -> str:
        known = lookup(found[1])
        return (known if known is not None else _UNDEFINED if found[2] is None else found[2])[:400].strip()

    for _ in range(8):
        if "var(" not in value or len(value) > _MAX_VALUE_CHARS:
            break
        value = _VARIABLE.sub(replacement, value)
    return None if _UNDEFINED in value else value


def _longhands(name: str, value: str) -> Iterator[tuple[str, str]]:
    """Yield the properties and values that a declaration stands for, expanding a shorthand such as "font"."""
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
        yield "font-size", (size := next(sizes, value if value in _GLOBAL else ""))
        if size:
            after_slash = terms(value.partition("/")[2])
            yield "line-height", after_slash[0] if after_slash else size if size in _GLOBAL else "normal"
    elif name == "background":
        fill = next((p for p in reversed(parts) if _is_colour(p) or _NOT_COMPUTED.match(p)), None)
        # A long data: address has been cut, and so is no longer a whole term.
        image = next(filter(_IMAGE.search, parts), value if _IMAGE.search(value) else "none")
        if fill or "(" in value or value == "none" or value in _GLOBAL:
            yield from (("background-color", fill or "transparent"), ("background-image", image))
            yield "background-clip", "text" if "text" in parts else "border-box"


def is_image(value: str) -> bool:
    """Return whether a background-image value can paint anything in a mail."""
    return bool(_IMAGE.search(value))
