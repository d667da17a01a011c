"""Parses a mail's HTML, and finds which rules of its style sheets match each element."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterator

from turbohtml import Document, Element, IncrementalParser
from turbohtml.convert import css_specificity

from connectors.mail import limits
from connectors.mail.html.css_cascade import relevant
from connectors.mail.html.css_parser import Applies, Rule, media_applies, parse_sheet, split_list
from connectors.mail.limits import TooComplex

_CHUNK_CHARS = 8_192
_DOCTYPE = re.compile(r"\s{0,200}<!doctype[^>]{0,200}>", re.IGNORECASE)
_NAME = re.compile(r"[.#][\w-]+")
_PLAIN_SELECTOR = re.compile(r"[\w\s.#>*-]+")
_LINK_STATE = re.compile(r":(?:any-)?link\b", re.IGNORECASE)
_FIRST_LINE = re.compile(r"::?first-line$", re.IGNORECASE)
_PSEUDO_ELEMENT = re.compile(r"::?(?:before|after|first-letter)$", re.IGNORECASE)
_ABOVE_ANY_SELECTOR = (1_000_000, 0, 0)
_POSITIONAL = re.compile(r"[+~\\]|-child|:has", re.IGNORECASE)
_FIRST_OF_HEAD = "html > body > :first-child:is(base, link, meta, noscript, script, style, template, title)"
_MAX_MATCHES = 5_000_000


class Budget:
    """The processor time that one mail's HTML may take.

    It counts only this thread's time, so that a busy machine does not make a mail unreadable.
    """

    def __init__(self) -> None:
        self._deadline = time.thread_time() + limits.HTML_BASE_SECONDS

    def allow(self, chars: int) -> None:
        """Add the time that this many more characters of HTML may take."""
        self._deadline += chars * limits.HTML_SECONDS_PER_MILLION_CHARS / 1e6

    def check(self) -> None:
        """Raise `TooComplex` if the time is used up."""
        if time.thread_time() > self._deadline:
            raise TooComplex("its HTML is too complex")


def parse_html(html: str, budget: Budget) -> Document:
    if len(html) > limits.MAX_HTML_CHARS:
        raise TooComplex(f"its HTML is longer than {limits.MAX_HTML_CHARS:,} characters")
    # Mail is shown inside a page. In a head, text would fall out of <noscript> and into the body.
    doctype = _DOCTYPE.match(html)
    # In chunks, because the parser is quadratic on some unclosed tags and cannot be interrupted.
    parser = IncrementalParser(positions=False)
    parser.feed(f"{doctype[0] if doctype else ''}<body>")
    for start in range(0, len(html), _CHUNK_CHARS):
        budget.check()
        chunk = html[start : start + _CHUNK_CHARS]
        parser.feed(chunk)
        budget.allow(len(chunk))
    return parser.close()


def match_rules(document: Document, budget: Budget) -> tuple[list[Rule], dict[Element, list[int]]]:
    """Return the style rules in rising order of priority, and for each element the positions of those that match."""
    ranked = [rule for _, rule in sorted(_ranked_rules(document, budget), key=lambda pair: pair[0])]
    index = _index(document) if ranked else {}
    by_position = _positional_matches(document, {rule.selector for rule in ranked}, index, budget)
    rules: list[Rule] = []
    matched: dict[Element, list[int]] = defaultdict(list)
    count = 0
    for rule in ranked:
        always, sometimes = by_position.get(rule.selector) or (
            _select(document, rule.selector, index, budget),
            (),
        )
        for elements, applies in ((always, rule.applies), (sometimes, Applies.SOMETIMES)):
            if not elements:
                continue
            count += len(elements)
            if count > _MAX_MATCHES:
                raise TooComplex("its style sheets are too complex")
            for element in elements:
                matched[element].append(len(rules))
            rules.append(rule._replace(applies=applies))
    return rules, matched


def _positional_matches(
    document: Document, selectors: set[str], index: dict[str, list[Element]], budget: Budget
) -> dict[str, tuple[Collection[Element], Collection[Element]]]:
    """For each selector that depends on an element's siblings, return what it always matches and what only may.

    `parse_html` puts the head's elements at the start of the body, where they shift :first-child and the like.
    They are moved to the head one by one, since any number of them may have been there.
    """
    if not (positional := list(filter(_POSITIONAL.search, selectors))):
        return {}
    always = {selector: set(_select(document, selector, index, budget)) for selector in positional}
    ever = {selector: set(elements) for selector, elements in always.items()}
    head = document.select_one("head")
    while head is not None and (first := document.select_one(_FIRST_OF_HEAD)) is not None:
        head.append(first)
        for selector in positional:
            elements = _select(document, selector, index, budget)
            always[selector].intersection_update(elements)
            ever[selector].update(elements)
    return {selector: (always[selector], ever[selector] - always[selector]) for selector in positional}


def _ranked_rules(document: Document, budget: Budget) -> Iterator[tuple[tuple[int, int, int], Rule]]:
    """Yield a rule for each single selector whose declarations can hide text, with its specificity."""
    for rule in _sheet_rules(document):
        budget.check()
        if not (declarations := relevant(rule.declarations)):
            continue
        selectors = []
        applies = rule.applies
        for text in split_list(rule.selector):
            selector, first_lines = _FIRST_LINE.subn("", _LINK_STATE.sub("[href]", text))
            if first_lines:
                applies = Applies.SOMETIMES
            selector, pseudo_elements = _PSEUDO_ELEMENT.subn(":is(*)", selector)
            try:
                specificity = css_specificity(selector)[0]
            except ValueError:
                # A browser that rejects one selector drops the whole rule, and one that knows it does not.
                applies = Applies.SOMETIMES
                continue
            if not pseudo_elements:
                selectors.append((specificity, selector))
        for specificity, selector in selectors:
            yield specificity, Rule(selector, declarations, applies)
            # Inside @layer, !important wins over every other rule's.
            if rule.in_layer and (important := tuple(d for d in declarations if d.important)):
                yield _ABOVE_ANY_SELECTOR, Rule(selector, important, applies)


def _sheet_rules(document: Document) -> Iterator[Rule]:
    """Yield the rules of every <style> element, in order."""
    size = 0
    for sheet in document.iter_elements("style"):
        text = sheet.text
        size += len(text)
        if size > limits.MAX_CSS_CHARS:
            raise TooComplex(f"its style sheets are longer than {limits.MAX_CSS_CHARS:,} characters")
        applies = media_applies(sheet.attr("media") or "")
        if (sheet.attr("type") or "text/css").lower() != "text/css" or sheet.closest("noscript, template"):
            applies = min(applies, Applies.SOMETIMES)
        try:
            yield from parse_sheet(text, applies)
        except ValueError:
            raise TooComplex("its style sheets nest too deeply") from None


def _index(document: Document) -> dict[str, list[Element]]:
    """Return the elements that have each class and id, under keys such as ".note" and "#top"."""
    index: dict[str, list[Element]] = defaultdict(list)
    for element in document.select("[class], [id]"):
        for name in set((element.attr("class") or "").lower().split()):
            index[f".{name}"].append(element)
        if name := element.attr("id") or "":
            index[f"#{name.lower()}"].append(element)
    return index


def _select(
    document: Document, selector: str, index: dict[str, list[Element]], budget: Budget
) -> list[Element]:
    """Return the elements that match a selector.

    It looks only where the selector's classes and ids are, or a long sheet would cost rules times elements.
    """
    budget.check()
    names = _NAME.findall(selector.lower()) if _PLAIN_SELECTOR.fullmatch(selector) else []
    if not all(name in index for name in names):
        return []
    if not names:
        return document.select(selector)
    if _NAME.search(selector.replace(">", " ").split()[-1]):
        return [element for element in index[names[-1]] if element.matches(selector)]
    found: dict[Element, None] = {}
    for ancestor in index[names[-1]]:
        budget.check()
        found.update(dict.fromkeys(ancestor.select(selector)))
    return list(found)
