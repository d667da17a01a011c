"""Walks HTML and reports only what a person would see. Both reading and sending go through here."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import Protocol
from urllib.parse import quote

from turbohtml import Element, Node, Text

from connectors.mail import limits
from connectors.mail.html.appearance import PRESENTATION_ATTRIBUTES, Inherited, Look, look_of, presentation
from connectors.mail.html.css_cascade import is_doubtful, relevant
from connectors.mail.html.css_parser import Applies, Declaration, Rule, parse_declarations
from connectors.mail.html.document import Budget, match_rules, parse_html
from connectors.mail.limits import TooComplex

# Gmail strips SVG, and the children of media elements show only where the media cannot.
_NEVER_SHOWN = frozenset(
    "annotation annotation-xml applet audio canvas datalist embed head iframe meter mphantom noembed "  # noqa: SIM905
    "noframes noscript object progress rp script style svg template title video".split()
)
_CONDITIONAL = frozenset({"details", "dialog", "select"})
_NOTABLE_ATTRIBUTES = PRESENTATION_ATTRIBUTES | {"popover"}
_CACHE_ENTRIES = 4_096
_MAX_COMBINED = 4
_MAX_ALTERNATIVES = 256
_URL_NOISE = re.compile(r"[\t\r\n]")
_URL_UNSAFE = re.compile(r"""[^!-~]+|["<>]""")


# Declarations that apply together or not at all, and whether it is in doubt that they apply.
_Group = tuple[tuple[Declaration, ...], bool]


_PAGE = Look(Inherited(), shows_text=True)


class Sink(Protocol):
    """Receives the visible elements and text of a document, in order."""

    def open(self, element: Element, look: Look) -> None: ...
    def text(self, data: str, look: Look) -> None: ...
    def close(self, element: Element, look: Look) -> None: ...


def walk_visible(html: str, sink: Sink, budget: Budget) -> None:
    """Give the sink each element and text of the HTML that a person would see.

    It raises `TooComplex` at a limit. All that the sink was given until then is visible.
    """
    document = parse_html(html, budget)
    styles = _Styles(*match_rules(document, budget), budget)
    stack: list[tuple[Element, Look, Iterator[Node]]] = []
    look = _PAGE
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
    """Return a link's address, escaped so that it cannot pass for prose, or None if it lacks one of `schemes`."""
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
    """Raise `TooComplex` if a hidden element nests so deeply that the parser may have lifted text out of it."""
    level = [element]
    while level := [child for parent in level for child in parent if type(child) is Element]:
        depth += 1
        if depth >= limits.MAX_HTML_DEPTH:
            raise _too_deep()


def _shown_children(element: Element) -> Iterator[Node]:
    """Return the children that a <select>, <details> or <dialog> shows before anyone clicks on it."""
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
        """Return how the element looks inside this parent, or None if nothing in it can show."""
        tag = element.tag
        if tag in _NEVER_SHOWN or element.shadow_root is not None:
            return None
        positions = tuple(self._matched.get(element, ())) if self._matched else ()
        present = element.attrs
        # Most elements of personal mail have no style of their own, and every mail repeats the same few.
        if not (positions or present or parent.alternatives or parent.inherited.variables) and len(tag) < 20:
            return _unstyled_look(tag, parent)
        names = _NOTABLE_ATTRIBUTES.intersection(present)
        attributes = tuple((name, element.attr(name) or "") for name in sorted(names)) if names else ()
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
        """Work out a look from the tag's defaults, the rules at these positions and the inline style, and cache it."""
        key = (tag, defaults, positions, inline, parent)
        if key in self._computed:
            return self._computed[key]
        rules = [self._rules[position] for position in positions]
        if sum(len(rule.declarations) for rule in rules) > limits.MAX_CSS_DECLARATIONS:
            raise TooComplex("its styles are too complex")
        groups = [(defaults, False)]
        for rule in rules:
            if rule.applies is Applies.ALWAYS:
                groups += _by_doubt(rule.declarations)
            else:
                groups.append((tuple(d for d in rule.declarations if not is_doubtful(d)), True))
                groups += [((d,), True) for d in rule.declarations if is_doubtful(d)]
        self._computed[key] = look = self._worst_look(tag, groups + _by_doubt(inline), parent)
        return look

    def _worst_look(self, tag: str, groups: list[_Group], parent: Look) -> Look | None:
        """Work out the element's look with and without its doubtful styles. They can hide text but never reveal it."""
        looks: list[Look] = []
        for declarations in _possible_styles(groups):
            for inherited in (parent.inherited, *parent.alternatives):
                if looks:
                    self._budget.check()
                if (look := look_of(tag, declarations, inherited)) is None:
                    return None
                looks.append(look)
        first, *others = dict.fromkeys(look.inherited for look in looks)
        if len(others) > _MAX_ALTERNATIVES:
            raise TooComplex("its styles are too complex")
        fields = (first, all(look.shows_text for look in looks), looks[0].display, tuple(others))
        return self._looks.setdefault(fields, Look(*fields))


@lru_cache(maxsize=512)
def _unstyled_look(tag: str, parent: Look) -> Look | None:
    """Return the look of an element that has no attributes and matches no rule."""
    look = look_of(tag, presentation(tag, {}, is_link=False), parent.inherited)
    return parent if look and look.inherited == parent.inherited and not parent.display else look


def _by_doubt(declarations: tuple[Declaration, ...]) -> list[_Group]:
    """Make each declaration a group of its own, marked with whether it is doubtful."""
    return [((declaration,), is_doubtful(declaration)) for declaration in declarations]


def _possible_styles(groups: list[_Group]) -> Iterator[list[Declaration]]:
    """Yield the declarations that a browser might apply, starting with only the certain ones.

    Every combination of a few doubtful groups is tried. Of more, each is tried alone, and then all together.
    """
    doubtful = [index for index, (_, in_doubt) in enumerate(groups) if in_doubt]
    count = len(doubtful)
    for size in range(count + 1) if count <= _MAX_COMBINED else (0, 1, count):
        for chosen in map(set, combinations(doubtful, size)):
            yield [
                d
                for at, (group, in_doubt) in enumerate(groups)
                if not in_doubt or at in chosen
                for d in group
            ]
