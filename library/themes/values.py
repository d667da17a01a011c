"""A token's value as CSS. It is rebuilt from numbers and plain names, so no value can add CSS of its own."""

import re
from collections.abc import Callable
from typing import Any

_GENERIC_FONTS = re.compile(
    "serif|sans-serif|monospace|system-ui|ui-(serif|sans-serif|monospace|rounded)|-apple-system"
)
_NOT_TEXT = re.compile("dings|symbol|marlett|barcode|redacted|blank", re.I)


def _within(number: object, most: float) -> bool:
    return isinstance(number, int | float) and not isinstance(number, bool) and 0 <= number <= most


def color(value: Any) -> str:
    match value:
        case str() if found := re.fullmatch(
            "#(?:([0-9a-f]{3})f?|([0-9a-f]{6})(?:ff)?)", value.strip().lower()
        ):
            return "#" + (found[2] or "".join(digit * 2 for digit in found[1]))
        case {"alpha": alpha} if alpha != 1:
            pass  # Its contrast would depend on what lies behind it.
        case {"colorSpace": "srgb", "components": [_, _, _] as parts} if all(_within(p, 1) for p in parts):
            return "#" + "".join(f"{round(part * 255):02x}" for part in parts)
        case {"hex": str(fallback)}:
            return color(fallback)
    raise ValueError("an opaque color such as #2450c9")


def dimension(value: Any) -> str:
    if isinstance(value, str) and (
        found := re.fullmatch(r"(\d{1,3}|\d{0,3}\.\d{1,6})(px|rem)", value.strip())
    ):
        value = {"value": float(found[1]), "unit": found[2]}
    match value:
        case {"value": size, "unit": "px" | "rem" as unit} if _within(size, 32 if unit == "px" else 2):
            return f"{size:g}{unit}"
    raise ValueError("a size from 0px to 32px, or to 2rem")


def font_family(value: Any) -> str:
    names = [name.strip(" '\"") for name in value.split(",")] if isinstance(value, str) else value
    if not (
        isinstance(names, list)
        and 1 <= len(names) <= 12
        and all(isinstance(name, str) and re.fullmatch(r"[\w -]{1,60}", name) for name in names)
        and not any(map(_NOT_TEXT.search, names))
    ):
        raise ValueError("1 to 12 names of text fonts, in letters, digits, spaces and hyphens")
    return ", ".join(name if _GENERIC_FONTS.fullmatch(name) else f'"{name}"' for name in names)


# By `$type`. Each raises ValueError with what it wanted.
READERS: dict[str, Callable[[Any], str]] = {"color": color, "dimension": dimension, "fontFamily": font_family}
