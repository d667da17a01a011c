"""Finds the links in a text, also those that were wrapped across lines or have no scheme."""

import re

from connectors.mail.sign_in.cues import Span

_URL_CHARACTER = r"[!#-;=?-Z\\^-z~]"
_AFTER_SCHEME = re.compile(rf"://{_URL_CHARACTER}*+")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+-]{1,19}\Z")
_WITHOUT_SCHEME = re.compile(rf"\.[a-z]{{2,10}}/{_URL_CHARACTER}{{6,}}+")
_HOST = re.compile(r"[A-Za-z0-9.-]{1,80}\Z")
_NEXT_LINE = re.compile(rf" ?\n({_URL_CHARACTER}++)( *(?:\n|\Z)|>)?")
# A snippet has spaces where the link was wrapped. Its pieces have a link's signs, or mix small letters and digits.
_REST_IN_SNIPPET = re.compile(
    rf"(?: (?![a-z]{{2,8}}://)(?={_URL_CHARACTER}{{0,80}}?(?:[\w.][/=&?>]\w|\w>|%[0-9A-F]{{2}}|[0-9][A-Z]+[0-9]\w{{4}}"
    rf"|[0-9][a-z]{{1,3}}[0-9A-Z]|[a-z][0-9]+[A-Za-z]))"
    rf"{_URL_CHARACTER}++)++",
    re.ASCII,
)
_NEXT_WORD = re.compile(
    r"(?: (?:> )*(?=[\w%&=/.-]{0,80}?(?:[0-9][A-Za-z]|[a-z][0-9]))[\w%&=/.-]{6,}+)+", re.ASCII
)
_WORDS = re.compile(
    r"[(*_-]*(?:[A-Z]?[a-z]+|[A-Z]+|[0-9]{1,2}[.)]|[-=_*]+)(?:['-][A-Za-z][a-z]*)*[,.:;!?)*]*"
)


def find_urls(text: str) -> list[Span]:
    """Every link in the text, in order, with the lines that it was wrapped onto."""
    if "/" not in text:
        return []
    is_snippet = "\n" not in text
    urls: list[Span] = []
    end = 0
    while True:
        found = _AFTER_SCHEME.search(text, end)
        start = len(text)
        if found:
            start = found.start()
            if text.endswith("https", end, start):
                start -= 5
            elif scheme := _SCHEME.search(text, max(end, start - 20), start):
                start = scheme.start()
        while bare := _WITHOUT_SCHEME.search(text, end, start):
            host = _HOST.search(text, max(end, bare.start() - 80), bare.start())
            end = bare.end()
            if host:
                urls.append((host.start(), end))
        if not found:
            return urls
        end = found.end()
        if is_snippet and (rest := _REST_IN_SNIPPET.match(text, end)):
            end = rest.end()
        end = _end_of_wrapped(text, start, end)
        urls.append((start, end))


def _end_of_wrapped(text: str, start: int, end: int) -> int:
    width = end - start
    while (line := _NEXT_LINE.match(text, end)) and "://" not in line[1][:12]:
        piece, fills_line = line[1], line[2] is not None
        if (len(piece) <= 40 and _WORDS.fullmatch(piece)) or piece.strip("-=_*") == "":
            # A piece of a token may look like a word. It is one only if something shows that the link goes on.
            if not (fills_line and (len(piece) == width or line[2] == ">" or text[end - 1] in "=-_%&?")):
                break
        elif not fills_line and len(piece) < 8:
            break
        end, width = line.end(1), len(piece)
    while text[end - 1] in ".,;:!?)'":
        end -= 1
    return max(end, start + 1)


def end_of_secret_link(text: str, end: int) -> int:
    """Once a link is known to be a secret, a doubtful piece after it counts as a part of it."""
    rest = _NEXT_WORD.match(text, end)
    return rest.end() if rest else end
