"""Decides which links sign a person in: those with a token, whose address or surrounding words say so."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from urllib.parse import unquote

from connectors.mail.sign_in import vocabulary
from connectors.mail.sign_in.cues import Cue, Cues, Phrases, Span, meanings_of
from connectors.mail.sign_in.terms import is_word
from connectors.mail.sign_in.vocabulary import (
    ACTION,
    ALERT,
    CONFIRM,
    DISCUSSION,
    ENTER,
    KEEP_PRIVATE,
    LONG_LIVED,
    MARKER,
    NOT_YOU,
    OPEN,
    OTHER_CONTENT,
    OTHER_LINK,
    OTHER_PURPOSE,
    OTHER_USE,
    PASSWORD,
    REPORT,
    SECRET,
    SHORT_LIVED,
    SIGN_IN,
    SINGLE_USE,
    TALK,
    WARNINGS,
)

_SIGN_IN_URL, _LIKELY_URL, _POSSIBLE_URL, _HARMLESS_URL = 1, 2, 4, 8
_ENOUGH_POINTS = 4
_ABOUT_SIGNING_IN = SECRET | ACTION | SIGN_IN | CONFIRM | PASSWORD | WARNINGS
_LINK_LABELS = ACTION | SIGN_IN | CONFIRM | PASSWORD | OTHER_LINK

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
_REST_OF_SENTENCE = re.compile(r">? (?:to|para|pour|um) [^\n.<:]{1,60}|>? ?[\u3040-\u9fff]{1,20}")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！\n]")
_MEETING = re.compile(r"https?://[^/]{0,80}/(?:j/|wc?/\d|l/meetup-join|meet/)|https?://meet\.")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ESCAPE = re.compile(r"%(?:25)*[0-9A-Fa-f]{2}")
_URL_HOST = re.compile(r"\A(?:[\w+-]+://)?[^/?#]*")
_CAMPAIGN = re.compile(r"\b(?:utm_\w+|mc_[ce]id|[fg]b?clid|ref|source|campaign|lang|locale|email)=[^&]*")
_PIECES = re.compile(r"[A-Za-z0-9]{6,}")
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]{1,19}(?:[A-Z][a-z]{3,}){0,3}[0-9]{0,2}|[0-9]{1,15}")
_NAMED_TOKEN = re.compile(r"(?i:token|code|key|otp|hash|secret|ticket|pin|\b[tkc])=[^&]")
_OTHER_TOKEN = re.compile(
    r"[/=][0-9]{6,}+/?(?:&|\Z)|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}|[/=](?:[A-Z0-9]{4}-)+[A-Z0-9]{4}"
)
_LAST_PART = re.compile(r"[/=][A-Za-z-]*[0-9A-Z][\w-]*[.…/]*\Z")


@cache
def _url_phrases() -> Phrases:
    return Phrases(
        {
            _SIGN_IN_URL: vocabulary.SIGN_IN_URL_WORDS,
            _LIKELY_URL: vocabulary.LIKELY_URL_WORDS,
            _POSSIBLE_URL: vocabulary.POSSIBLE_URL_WORDS,
            _HARMLESS_URL: vocabulary.HARMLESS_URL_WORDS,
        }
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


def meeting_cues(text: str, urls: list[Span]) -> list[Cue]:
    """A link to a video call shows what a passcode beside it is for, whatever the words around it."""
    return [
        (start, start, OTHER_USE | OTHER_PURPOSE) for start, end in urls if _MEETING.match(text, start, end)
    ]


def find_sign_in_links(text: str, urls: list[Span], cues: Cues) -> Iterator[Span]:
    hints = [cue[0] for cue in cues.all if cue[2] & _ABOUT_SIGNING_IN]
    with_words = _urls_with_words(text, urls)
    last_secret = -1000
    for at, (start, end) in enumerate(urls):
        is_near_hint = bisect_left(hints, start - 700) < bisect_left(hints, end + 400)
        if not (is_near_hint or at in with_words or cues.context & _ABOUT_SIGNING_IN):
            continue
        if _MEETING.match(text, start, end) and at not in with_words:
            continue
        points = _points_from_text(text, (start, end), urls[at - 1][1] if at else 0, cues)
        if start - last_secret <= 200 and points > 0 and cues.meanings(last_secret, start) & ENTER:
            points += 2  # "If the button does not work, paste this link."
        if points >= _ENOUGH_POINTS or at in with_words:
            url = unquote(unquote(text[start:end].replace("\n", "").replace(" ", "")))
            path = _CAMPAIGN.sub("", _URL_HOST.sub("", url))
            points += _points_from_path(path)
            if points >= _ENOUGH_POINTS and _has_token(path, cut_off=len(text) - end <= 3):
                # Once it is known to be a secret, a doubtful piece after it is masked too.
                rest = _NEXT_WORD.match(text, end)
                last_secret = rest.end() if rest else end
                yield start, last_secret


def _urls_with_words(text: str, urls: list[Span]) -> set[int]:
    """The indexes of the links that have a word about signing in. One search serves all of them."""
    readable = [
        _ESCAPE.sub(" ", url) if "%" in url else url
        for url in (text[a:b].replace("\n", "").replace(" ", "") for a, b in urls)
    ]
    ends = list(accumulate(len(url) + 1 for url in readable))
    found = _url_phrases().find(" ".join(readable))
    return {bisect_right(ends, start) for start, _, meaning in found if meaning != _HARMLESS_URL}


def _is_token(piece: str) -> bool:
    if len(piece) >= 12 and piece.isalpha() and piece.islower():
        return not is_word(piece)
    return len(piece) >= 8 and not _WORD_OR_NUMBER.fullmatch(piece)


def _has_token(path: str, *, cut_off: bool) -> bool:
    if _NAMED_TOKEN.search(path) or (cut_off and _LAST_PART.search(path[-40:])):
        return True
    return any(map(_is_token, _PIECES.findall(path))) or bool(_OTHER_TOKEN.search(path))


def _points_from_path(path: str) -> int:
    # Tokens are left out, because one may spell a word by chance.
    readable = _PIECES.sub(lambda piece: " " if _is_token(piece[0]) else piece[0], path)
    words = _url_phrases().meanings(_CAMEL_CASE.sub(" ", readable.replace("ticket=", "")))
    points = 0
    if words & _SIGN_IN_URL:
        points = 4
    elif words & (_LIKELY_URL | _POSSIBLE_URL):
        points = (3 if words & _LIKELY_URL else 2) + bool(_NAMED_TOKEN.search(path))
    return points - 3 if words & _HARMLESS_URL else points


def _points_from_text(text: str, url: Span, previous_end: int, cues: Cues) -> int:
    start, end = url
    # "A new sign-in needs your approval" is no mere alert.
    subject = cues.context & ~ALERT if cues.context & CONFIRM else cues.context
    # The words that lead up to the link: a button's label, or the sentences before it.
    lead = cues.between(max(previous_end, start - 200), start)
    if meanings_of(lead) & MARKER:
        lead = lead[max(at for at, cue in enumerate(lead) if cue[2] & MARKER) + 1 :]
    _, label_end, label = next((cue for cue in reversed(lead) if cue[2] & _LINK_LABELS), (0, 0, 0))
    gap = text[label_end:start] if label else ""
    if (
        label & OTHER_LINK
        and len(gap) <= (20 if "\n" in gap else 50)
        and not (gap[:1] == "." and subject & ACTION)
    ):
        return -3
    # "Click here <link> to reset your password."
    rest = _REST_OF_SENTENCE.match(text, end)
    after = cues.meanings(end, rest.end()) if rest else 0
    if (label & ACTION and start - label_end <= 16 and not subject & DISCUSSION) or (
        after & ACTION and not label
    ):
        return _ENOUGH_POINTS + 1

    near = cues.meanings(start - 700, end + 400)
    everywhere, in_lead = near | subject, meanings_of(lead) | after
    points = _points_from_lead(in_lead, near)
    if (
        text[start - 1 : start] == "<"
        and not after
        and _SENTENCE_END.search(text, label_end or start, start - 2)
    ):
        # A button with a label of its own may have nothing to do with the sentences before it.
        points = min(points, 1 + bool(in_lead & OPEN) + bool(in_lead & ACTION))
    elif label & CONFIRM and gap == " <":
        points += 1  # A button that ends in "Verify" or "Approve".
    is_pointed_at = in_lead & (OPEN | ENTER | CONFIRM | NOT_YOU) or text[
        max(start - 6, 0) : start
    ].rstrip().endswith((":", "："))
    if subject & ACTION:
        is_first_button = (
            previous_end == 0
            and start < 700
            and (text[start - 1 : start] in "<\n" or text[start - 2 : start] in (". ", "。 "))
        )
        points += 3 + bool(is_pointed_at or is_first_button)
    elif subject & (SECRET | SIGN_IN | PASSWORD):
        points += 1 if subject & TALK else 2
    elif subject & CONFIRM or (in_lead & ACTION and is_pointed_at) or (in_lead & PASSWORD and in_lead & OPEN):
        points += 1

    short_lived = bool(near & SHORT_LIVED and not near & LONG_LIVED)
    if short_lived and _says_link_expires(cues.between(start - 400, end + 400)):
        points += 1
    warnings = (
        short_lived
        + bool(near & SINGLE_USE)
        + bool(everywhere & NOT_YOU)
        + bool(near & KEEP_PRIVATE and near & OPEN)
    )
    points += warnings + (warnings >= 2 or (short_lived and bool(everywhere & (ACTION | SIGN_IN | PASSWORD))))
    if not short_lived and (subject & TALK or near & REPORT):
        points -= 3 if subject & DISCUSSION else 2
    topics = cues.meanings(start - 300, start) | cues.in_paragraph(text, start, end) | subject
    if topics & (OTHER_USE | OTHER_CONTENT) and not (in_lead | subject) & ACTION:
        points -= 1 if subject & SIGN_IN or (short_lived and everywhere & NOT_YOU) else 2
    return points


def _says_link_expires(cues: list[Cue]) -> bool:
    return any(
        first[2] & OPEN and second[2] & SHORT_LIVED and second[0] - first[1] <= 25
        for first, second in pairwise(cues)
    )


def _points_from_lead(in_lead: int, near: int) -> int:
    """At most 3, so that words which ordinary mail has too never decide alone."""
    if in_lead & ACTION:
        return 3
    points = 2 * bool(in_lead & (SIGN_IN | PASSWORD)) + bool(in_lead & CONFIRM) + bool(in_lead & OPEN)
    if near & ACTION:
        points += 2
    elif not in_lead & (SIGN_IN | PASSWORD):
        points += bool(near & (SIGN_IN | PASSWORD))
    return min(points, 3)
