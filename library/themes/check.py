"""Checks a theme and compiles it to CSS variables."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, TypeAdapter

from library.diagnostics import Diagnostic, Findings
from library.packages import Files
from library.themes import contrast, logo, tokens
from library.themes.defaults import COLORS
from ravi_console.core.api import Schema

Tone = Literal["neutral", "accent", "good", "warn", "harm"]
# fields.json: the tone of a widget's badge, by field and then by value.
Tones = dict[str, dict[str, Tone]]


class _Ravi(Schema):
    name: Annotated[str, StringConstraints(max_length=120)] | None = None


class _Extensions(Schema):
    ravi: _Ravi | None = None


class _About(Schema):
    description: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1024)] = (
        Field(alias="$description")
    )
    extensions: _Extensions | None = Field(None, alias="$extensions")


_TREE, _ABOUT, _TONES = TypeAdapter(dict[str, Any]), TypeAdapter(_About), TypeAdapter(Tones)


@dataclass(frozen=True)
class Theme:
    diagnostics: list[Diagnostic]
    contrast: list[contrast.Check] | None
    # None if there is an error.
    css: str | None
    tones: Tones


def _css(values: dict[str, str]) -> str:
    def colors(mode: str) -> str:
        return " ".join(f"--{row[0]}: {values[f'color.{mode}.{name}']};" for name, row in COLORS.items())

    return (
        f":root {{ {colors('light')} --radius: {values['radius.card']}; --font: {values['font.body']}; }}\n"
        f"@media (prefers-color-scheme: dark) {{ :root {{ {colors('dark')} }} }}\n"
    )


def compiled(files: Files) -> Theme:
    """Check a theme's files. Return its diagnostics, its contrast checks and, with no error, its CSS."""
    findings, values = Findings(), None
    if (tree := findings.json("THEME_JSON", files, tokens.FILE, _TREE)) is not None:
        values = tokens.read(tree, findings)
        findings.json("THEME_JSON", files, tokens.FILE, _ABOUT)
    tones = findings.json("THEME_FIELDS", files, "fields.json", _TONES)
    if logo.FILE in files:
        logo.check(files[logo.FILE], findings)
    checks = contrast.checks(values) if values else None
    for each in checks or ():
        if not each.ok:
            front, back = (f"color.{each.mode}.{name}" for name in each.pair)
            message = f"{front} on {back} has a contrast of {each.ratio:g}, and needs {each.min:g}."
            findings.add("THEME_CONTRAST", tokens.FILE, message)
    css = _css(values) if values and not findings.errors else None
    return Theme(findings.diagnostics, checks, css, tones or {})


def check(files: Files) -> list[Diagnostic]:
    return compiled(files).diagnostics
