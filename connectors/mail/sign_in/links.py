"""Finds the links in a text, even wrapped ones, and decides which of them would sign their reader in."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from urllib.parse import unquote

from connectors.mail.sign_in import signals, vocabulary
from connectors.mail.sign_in.cues import Cues, Phrases, Span
from connectors.mail.sign_in.meanings import LINK_LABELS, TRIGGERS
from connectors.mail.sign_in.search_terms import is_word

_SIGN_IN_URL, _LIKELY_URL, _POSSIBLE_URL, _HARMLESS_URL = 1, 2, 4, 8
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ESCAPE = re.compile(r"%(?:25)*[0-9A-Fa-f]{2}")
_URL_HOST = re.compile(r"\A(?:[\w+-]+://)?[^/?#]*")
_CAMPAIGN = re.compile(r"\b(?:utm_\w+|mc_[ce]id|[fg]b?clid|source|campaign|lang|locale|email)=[^&]*")
_PIECES = re.compile(r"[A-Za-z0-9]{6,}")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]{1,19}(?:[A-Z][a-z]{3,}){0,3}[0-9]{0,2}|[0-9]{1,15}")
_NAMED_TOKEN = re.compile(r"(?i:token|code|key|otp|hash|secret|ticket|pin|\b[tkc])=[^&]")
_OTHER_TOKEN = re.compile(
    r"[/=][0-9]{6,}+/?(?:&|\Z)|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}|[/=](?:[A-Z0-9]{4}-)+[A-Z0-9]{4}"
)
# Base64, whose "-" and "_" could otherwise cut it into pieces that look like words.
_LONG_TOKEN = re.compile(r"(?<![\w-])(?=[\w-]{0,40}[0-9])(?=[\w-]{0,40}[A-Z])[\w-]{20,}", re.ASCII)
_LAST_PART = re.compile(r"[/=][A-Za-z-]*[0-9A-Z][\w-]*[.…/]*\Z")


@cache
def _url_phrases() -> Phrases:
    """Return the vocabulary's words for a link's path, ready for searching."""
    return Phrases(
        {
            _SIGN_IN_URL: vocabulary.SIGN_IN_URL_WORDS,
            _LIKELY_URL: vocabulary.LIKELY_URL_WORDS,
            _POSSIBLE_URL: vocabulary.POSSIBLE_URL_WORDS,
            _HARMLESS_URL: vocabulary.HARMLESS_URL_WORDS,
        }
    )


def find_sign_in_links(text: str, prose: str, urls: list[Span], cues: Cues) -> Iterator[Span]:
    """Yield those of `urls` that are secrets. `prose` is the text with its links blanked out."""
    for (start, end), found in candidates(text, prose, urls, cues):
        if signals.score("link", found) > 0:
            yield start, end_of_secret_link(text, end)


def candidates(text: str, prose: str, urls: list[Span], cues: Cues) -> Iterator[tuple[Span, list[str]]]:
    """Yield each link with a token whose address or surroundings mention signing in, with its signals."""
    with_words = _urls_with_words(text, urls)
    hints = Cues([cue for cue in cues.all if cue[2] & TRIGGERS], cues.context)
    for at, (start, end) in enumerate(urls):
        is_hinted = cues.context & TRIGGERS or hints.between(
            start - signals.NEAR_BEFORE, end + signals.NEAR_AFTER
        )
        if at in with_words or is_hinted:
            url = unquote(unquote(text[start:end].replace("\n", "").replace(" ", "")))
            path, is_cut = _CAMPAIGN.sub("", _URL_HOST.sub("", url)), len(text) - end <= 3
            if _has_token(path) or (is_cut and _LAST_PART.search(path[-40:])):
                previous_end = urls[at - 1][1] if at else 0
                yield (start, end), _of_path(path) + _of_text(prose, (start, end), previous_end, cues)


def _urls_with_words(text: str, urls: list[Span]) -> set[int]:
    """Return the indexes of the links that have a word about signing in. One search serves all of them."""
    readable = [
        _ESCAPE.sub(" ", url) if "%" in url else url
        for url in (text[a:b].replace("\n", "").replace(" ", "") for a, b in urls)
    ]
    ends = list(accumulate(len(url) + 1 for url in readable))
    found = _url_phrases().find(" ".join(readable))
    return {bisect_right(ends, start) for start, _, meaning in found if meaning != _HARMLESS_URL}


def _is_token(piece: str) -> bool:
    """Return whether a run of letters and digits looks random, and not like a word or a number."""
    if len(piece) >= 12 and piece.isalpha() and piece.islower():
        return not is_word(piece)
    return len(piece) >= 8 and not _WORD_OR_NUMBER.fullmatch(piece)


def _has_token(path: str) -> bool:
    """Return whether a link's path and query carry anything that could be a token."""
    return bool(
        _NAMED_TOKEN.search(path) or _OTHER_TOKEN.search(path) or any(map(_is_token, _PIECES.findall(path)))
    )


def _of_path(path: str) -> list[str]:
    """Return the signals from a link's path and query."""
    # Tokens are left out, because one may spell a word by chance.
    readable = _PIECES.sub(lambda piece: " " if _is_token(piece[0]) else piece[0], _LONG_TOKEN.sub(" ", path))
    words = _url_phrases().meanings(_CAMEL_CASE.sub(" ", readable.replace("ticket=", "")))
    facts = {
        "sign-in word": words & _SIGN_IN_URL,
        "likely word": words & _LIKELY_URL,
        "possible word": words & _POSSIBLE_URL,
        "harmless word": words & _HARMLESS_URL,
        "named token": _NAMED_TOKEN.search(path),
        "no token but a number": not any(map(_is_token, _PIECES.findall(path))),
    }
    return signals.of_facts("address", facts)


def _of_text(prose: str, url: Span, previous_end: int, cues: Cues) -> list[str]:
    """Return the signals from the text around a link. `previous_end` is where the link before it ends."""
    start = url[0]
    # A button's label, or the words that lead up to the link. Those before an earlier link are that link's.
    _, label_end, label = cues.last_before(start, LINK_LABELS, reach=min(start - previous_end, 200))
    layout = {"first link": not previous_end, "button": prose[start - 1 : start] == "<"}
    return [
        *signals.of_facts("layout", layout),
        *signals.of_meanings(
            name=label * (start - label_end <= 20),
            label=label,
            before=cues.meanings(max(previous_end, start - 200), start),
        ),
        *signals.of_surroundings(url, cues),
    ]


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
    """Return where every link in the text is, in order, including the lines that it was wrapped onto."""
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
    """Return where a link ends, following it onto further lines and leaving out final punctuation."""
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
    """Return where a link that is known to be a secret ends, counting a doubtful piece after it as a part of it."""
    rest = _NEXT_WORD.match(text, end)
    return rest.end() if rest else end
