"""Parses widget.html. It is not HTML: what the grammar does not name is an error, and is never passed on."""

import html
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from library.diagnostics import Findings, place, quoted
from library.themes.check import Tone
from library.widgets.fields import KEY
from library.widgets.filters import FILTERS

FILE = "widget.html"
DEEPEST, MOST_PARTS, MOST_FILTERS = 16, 1000, 4
_NAME, _TONE = "[a-z][a-z0-9-]{0,39}", "|".join(get_args(Tone))


class Rule(NamedTuple):
    # Each attribute's pattern. None is for text, which may have placeholders.
    attributes: dict[str, str | None]
    required: tuple[str, ...] = ()
    is_empty: bool = False


ELEMENTS = {
    "ravi-variant": Rule({"name": _NAME}, ("name",)),
    "ravi-card": Rule({}),
    "ravi-stack": Rule({}),
    "ravi-row": Rule({}),
    "ravi-title": Rule({}),
    "ravi-text": Rule({"tone": "muted"}),
    "ravi-field": Rule({"label": None}, ("label",)),
    "ravi-badge": Rule({"tone": _TONE, "field": KEY}),
    "ravi-link": Rule({"href": None}, ("href",)),
    "ravi-image": Rule({"src": None, "alt": None}, ("src",), is_empty=True),
    "ravi-divider": Rule({}, is_empty=True),
    "ravi-action": Rule({"name": _NAME}, ("name",)),
    "ravi-if": Rule({"field": KEY}, ("field",)),
    "ravi-unless": Rule({"field": KEY}, ("field",)),
}
_ATTRIBUTE = re.compile(r"""\s++([\w:-]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_MARKUP = re.compile(
    r"<!--.*?-->|</(?P<closes>[\w-]++)\s*+>|(?P<text>[^<]++)"
    rf"|<(?P<opens>[\w-]++)(?P<attributes>(?:{_ATTRIBUTE.pattern})*)\s*(?P<slash>/?)>",
    re.S,
)
_TEXT = re.compile(r"\{\{|\}\}|\{(?P<placeholder>[^{}]*)\}|[^{}]+|(?P<stray>[{}])")


class Placeholder(NamedTuple):
    field: str
    filters: list[tuple[str, str]]


Text = list[str | Placeholder]


@dataclass
class Element:
    tag: str
    offset: int = 0
    attributes: dict[str, Text] = field(default_factory=dict)
    children: list["Element | str | Placeholder"] = field(default_factory=list)

    def word(self, attribute: str) -> str:
        """Return the plain value of an attribute that takes no placeholders, or ""."""
        return "".join(map(str, self.attributes.get(attribute, ())))


class Template(NamedTuple):
    variants: dict[str, Element]
    actions: list[str]


class _Stop(Exception):
    """An error after which the rest cannot be understood."""


class _Parser:
    def __init__(self, source: str, fields: Collection[str] | None, findings: Findings) -> None:
        self.source, self.fields, self.findings = source, fields, findings
        self.open = [Element("ravi-variant")]
        self.actions: list[str] = []
        self.parts = 0

    def error(self, code: str, message: str, offset: int) -> None:
        self.findings.add(f"TEMPLATE_{code}", FILE, message, place(self.source, offset))

    def stop(self, code: str, message: str, offset: int) -> _Stop:
        self.error(code, message, offset)
        return _Stop()

    def count(self, offset: int) -> None:
        self.parts += 1
        if self.parts > MOST_PARTS:
            raise self.stop("TOO_LARGE", f"A template has at most {MOST_PARTS} parts.", offset)

    def require_field(self, key: str, offset: int) -> None:
        if self.fields is not None and key not in self.fields:
            self.error("UNKNOWN_FIELD", f"widget.json has no field {quoted(key)}.", offset)

    def placeholder(self, inside: str, offset: int) -> Placeholder:
        key, *steps = map(str.strip, inside.split("|"))
        self.require_field(key, offset)
        if len(steps) > MOST_FILTERS:
            raise self.stop("FILTER", f"A placeholder has at most {MOST_FILTERS} filters.", offset)
        filters = []
        for step in steps:
            name, _, argument = map(str.strip, step.partition(":"))
            if name not in FILTERS:
                self.error("FILTER", f"{quoted(name)} is not one of {', '.join(FILTERS)}.", offset)
            elif not re.fullmatch(FILTERS[name].argument, argument):
                self.error("FILTER", f"Write {name} as in {{field | {FILTERS[name].example}}}.", offset)
            filters.append((name, argument))
        return Placeholder(key, filters)

    def text(self, start: int, end: int) -> Text:
        parts: Text = []
        for found in _TEXT.finditer(self.source, start, end):
            if not found[0].isspace():
                self.count(found.start())
            if found["stray"]:
                self.error("SYNTAX", "A brace has no partner. Double it to show it.", found.start())
            elif found["placeholder"] is not None:
                parts.append(self.placeholder(found["placeholder"], found.start()))
            elif found[0] in ("{{", "}}"):
                parts.append(found[0][0])
            else:
                # The bound keeps `unescape` from a number that is too long to convert.
                parts.append(re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), found[0]))
        return parts

    def attribute(self, element: Element, found: re.Match[str]) -> None:
        name, value, allowed = found[1], found[2][1:-1], ELEMENTS[element.tag].attributes
        self.count(at := found.start(1))
        if name not in allowed or name in element.attributes:
            takes = f"{', '.join(allowed)}, once each" if allowed else "no attributes"
            self.error("ATTRIBUTE", f"<{element.tag}> takes {takes}, not {quoted(name)}.", at)
        elif pattern := allowed[name]:
            element.attributes[name] = [value]
            if name == "field":
                self.require_field(value, at)
            elif not re.fullmatch(pattern, value):
                self.error("ATTRIBUTE", f"{name} must match {pattern}, not {quoted(value)}.", at)
        else:
            element.attributes[name] = self.text(found.start(2) + 1, found.end(2) - 1)
            if name in {"href", "src"} and not re.match(r"https://|mailto:|\{[^{]", value):
                self.error("ATTRIBUTE", f"{name} must start with https://, mailto: or a placeholder.", at)

    def start(self, found: re.Match[str]) -> None:
        element = Element(tag := found["opens"], at := found.start())
        self.count(at)
        if not (rule := ELEMENTS.get(tag)):
            raise self.stop("UNKNOWN_ELEMENT", f"{quoted(tag)} is not one of {', '.join(ELEMENTS)}.", at)
        if len(self.open) > DEEPEST:
            raise self.stop("TOO_DEEP", f"Elements nest at most {DEEPEST} deep.", at)
        if tag == "ravi-variant" and len(self.open) > 1:
            self.error("VARIANT", "<ravi-variant> cannot be inside another element.", at)
        for each in _ATTRIBUTE.finditer(self.source, *found.span("attributes")):
            self.attribute(element, each)
        for name in rule.required:
            if name not in element.attributes:
                self.error("ATTRIBUTE", f"<{tag}> needs {name}.", at)
        if tag == "ravi-image" and "alt" not in element.attributes:
            message = 'Describe the image in alt, or give alt="" if it is decoration.'
            self.findings.warn("A11Y_IMAGE_ALT", FILE, message, place(self.source, at))
        if tag == "ravi-action":
            self.actions.append(element.word("name"))
        self.open[-1].children.append(element)
        if not found["slash"]:
            self.open.append(element)

    def end(self, tag: str, offset: int) -> None:
        if len(self.open) == 1 or self.open[-1].tag != tag:
            expected = f"Close <{self.open[-1].tag}> first" if self.open[1:] else "Nothing is open"
            raise self.stop("SYNTAX", f"{quoted(tag)} cannot be closed here. {expected}.", offset)
        if _content(element := self.open.pop()) and ELEMENTS[tag].is_empty:
            self.error("SYNTAX", f"<{tag}> has no content.", element.offset)

    def variants(self) -> dict[str, Element]:
        content = _content(root := self.open[0])
        named = [each for each in content if isinstance(each, Element) and each.tag == "ravi-variant"]
        variants = {each.word("name"): each for each in named}
        if not content:
            self.error("SYNTAX", "The template is empty.", 0)
        elif named and len(variants) != len(content):
            message = "Give each <ravi-variant> its own name, and put nothing outside them."
            self.error("VARIANT", message, named[-1].offset)
        return variants or {"default": root}

    def parse(self) -> Template:
        offset = 0
        while offset < len(self.source):
            if not (found := _MARKUP.match(self.source, offset)):
                message = 'This is not a tag such as <ravi-text tone="muted">. Write &lt; to show a "<".'
                raise self.stop("SYNTAX", message, offset)
            if found["opens"]:
                self.start(found)
            elif found["closes"]:
                self.end(found["closes"], offset)
            elif found["text"]:
                self.open[-1].children += self.text(*found.span())
            else:
                self.count(offset)
            offset = found.end()
        if self.open[1:]:
            raise self.stop("SYNTAX", f"<{self.open[-1].tag}> is never closed.", self.open[-1].offset)
        return Template(self.variants(), sorted(set(self.actions)))


def _content(element: Element) -> list[Element | str | Placeholder]:
    """Return the element's children, without white space."""
    return [each for each in element.children if not (isinstance(each, str) and each.isspace())]


def parse(source: str, fields: Collection[str] | None, findings: Findings) -> Template | None:
    """Parse a template, which is fit to render only if no error was added.

    With `fields` None, field names are not checked.
    """
    try:
        return _Parser(source.removeprefix("\ufeff"), fields, findings).parse()
    except _Stop:
        return None
