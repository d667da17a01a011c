"""WCAG 2 contrast, for each pair of colours that the Console or a widget puts together."""

import math
from collections.abc import Mapping
from typing import Literal

from library.themes.defaults import MODES
from ravi_console.core.api import Schema

TEXT, OUTLINE = 4.5, 3.0
_GROUNDS = ("background.page", "background.surface", "background.sunken")
_PAIRS = [
    *((text, ground, TEXT) for text in ("text.primary", "text.muted", "text.link") for ground in _GROUNDS),
    *((text, "accent.soft", TEXT) for text in ("text.primary", "text.muted")),
    ("accent.text", "accent.primary", TEXT),
    *((f"{tone}.text", f"{tone}.soft", TEXT) for tone in ("good", "warn", "harm")),
    *(("harm.text", ground, TEXT) for ground in _GROUNDS),
    *(
        (outline, ground, OUTLINE)
        for outline in ("accent.primary", "border.field", "border.focus")
        for ground in _GROUNDS[:2]
    ),
]


class Check(Schema):
    mode: Literal["light", "dark"]
    pair: tuple[str, str]
    ratio: float
    min: float
    ok: bool


def _luminance(color: str) -> float:
    parts = (byte / 255 for byte in bytes.fromhex(color[1:]))
    red, green, blue = (p / 12.92 if p <= 0.04045 else math.pow((p + 0.055) / 1.055, 2.4) for p in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def ratio(one: str, other: str) -> float:
    """Return the contrast ratio of two colours, rounded down so that a pair that fails never reads as 4.5."""
    darker, lighter = sorted(map(_luminance, (one, other)))
    return math.floor((lighter + 0.05) / (darker + 0.05) * 100 + 1e-9) / 100


def checks(values: Mapping[str, str]) -> list[Check]:
    found = []
    for mode in MODES:
        for front, back, least in _PAIRS:
            got = ratio(values[f"color.{mode}.{front}"], values[f"color.{mode}.{back}"])
            found.append(Check(mode=mode, pair=(front, back), ratio=got, min=least, ok=got >= least))
    return found
