"""theme.json: W3C design tokens, with their groups and aliases, read over the defaults."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

from library.kinds.findings import MOST, Findings, quoted
from library.themes.defaults import TOKENS, Token
from library.themes.values import READERS

FILE = "theme.json"
LONGEST_CHAIN, LONGEST_PATH = 16, 200


def _walk(node: Any, path: str, inherited: Any, findings: Findings) -> Iterator[tuple[str, Token]]:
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
    """The CSS value of every token, or None if one has none."""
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
