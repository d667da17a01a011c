"""Reads theme.json (W3C design tokens, with groups and aliases) into CSS values, on top of the defaults.

Each value is rebuilt from numbers and plain names, so that no value can add CSS of its own.
"""

import difflib
import re
from collections.abc import Callable, Iterator
from typing import Any

from library.diagnostics import MOST, Findings, quoted
from library.themes.defaults import TOKENS, Token

FILE = "theme.json"
LONGEST_CHAIN, LONGEST_PATH = 16, 200


def _walk(node: Any, path: str, inherited: Any, findings: Findings) -> Iterator[tuple[str, Token]]:
    """Yield the dotted path and the token for each token under this group."""
    if len(path) > LONGEST_PATH:
        findings.add("THEME_TOKEN", FILE, f"The name {quoted(path)} is over {LONGEST_PATH} characters.")
    elif not isinstance(node, dict):
        message = f'{quoted(path)} must be a group, or a token such as {{"$value": "#2450c9"}}.'
        findings.add("THEME_TOKEN", FILE, message)
    elif "$value" in node:
        yield path, Token(node.get("$type", inherited), node["$value"])
    else:
        for name, child in node.items():
            if not name.startswith("$"):
                yield from _walk(
                    child, f"{path}.{name}" if path else name, node.get("$type", inherited), findings
                )


def _resolved(path: str, tokens: dict[str, Token], used: set[str]) -> str:
    """Follow a token's aliases and return its CSS value. Each token on the way is added to `used`."""
    wanted = TOKENS[path].type
    for _ in range(LONGEST_CHAIN):
        used.add(path)
        kind, value = tokens[path]
        if kind not in (None, wanted):
            raise ValueError(f"has the $type {quoted(kind)}, and needs {wanted}")
        if not (alias := isinstance(value, str) and re.fullmatch(r"\{([^{}]+)\}", value)):
            try:
                return READERS[wanted](value)
            except ValueError as error:
                raise ValueError(f"must be {error}, not {quoted(value)}") from None
        if (path := alias[1]) not in tokens:
            raise ValueError(f"refers to {quoted(path)}, which is not a token")
    raise ValueError(f"has aliases that go in a circle, or through more than {LONGEST_CHAIN} tokens")


def read(tree: dict[str, Any], findings: Findings) -> dict[str, str] | None:
    """Return the CSS value of every token, or None if any is invalid."""
    given = dict(_walk(tree, "", None, findings))
    tokens, values, used = TOKENS | given, {}, set[str]()
    for path in sorted(TOKENS, key=lambda path: path not in given):
        try:
            values[path] = _resolved(path, tokens, used)
        except ValueError as error:
            # A default that follows a bad token would only repeat its error.
            if path in given or not findings.errors:
                findings.add("THEME_TOKEN", FILE, f"{path} {error}.")
    for path in [path for path in given if path not in used][:MOST]:
        close = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(path, TOKENS, 1, 0.8))
        findings.warn("THEME_UNKNOWN_TOKEN", FILE, f"Nothing uses {quoted(path)}.{close}")
    return values if len(values) == len(TOKENS) else None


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
