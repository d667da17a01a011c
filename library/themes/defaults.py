"""The tokens that a theme may set. Left alone, they give the look of console.css."""

import json
from typing import Any, Final, NamedTuple

MODES: Final = ("light", "dark")
# A colour's name under `color.<mode>`: its CSS variable, then its light and dark values.
COLORS = {
    "background.page": ("page", "#f6f7f9", "#101318"),
    "background.surface": ("surface", "#ffffff", "#191d25"),
    "background.sunken": ("sunken", "#f1f3f6", "#12151b"),
    "text.primary": ("text", "#171c26", "#e9ecf2"),
    "text.muted": ("muted", "#565f6f", "#a3acbc"),
    "text.link": ("link", "{color.light.accent.primary}", "{color.dark.accent.primary}"),
    "accent.primary": ("accent", "#2450c9", "#93b0ff"),
    "accent.text": ("on-accent", "#ffffff", "#0d1424"),
    "accent.soft": ("accent-soft", "#e9eefc", "#1e2945"),
    "border.divider": ("line", "#dde1e7", "#2d333f"),
    "border.field": ("field", "#7b8494", "#747e90"),
    "border.focus": ("focus", "{color.light.accent.primary}", "{color.dark.accent.primary}"),
    "good.text": ("good", "#14663b", "#7fd8a4"),
    "good.soft": ("good-soft", "#e3f4ea", "#14301f"),
    "warn.text": ("warn", "#7a4b00", "#f0c674"),
    "warn.soft": ("warn-soft", "#fdf1d7", "#362a10"),
    "harm.text": ("harm", "#b3261e", "#ff9d94"),
    "harm.soft": ("harm-soft", "#fceceb", "#3a1a18"),
}


class Token(NamedTuple):
    type: Any
    value: Any


TOKENS = {
    **{
        f"color.{mode}.{name}": Token("color", row[column])
        for column, mode in enumerate(MODES, 1)
        for name, row in COLORS.items()
    },
    "radius.card": Token("dimension", "10px"),
    "font.body": Token("fontFamily", ["system-ui", "-apple-system", "Segoe UI", "Roboto", "sans-serif"]),
}


def files() -> dict[str, str]:
    """Return the default theme's files, for an author to start from."""
    tree: dict[str, Any] = {
        "$description": "The Console's own look. Change what you need; a token that you delete keeps its default.",
        "$extensions": {"ravi": {"name": "My theme"}},
    }
    for path, token in TOKENS.items():
        group = tree
        for name in path.split("."):
            group = group.setdefault(name, {})
        group |= {"$type": token.type, "$value": token.value}
    return {"theme.json": json.dumps(tree, indent=2) + "\n"}
