"""Decides which links sign a person in: those with a token, whose address or surrounding words say so."""

import re
from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote

from connectors.mail.sign_in import vocabulary
from connectors.mail.sign_in.cues import Cues, Phrases, meanings_of
from connectors.mail.sign_in.vocabulary import (
    ACTION,
    CONFIRM,
    KEEP_PRIVATE,
    MARKER,
    NOT_YOU,
    OPEN,
    OTHER_LINK,
    OTHER_USE,
    SECRET,
    SHORT_LIVED,
    SIGN_IN,
    TALK,
)

Span = tuple[int, int]

_SIGN_IN_URL, _POSSIBLE_URL, _HARMLESS_URL = 1, 2, 4
_ENOUGH_POINTS = 4

_URL_CHARACTER = r"[!#-;=?-Z\\^-z~]"
_AFTER_SCHEME = re.compile(rf"://{_URL_CHARACTER}*+")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+-]{1,19}\Z")
_WITHOUT_SCHEME = re.compile(rf"\.[a-z]{{2,10}}/{_URL_CHARACTER}{{6,}}+")
_HOST = re.compile(r"[A-Za-z0-9.-]{1,80}\Z")
_NEXT_LINE = re.compile(rf" ?\n({_URL_CHARACTER}++)( *(?:\n|\Z)|>)?")
_NEXT_WORD = re.compile(
    r"(?: (?:> )*(?=[\w%&=/.-]{0,80}?(?:[0-9][A-Za-z]|[a-z][0-9]))[\w%&=/.-]{6,}+)+", re.ASCII
)
_WORDS = re.compile(
    r"[(*_-]*(?:[A-Z]?[a-z]+|[A-Z]+|[0-9]{1,2}[.)]|[-=_*]+)(?:['-][A-Za-z][a-z]*)*[,.:;!?)*]*"
)
_URL_HOST = re.compile(r"(?:[\w+-]+://)?[^/?#]*")
_CAMPAIGN = re.compile(r"\b(?:utm_\w+|mc_[ce]id|[fg]b?clid|ref|source|campaign|lang|locale|email)=[^&]*")
_PIECES = re.compile(r"[A-Za-z0-9]{6,}")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]{1,19}(?:[A-Z][a-z]{3,}){0,3}[0-9]{0,2}|[0-9]{1,15}")
_NAMED_TOKEN = re.compile(r"(?i:token|code|key|otp|hash|secret|ticket|pin|\b[tkc])=[^&]")
_LAST_PART = re.compile(r"[/=][A-Za-z-]*[0-9A-Z][\w-]*[.…/]*\Z")


@cache
def _url_phrases() -> Phrases:
    return Phrases(
        {
            _SIGN_IN_URL: vocabulary.SIGN_IN_URL_WORDS,
            _POSSIBLE_URL: vocabulary.POSSIBLE_URL_WORDS,
            _HARMLESS_URL: vocabulary.HARMLESS_URL_WORDS,
        }
    )


def find_urls(text: str) -> list[Span]:
    """Every link in the text, in order, with the lines that it was wrapped onto."""
    if "/" not in text:
        return []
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
        end = _end_of_wrapped(text, start, found.end())
        urls.append((start, end))


def _end_of_wrapped(text: str, start: int, end: int) -> int:
    width = end - start
    while (line := _NEXT_LINE.match(text, end)) and "://" not in line[1][:12]:
        piece, fills_line = line[1], line[2] is not None
        if _WORDS.fullmatch(piece):
            # A piece of a token may look like a word. It is one only if something shows that the link goes on.
            if not (fills_line and (len(piece) == width or line[2] == ">" or text[end - 1] in "=-_%&?")):
                break
        elif not fills_line and len(piece) < 8:
            break
        end, width = line.end(1), len(piece)
    while text[end - 1] in ".,;:!?)'":
        end -= 1
    return max(end, start + 1)


def find_sign_in_links(text: str, urls: list[Span], cues: Cues) -> Iterator[Span]:
    in_text = (cues.context | meanings_of(cues.all)) & (ACTION | SIGN_IN | CONFIRM | SECRET)
    previous_end = 0
    for start, end in urls:
        url = text[start:end].replace("\n", "")
        if "%" in url:
            url = unquote(unquote(url))
        path = url[_URL_HOST.match(url).end() :]  # type: ignore[union-attr]
        words = _url_phrases().meanings(path)
        points = _points_from_text(text, start, end, previous_end, cues) if in_text or words else 0
        if words or points >= _ENOUGH_POINTS:
            path = _CAMPAIGN.sub("", path)
            points += _points_from_path(path)
            if points >= _ENOUGH_POINTS and _has_token(path, cut_off=len(text) - end <= 3):
                # A snippet has spaces where the link was wrapped.
                rest = _NEXT_WORD.match(text, end)
                yield start, rest.end() if rest else end
        previous_end = end


def _is_token(piece: str) -> bool:
    return len(piece) >= 8 and not _WORD_OR_NUMBER.fullmatch(piece)


def _has_token(path: str, *, cut_off: bool) -> bool:
    if _NAMED_TOKEN.search(path) or (cut_off and _LAST_PART.search(path[-40:])):
        return True
    return any(map(_is_token, _PIECES.findall(path))) or bool(re.search(r"[/=][0-9]{6,}/?(?:&|\Z)", path))


def _points_from_path(path: str) -> int:
    # Tokens are left out, because one may spell a word by chance.
    readable = _PIECES.sub(lambda piece: " " if _is_token(piece[0]) else piece[0], path)
    words = _url_phrases().meanings(readable)
    points = 0
    if words & _SIGN_IN_URL:
        points = 4
    elif words & _POSSIBLE_URL:
        points = 3 if _NAMED_TOKEN.search(path) else 2
    return points - 3 if words & _HARMLESS_URL else points


def _points_from_text(text: str, start: int, end: int, previous_end: int, cues: Cues) -> int:
    # The words that lead up to the link: a button's label, or the sentence before it.
    lead_start = max(previous_end, start - 200)
    lead = cues.between(lead_start, start)
    for at in range(len(lead) - 1, -1, -1):
        if lead[at][2] & MARKER:
            lead_start, lead = lead[at][1], lead[at + 1 :]
            break
    named = [cue for cue in lead if cue[2] & (ACTION | SIGN_IN | CONFIRM | OTHER_LINK)]
    points = 0
    if named:
        label_start, label_end, label = named[-1]
        same_line = text.find("\n", label_end, start) < 0
        if label & OTHER_LINK and start - label_end <= (50 if same_line else 20):
            return -3
        line_start = max(text.rfind("\n", lead_start, label_start), lead_start)
        is_button = same_line and start - label_end <= 12 and label_start - line_start <= 12
        if meanings_of(named) & ACTION:
            points = 4 if is_button and label & ACTION else 2 + bool(meanings_of(lead) & OPEN)
        elif label & (SIGN_IN | CONFIRM):
            points = 1
    elif not cues.context & (ACTION | SIGN_IN | SECRET) and not cues.all:
        return 0
    near = cues.meanings(start - 700, end + 400)
    if cues.context & (ACTION | SECRET):
        points += 3 if cues.context & ACTION else 1
    elif points < 2 and near & ACTION:
        points += 2
    elif cues.context & SIGN_IN:
        points += 1
    everywhere = near | cues.context
    if everywhere & (ACTION | SIGN_IN | CONFIRM):
        points += bool(near & SHORT_LIVED) + bool(everywhere & NOT_YOU) + bool(near & KEEP_PRIVATE)
    if cues.context & TALK and not near & (SHORT_LIVED | KEEP_PRIVATE):
        points -= 2
    if everywhere & OTHER_USE and not everywhere & ACTION:
        points -= 2
    return points
