"""Finds the secrets in a text, and replaces them with markers."""

import re
from bisect import bisect_right
from enum import Enum
from typing import NamedTuple, Self

from connectors.mail.sign_in.codes import find_codes
from connectors.mail.sign_in.console_links import find_console_links
from connectors.mail.sign_in.cues import Cue, Cues, Span, beyond_ascii, find_cues, meanings_of
from connectors.mail.sign_in.links import find_sign_in_links, find_urls
from connectors.mail.sign_in.meanings import TRIGGERS


class Kind(Enum):
    """What a secret is. The value is the marker that replaces it."""

    CODE = "[sign-in code hidden]"
    LINK = "[sign-in link hidden]"
    CONSOLE_LINK = "[Console account link hidden]"


class Secret(NamedTuple):
    """Where a secret stands in a text, and what kind it is."""

    start: int
    end: int
    kind: Kind


_CONTEXT_CHARS = 1000
_REPEAT_REACH = 900
_INVISIBLE = "\xad\u034f\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
# The marks before quoted lines, also where a snippet has joined the lines, and characters that take no room.
_NOISE = re.compile(rf"[{_INVISIBLE}\r\u0300-\u036f]+|(?<=[\n ])(?:> ?)+")
_WIDE = re.compile(
    "[\xa0\u2002-\u200a\u2010\u2011\u202f\u3000\uff03-\uff07\uff0a\uff0b\uff0d-\uff19\uff20-\uff5a]+"
)
_NARROW = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5B)}
    | dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x3000], ord(" "))
    | dict.fromkeys([0x2010, 0x2011], ord("-"))
)
_UNUSUAL = re.compile(f"[{_INVISIBLE}\u0300-\u036f{_WIDE.pattern[1:-2]}]")
_SEPARATORS = re.compile(r"[\s|-]+")


class Plain:
    """A text without quote marks and invisible characters, and with full-width characters made ordinary."""

    def __init__(self, text: str) -> None:
        self._positions: list[int] = []  # Where something was left out.
        self._left_out = [0]  # How much had been left out by then.
        unusual = _UNUSUAL.search(beyond_ascii(text))
        if unusual:
            text = _WIDE.sub(lambda run: run[0].translate(_NARROW), text)
        if unusual or "\r" in text or "\n>" in text or " > " in text:
            text = _NOISE.sub(self._leave_out, text)
        self.text = text

    def _leave_out(self, noise: re.Match[str]) -> str:
        """Record where a match is removed, for `original`, and return its empty replacement."""
        self._positions.append(noise.start() - self._left_out[-1])
        self._left_out.append(self._left_out[-1] + len(noise[0]))
        return ""

    def original(self, span: Span) -> Span:
        """Return the span of the original text that this span of the plain text came from."""
        first, last = (
            at + self._left_out[bisect_right(self._positions, at)] for at in (span[0], span[1] - 1)
        )
        return first, last + 1


class Passage(NamedTuple):
    """A text with its links and cues found."""

    text: str
    urls: list[Span]
    # The text with its links blanked out, and the cues in that.
    prose: str
    cues: list[Cue]

    @classmethod
    def of(cls, text: str) -> Self:
        urls = find_urls(text)
        prose = _without_urls(text, urls)
        return cls(text, urls, prose, find_cues(prose) if prose else [])


class Scanner:
    """Finds and masks secrets. Use one for all the texts of a tool call, and then drop it.

    It remembers its work on short texts, because a subject and a snippet are each judged, masked, and taken as
    the context of other texts.
    """

    def __init__(self) -> None:
        self._passages: dict[str, Passage] = {}
        self._secrets: dict[tuple[str, str], list[Secret]] = {}

    def passage(self, text: str) -> Passage:
        """Return the text with its links and cues found."""
        if (passage := self._passages.get(text)) is None:
            passage = Passage.of(text)
            if len(text) <= _CONTEXT_CHARS:
                self._passages[text] = passage
        return passage

    def find(self, text: str, *, context: str = "") -> list[Secret]:
        """Return the secrets in `text`, in order and without overlaps.

        `context` is other text of the same item that may hold the cue, such as the subject of a body.
        """
        if not text:
            return []
        context = context[:_CONTEXT_CHARS]
        if len(text) > _CONTEXT_CHARS:
            return self._search(text, context)
        if (found := self._secrets.get((text, context))) is None:
            found = self._secrets[text, context] = self._search(text, context)
        return found

    def mask(self, text: str, *, context: str = "", only_console: bool = False) -> str:
        """Replace each secret with its kind's marker. With `only_console`, other sites' secrets stay."""
        pieces: list[str] = []
        position = 0
        for start, end, kind in (
            _merged(_console_links(text)) if only_console else self.find(text, context=context)
        ):
            pieces += (text[position:start], kind.value)
            position = end
        return "".join(pieces) + text[position:] if pieces else text

    def _search(self, text: str, context: str) -> list[Secret]:
        found, plain = _console_links(text), Plain(text)
        links, codes = _links_and_codes(
            self.passage(plain.text), self.passage(context and Plain(context).text)
        )
        if links or codes:
            found += [Secret(*plain.original(span), Kind.LINK) for span in links]
            found += [Secret(*plain.original(span), Kind.CODE) for span in codes]
        return _merged(found) if len(found) > 1 else found


def find(text: str, *, context: str = "") -> list[Secret]:
    """Return the secrets in a single text. See `Scanner.find`."""
    return Scanner().find(text, context=context)


def mask(text: str, *, context: str = "", only_console: bool = False) -> str:
    """Mask the secrets in a single text. See `Scanner.mask`."""
    return Scanner().mask(text, context=context, only_console=only_console)


def _console_links(text: str) -> list[Secret]:
    return [Secret(start, end, Kind.CONSOLE_LINK) for start, end in find_console_links(text)]


def _merged(found: list[Secret]) -> list[Secret]:
    """Sort secrets and join those that overlap. A joined one is a Console link if any part of it is."""
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: (secret.start, -secret.end)):
        if merged and secret.start < merged[-1].end:
            last = merged[-1]
            kind = secret.kind if secret.kind is Kind.CONSOLE_LINK else last.kind
            merged[-1] = Secret(last.start, max(last.end, secret.end), kind)
        else:
            merged.append(secret)
    return merged


def _without_urls(text: str, urls: list[Span]) -> str:
    """Blank out the text's links, keeping positions. A link's words are not cues, and its parts are not codes."""
    pieces: list[str] = []
    position = 0
    for start, end in urls:
        pieces += (text[position:start], "\0" * (end - start))
        position = end
    return "".join(pieces) + text[position:] if pieces else text


def _links_and_codes(passage: Passage, context_passage: Passage) -> tuple[list[Span], list[Span]]:
    """Return where the passage has sign-in links and codes, including repeats of a code found in its context."""
    text, urls, prose, own = passage
    _, _, context, other = context_passage
    if not (urls or own or other):
        return [], []
    cues = Cues(own, meanings_of(other))
    links = list(find_sign_in_links(text, prose, urls, cues)) if urls else []
    codes = find_codes(prose, cues)

    # Each value is looked for again: near where it was found, or in the whole text if it was found in the context.
    ranges: dict[str, list[Span]] = {}
    for start, end in sorted(codes + links):
        known = ranges.setdefault(text[start:end], [])
        # Go on from where the last range for this value ends, so that no text is searched twice.
        searched = known[-1][1] - (end - start) if known else 0
        known.append((max(start - _REPEAT_REACH, searched), end + _REPEAT_REACH))
    if cues.context & TRIGGERS:
        for start, end in find_codes(context, Cues(other, cues.meanings(0, _CONTEXT_CHARS))):
            ranges[context[start:end]] = [(0, len(text))]
    for value, known in ranges.items():
        for span in (span for start, end in known for span in _repeats(text, value, start, end)):
            # A link that carries the code signs in as well as the code does.
            at = bisect_right(urls, (span[0], len(text))) - 1
            if at >= 0 and span[0] < urls[at][1]:
                links.append(urls[at])
            else:
                codes.append(span)
    return links, codes


def _repeats(text: str, value: str, start: int, end: int) -> list[Span]:
    """Return where the value stands as a whole word between `start` and `end`, with its separators or without."""
    found = []
    for form in {value, _SEPARATORS.sub("", value)}:
        at = text.find(form, start, end) if len(form) >= 4 else -1
        while at >= 0:
            after = at + len(form)
            if not any(
                edge.isascii() and edge.isalnum() for edge in (text[at - 1 : at], text[after : after + 1])
            ):
                found.append((at, after))
            at = text.find(form, after, end)
    return found
