"""Cleans the HTML of an outgoing mail, so that the person who approves it sees all that it holds."""

from html import escape

from turbohtml import Element

from connectors.mail.compose import check_body
from connectors.mail.html.appearance import Look
from connectors.mail.html.boxes import BLOCKS
from connectors.mail.html.document import Budget
from connectors.mail.html.walk import link_target, walk_visible
from connectors.mail.limits import TooComplex
from connectors.mail.text import clean_text

_KEPT = frozenset(
    "a b blockquote br caption code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i li ol p pre s strong "  # noqa: SIM905
    "sub sup table tbody td tfoot th thead tr u ul".split()
)
_RENAMED = {"strike": "s", "ins": "u", "tt": "code", "kbd": "code", "samp": "code", "cite": "i"}
_CONTROLS = frozenset({"button", "select", "textarea"})
_VOID = frozenset({"br", "hr"})
_NUMBERS = {"td": ("colspan", "rowspan"), "th": ("colspan", "rowspan"), "ol": ("start",)}
_SCHEMES = ("http://", "https://", "mailto:")
_MAX_PASSES = 8


def clean_html(html: str) -> str:
    """Return the HTML with only basic formatting and links, and no hidden text. Cleaning twice changes nothing."""
    html = check_body(html)
    budget = Budget()
    # Taking a tag away can change how its neighbours parse, so clean until the result reads as itself.
    for _ in range(_MAX_PASSES):
        writer = _Writer()
        try:
            walk_visible(html, writer, budget)
        except TooComplex as limit:
            raise ValueError(f"The mail cannot be sent, because {limit}.") from None
        cleaned = "".join(writer.pieces).strip()
        if cleaned == html:
            return check_body(cleaned)
        html = cleaned
    raise ValueError("The mail cannot be sent, because its HTML tags are too badly nested.")


class _Writer:
    """A `Sink` that writes the visible text out again as HTML, with only the allowed tags."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._open: list[tuple[str, int, int]] = []  # The tag written, its piece, and the words before it.
        self._words = 0
        self._controls = 0

    def open(self, element: Element, look: Look) -> None:
        source = element.tag
        self._controls += source in _CONTROLS
        tag = _RENAMED.get(source, source)
        if tag not in _KEPT:
            tag = "div" if source in BLOCKS and source != "body" else ""
        attributes = ""
        if tag == "a":
            url = link_target(element, _SCHEMES)
            tag, attributes = ("a", f' href="{escape(url)}"') if url else ("", "")
        for name in _NUMBERS.get(tag, ()):
            value = element.attr(name) or ""
            if value.isascii() and value.isdigit() and len(value) < 4:
                attributes += f' {name}="{value}"'
        if self._controls:
            tag = ""
        self._open.append((tag, len(self.pieces), self._words))
        if tag:
            self.pieces.append(f"<{tag}{attributes}>")

    def text(self, data: str, look: Look) -> None:
        if self._controls:
            return
        data = clean_text(data)
        if self.pieces and self.pieces[-1] == "<pre>":  # A parser drops one line break here on each pass.
            data = data.lstrip("\n")
        if data:
            self._words += not data.isspace()
            self.pieces.append(escape(data, quote=False))

    def close(self, element: Element, look: Look) -> None:
        self._controls -= element.tag in _CONTROLS
        tag, start, words = self._open.pop()
        if tag == "a" and words == self._words:
            self.pieces[start] = ""  # An address with no text would travel unseen.
        elif tag and tag not in _VOID:
            self.pieces.append(f"</{tag}>")
