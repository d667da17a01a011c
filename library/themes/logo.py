"""Checks that a theme's logo.svg only draws. Whatever is not known to be harmless is refused."""

import re
from xml.parsers import expat

from library.diagnostics import Findings, quoted
from library.packages import size

FILE, LARGEST = "logo.svg", 64 * 1024
_SVG = "http://www.w3.org/2000/svg"
_DRAWING = re.compile(
    "svg|g|defs|symbol|use|title|desc|metadata|style|path|rect|circle|ellipse|line|polyline|polygon|text|tspan"
    "|textPath|linearGradient|radialGradient|stop|clipPath|mask|pattern|marker|filter"
    "|fe(Blend|ColorMatrix|Composite|DropShadow|Flood|GaussianBlur|Merge|MergeNode|Morphology|Offset)"
)
# What drawing programs note for themselves, and browsers ignore.
_EDITORS = re.compile(
    r"http://(sodipodi\.sourceforge\.net|www\.inkscape\.org|creativecommons\.org|purl\.org|ns\.adobe\.com"
    r"|www\.w3\.org/1999/02)/"
)
# A backslash could spell any of the others.
_FETCHES = re.compile(r"""\\|@import|javascript:|(image|image-set|src)\(|url\((?!\s*["']?#)""", re.I)


class _Refused(Exception):
    pass


class _Reader:
    """The expat handlers, which raise `_Refused` at the first thing that a logo may not have."""

    def __init__(self) -> None:
        self.styles: list[str] = []
        self.open: list[str] = []

    def start(self, name: str, attributes: dict[str, str]) -> None:
        space, _, tag = name.rpartition(" ")
        if not self.open and (space, tag) != (_SVG, "svg"):
            raise _Refused(f'It must start with <svg xmlns="{_SVG}">.')
        if tag == "script" or not (_DRAWING.fullmatch(tag) if space == _SVG else _EDITORS.match(space)):
            raise _Refused(f"A logo cannot have the element {quoted(tag)}.")
        self.open.append(tag)
        for qualified, value in attributes.items():
            owner, _, key = qualified.lower().rpartition(" ")
            if key.startswith("on") and not _EDITORS.match(owner):
                raise _Refused(f"A logo cannot have script, as in {quoted(key)}.")
            leaves = key in {"href", "src", "base"} and not value.startswith("#")
            if leaves or (_FETCHES.search(value) and not _EDITORS.match(owner)):
                raise _Refused(f"A logo cannot refer to anything outside itself, as {quoted(key)} does.")

    def text(self, data: str) -> None:
        if self.open[-1] == "style":
            self.styles.append(data)

    def end(self, name: str) -> None:
        if self.open.pop() == "style":
            if "style" in self.open or _FETCHES.search("".join(self.styles)):
                raise _Refused("A logo's style cannot refer to anything outside it.")
            self.styles.clear()

    def doctype(self, name: str, system: str | None, public: str | None, has_declarations: int) -> None:
        if has_declarations:
            raise _Refused("A logo cannot declare entities.")

    def instruction(self, target: str, data: str) -> None:
        if target != "xpacket":
            raise _Refused(f"A logo cannot have the instruction {quoted(target)}.")


def check(svg: str, findings: Findings) -> None:
    if size(svg) > LARGEST:
        findings.add("THEME_LOGO", FILE, f"A logo is at most {LARGEST >> 10} KiB.")
        return
    reader, parser = _Reader(), expat.ParserCreate("utf-8", " ")
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = reader.text, reader.doctype
    parser.ProcessingInstructionHandler = reader.instruction
    try:
        parser.Parse(svg.encode(), True)
    except (_Refused, expat.ExpatError) as error:
        message = str(error) if isinstance(error, _Refused) else f"This is not valid SVG: {error}."
        findings.add("THEME_LOGO", FILE, message, (parser.CurrentLineNumber, parser.CurrentColumnNumber + 1))
