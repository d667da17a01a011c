"""Finds cues, which are the vocabulary's phrases in a text, in one pass however many phrases there are."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, MatchKind

from connectors.mail.sign_in import vocabulary
from connectors.mail.sign_in.meanings import (
    ACCOUNT,
    ACTION,
    CODE,
    CONFIRM,
    KEEP_PRIVATE,
    NEVER_ASKED,
    OTHER_LABEL,
    OTHER_PURPOSE,
    OTHER_USE,
    PASSWORD,
    RENEW,
    SIGN_IN,
)

Span = tuple[int, int]
Cue = tuple[int, int, int]  # Its start, its end and its meanings.

_CHOICE = re.compile(r"\{([^{}]*)\}")
_ACTIONS = ((CONFIRM, ACCOUNT), (RENEW, PASSWORD))
_NOT_PART_OF_ACTION = CODE | SIGN_IN
_SAME_CLAUSE = re.compile(r"[^.,;:!?\n|<>()\0。、，：！？]{0,22}")
_REST_OF_WARNING = re.compile(r"[^.!。！\n:：0-9]{1,100}+(?![:：0-9])")
_ASCII = bytes(range(128))
_EAST_ASIAN = re.compile("[\u3040-\u9fff]")
_TO_TRADITIONAL = {ord(pair[0]): pair[1] for pair in vocabulary.TRADITIONAL.split()}


def _plain_letter(byte: int) -> int:
    """Return the byte for a Latin-1 letter or digit without its accent, and a space for anything else."""
    letter = unicodedata.normalize("NFD", chr(byte))[0]
    return ord(letter if letter.isascii() and letter.isalnum() else " ")


_PLAIN_LETTERS = bytes(map(_plain_letter, range(256)))
_PLAIN_LETTERS = _PLAIN_LETTERS[:0xDF] + b"s" + _PLAIN_LETTERS[0xE0:]  # The German sharp s.


def fold(text: str) -> bytes:
    """Return the text as phrases are matched in it: each character as an unaccented letter, a digit or a space.

    Positions stay the same. Each word starts with a capital, so that a phrase can match only at the start of a
    word. A leading space would not do: two phrases in a row would both need the one space between them.
    """
    return text.encode("latin-1", "replace").translate(_PLAIN_LETTERS).title() + b" "


def beyond_ascii(text: str) -> str:
    """Return only the text's non-ASCII characters. They are usually few, so a pattern searches them much sooner."""
    return "" if text.isascii() else text.encode(errors="replace").translate(None, _ASCII).decode()


def _expand(phrase: str) -> Iterator[str]:
    """Yield every spelling of a phrase that has choices such as "{a|b}"."""
    if choice := _CHOICE.search(phrase):
        endings = list(_expand(phrase[choice.end() :]))
        for option in choice[1].split("|"):
            yield from (phrase[: choice.start()] + option + ending for ending in endings)
    else:
        yield phrase


def phrases_in(listing: str) -> Iterator[str]:
    """Yield each phrase of one of the vocabulary's listings, with its choices expanded."""
    # A line that is indented further continues the line before it.
    listing = re.sub(r"(?<=\|)\n {12}", "", listing)
    for entry in re.split(r"[,\n]", re.sub(r"\n {12}", " ", listing)):
        yield from (" ".join(phrase.split()) for phrase in _expand(entry) if phrase.strip())


def _pattern(phrase: str) -> bytes:
    """Return the bytes to search a folded text for. A "*" at either end lets the word go on there."""
    pattern = b" ".join(fold(phrase).split())
    if phrase.startswith("*"):
        pattern = pattern[:1].lower() + pattern[1:]
    return pattern if phrase.endswith("*") else pattern + b" "


class Phrases:
    """A set of phrases with their meanings, ready to be searched for."""

    def __init__(self, listings: dict[int, str], inherited: int = 0) -> None:
        """`listings` maps meanings to the phrases that have them, written as in `vocabulary`.

        Only the longest phrase matches, so "meeting ID" would lose what "meeting" means. A harmless label
        therefore also gets those of the `inherited` meanings that its own words have.
        """
        inner = (
            Phrases({key: listing for key, listing in listings.items() if key & inherited})
            if inherited
            else None
        )
        latin: dict[bytes, int] = {}
        east_asian: dict[str, int] = {}
        for listed, listing in listings.items():
            for phrase in phrases_in(listing):
                meaning = listed
                if inner and listed & OTHER_LABEL:
                    meaning |= inner.meanings(phrase) & inherited
                if _EAST_ASIAN.search(phrase):
                    for form in (phrase, phrase.translate(_TO_TRADITIONAL)):
                        east_asian[form] = east_asian.get(form, 0) | meaning
                else:
                    # A word that may end or begin a compound may also stand alone.
                    for pattern in {_pattern(phrase), _pattern(phrase.lstrip("*"))}:
                        latin[pattern] = latin.get(pattern, 0) | meaning
        self._latin = BytesAhoCorasick(list(latin), MatchKind.LeftmostLongest)
        self._latin_meanings = list(latin.values())
        self._east_asian = AhoCorasick(list(east_asian), MatchKind.LeftmostLongest)
        self._east_asian_meanings = list(east_asian.values())

    def find(self, text: str) -> list[Cue]:
        """Return each phrase found in the text, in order, as its start, end and meanings."""
        meanings = self._latin_meanings
        found = [
            (start, end - 1, meanings[at])
            for at, start, end in self._latin.find_matches_as_indexes(fold(text))
        ]
        if self._east_asian_meanings and _EAST_ASIAN.search(beyond_ascii(text)):
            meanings = self._east_asian_meanings
            matches = self._east_asian.find_matches_as_indexes(text.encode(errors="replace").decode())
            if matches:
                found += [(start, end, meanings[at]) for at, start, end in matches]
                found.sort()
        return found

    def meanings(self, text: str) -> int:
        """Return the meanings of all the phrases in the text, combined."""
        return meanings_of(self.find(text))


def meanings_of(cues: list[Cue]) -> int:
    """Combine the meanings of these cues into one set of bits."""
    meanings = 0
    for cue in cues:
        meanings |= cue[2]
    return meanings


def find_cues(text: str) -> list[Cue]:
    """Return the text's cues, in order.

    "Confirm" beside "account", or "forgot" beside "password", also gets the meaning ACTION.
    """
    cues = _text_phrases().find(text)
    meanings = meanings_of(cues)
    if meanings & NEVER_ASKED:
        cues = _without_footer_warnings(text, cues)
    for verb, thing in _ACTIONS:
        if not (meanings & verb and meanings & thing):
            continue
        found = [
            at for at, cue in enumerate(cues) if cue[2] & (verb | thing) and not cue[2] & _NOT_PART_OF_ACTION
        ]
        for left, right in pairwise(found):
            first, second = cues[left], cues[right]
            is_pair = (first[2] & verb and second[2] & thing) or (first[2] & thing and second[2] & verb)
            if is_pair and _SAME_CLAUSE.fullmatch(text, first[1], max(first[1], second[0])):
                cues[right] = (second[0], second[1], second[2] | ACTION)
    return cues


def _without_footer_warnings(text: str, cues: list[Cue]) -> list[Cue]:
    """Leave out the cues in the rest of a sentence such as "We never ask for your password"."""
    kept, warning_end = [], 0
    for cue in cues:
        if cue[2] & NEVER_ASKED and (rest := _REST_OF_WARNING.match(text, cue[1])):
            warning_end = rest.end()
        if cue[0] >= warning_end or cue[2] & KEEP_PRIVATE:
            kept.append(cue)
    return kept


@cache
def _text_phrases() -> Phrases:
    """Return the vocabulary, ready for searching. It is built on first use, so that other commands start no slower."""
    return Phrases(vocabulary.PHRASES, inherited=OTHER_USE | OTHER_PURPOSE)


class Cues:
    """The cues of one text, to be looked up by position."""

    def __init__(self, found: list[Cue], context: int) -> None:
        self.all = found
        self.context = context  # The meanings in the item's other text.

    def between(self, start: int, end: int) -> list[Cue]:
        """Return the cues that begin in this range."""
        return self.all[bisect_left(self.all, (start,)) : bisect_left(self.all, (end,))]

    def meanings(self, start: int, end: int) -> int:
        """Return the combined meanings of the cues that begin in this range."""
        return meanings_of(self.between(start, end))

    def last_before(self, position: int, meanings: int, *, reach: int) -> Cue:
        """Return the nearest cue within `reach` before this position that has one of these meanings, or (0, 0, 0)."""
        earlier = reversed(self.between(position - reach, position))
        return next((cue for cue in earlier if cue[2] & meanings and cue[1] <= position), (0, 0, 0))
