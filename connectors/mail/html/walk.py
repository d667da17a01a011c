"""Walks HTML and reports only what a person would see. Both reading and sending go through here."""

import re
from collections.abc import Iterator
from typing import Protocol
from urllib.parse import quote

from turbohtml import Element, Node, Text

from connectors.mail import limits
from connectors.mail.html.appearance import PRESENTATION_ATTRIBUTES, Inherited, Look, look_of, presentation
from connectors.mail.html.css_rules import Applies, Declaration, Rule, parse_declarations, relevant
from connectors.mail.html.document import Budget, TooComplex, match_rules, parse_html

BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "  # noqa: SIM905
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main marquee menu "
    "nav ol option p plaintext pre section summary table textarea tr ul xmp".split()
)
# Gmail strips SVG, and the children of media elements show only where the media cannot.
_NEVER_SHOWN = frozenset(
    "annotation annotation-xml applet audio canvas datalist embed head iframe meter mphantom noembed "  # noqa: SIM905
    "noframes noscript object progress rp script style svg template title video".split()
)
_CONDITIONAL = frozenset({"details", "dialog", "select"})
_NOTABLE_ATTRIBUTES = PRESENTATION_ATTRIBUTES | {"popover"}
_CACHE_ENTRIES = 4_096
_URL_NOISE = re.compile(r"[\t\r\n]")
_URL_UNSAFE = re.compile(r"""[^!-~]+|["<>]""")


class Sink(Protocol):
    def open(self, element: Element, look: Look) -> None: ...
    def text(self, data: str, look: Look) -> None: ...
    def close(self, element: Element, look: Look) -> None: ...


def walk_visible(html: str, sink: Sink, budget: Budget) -> None:
    """Raises `TooComplex` at a limit. What the sink was given until then is sound."""
    document = parse_html(html, budget)
    styles = _Styles(*match_rules(document, budget), budget)
    stack: list[tuple[Element, Look, Iterator[Node]]] = []
    look = Look(Inherited(), shows_text=True)
    nodes: Iterator[Node] = iter(document)
    count = 0
    while True:
        for node in nodes:
            count += 1
            if not count % 1024:
                budget.check()
                if count > limits.MAX_HTML_NODES:
                    raise TooComplex(f"its HTML has more than {limits.MAX_HTML_NODES:,} parts")
            if type(node) is Text:
                data = node.data
                if look.shows_text:
                    sink.text(data, look)
                elif data.isspace():  # It still keeps the words on either side apart.
                    sink.text(" ", look)
            elif type(node) is Element:
                if len(stack) >= limits.MAX_HTML_DEPTH:
                    raise _too_deep()
                if (inner := styles.look(node, look)) is None:
                    _check_hidden_depth(node, len(stack))
                    continue
                stack.append((node, look, nodes))
                sink.open(node, inner)
                look, nodes = inner, _shown_children(node) if node.tag in _CONDITIONAL else iter(node)
                break
        else:
            if not stack:
                return
            element, outer, nodes = stack.pop()
            sink.close(element, look)
            look = outer


def link_target(element: Element, schemes: tuple[str, ...]) -> str | None:
    """The link's address, escaped so that it cannot pass for prose."""
    url = (element.attr("href") or "").strip()
    if not (url.isascii() and url.isprintable()):
        url = _URL_NOISE.sub("", url)
    if not url[:8].lower().startswith(schemes):
        return None
    url = _URL_UNSAFE.sub(lambda found: quote(found[0], errors="replace"), url)
    return url if len(url) <= limits.MAX_LINK_CHARS else None


def _too_deep() -> TooComplex:
    return TooComplex(f"its HTML nests more than {limits.MAX_HTML_DEPTH} levels deep")


def _check_hidden_depth(element: Element, depth: int) -> None:
    level = [element]
    while level := [child for parent in level for child in parent if type(child) is Element]:
        depth += 1
        if depth >= limits.MAX_HTML_DEPTH:
            raise _too_deep()


def _shown_children(element: Element) -> Iterator[Node]:
    if element.tag == "select":
        shown = element.select_one("option[selected]") or element.select_one("option")
    elif element.attr("open") is not None:
        return iter(element)
    elif element.tag == "details":
        shown = next((child for child in element if type(child) is Element and child.tag == "summary"), None)
    else:
        shown = None
    return iter([shown] if shown else [])


class _Styles:
    """Gives each element its look. Mail repeats its markup, so each kind of element is worked out once."""

    def __init__(self, rules: list[Rule], matched: dict[Element, list[int]], budget: Budget) -> None:
        self._rules = rules
        self._matched = matched
        self._budget = budget
        self._inline: dict[str, tuple[Declaration, ...]] = {}
        self._seen: dict[object, Look | None] = {}
        self._looks: dict[object, Look] = {}
        self._computed: dict[object, Look | None] = {}

    def look(self, element: Element, parent: Look) -> Look | None:
        tag = element.tag
        if tag in _NEVER_SHOWN or element.shadow_root is not None:
            return None
        names = _NOTABLE_ATTRIBUTES.intersection(element.attrs)
        attributes = tuple((name, element.attr(name) or "") for name in sorted(names)) if names else ()
        positions = tuple(self._matched.get(element, ())) if self._matched else ()
        is_link = tag == "a" and element.attr("href") is not None
        style = element.attr("style") or ""
        key = (tag, style, attributes, positions, is_link, parent)
        if key in self._seen:
            return self._seen[key]
        self._budget.check()
        if len(self._seen) >= _CACHE_ENTRIES:
            for cache in (self._seen, self._computed, self._looks, self._inline):
                cache.clear()
        if style not in self._inline:
            if len(style) > limits.MAX_CSS_CHARS or style.count(";") > limits.MAX_CSS_DECLARATIONS:
                raise TooComplex("its styles are too complex")
            self._inline[style] = relevant(parse_declarations(style))
        look = None
        if "popover" not in names:
            defaults = tuple(presentation(tag, dict(attributes), is_link))
            look = self._resolve(tag, defaults, positions, self._inline[style], parent)
        self._seen[key] = look
        return look

    def _resolve(
        self,
        tag: str,
        defaults: tuple[Declaration, ...],
        positions: tuple[int, ...],
        inline: tuple[Declaration, ...],
        parent: Look,
    ) -> Look | None:
        key = (tag, defaults, positions, inline, parent)
        if key in self._computed:
            return self._computed[key]
        rules = [self._rules[position] for position in positions]
        if sum(len(rule.declarations) for rule in rules) > limits.MAX_CSS_DECLARATIONS:
            raise TooComplex("its styles are too complex")
        certain = [d for rule in rules if rule.applies is Applies.ALWAYS for d in rule.declarations]
        look = look_of(tag, [*defaults, *certain, *inline], parent.inherited)
        if look and any(rule.applies is Applies.SOMETIMES for rule in rules):
            # A rule that holds on only some screens can hide text, but cannot reveal it.
            every = [d for rule in rules for d in rule.declarations]
            other = look_of(tag, [*defaults, *every, *inline], parent.inherited)
            if other is None or (look.shows_text and not other.shows_text):
                look = other
        if look:
            look = self._looks.setdefault((look.inherited, look.shows_text, look.display), look)
        self._computed[key] = look
        return look
