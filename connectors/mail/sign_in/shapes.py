"""What a code looks like, and the punctuation that stands around one."""

import re
from collections.abc import Iterator

from connectors.mail.sign_in.cues import Span, fold
from connectors.mail.sign_in.vocabulary import NOT_VALUES

_NOT_VALUES = frozenset(fold(NOT_VALUES).split())

# In order: "4 8 2 0", "482.019", "482 019", "K7Q X4M", "K7Q-X4M", "kxqmpt", and one digit at the very end.
_CANDIDATE = re.compile(
    r"""[0-9A-Za-z](?<![0-9A-Za-zÀ-ɏ_@].)(?:
        (?<=[0-9A-Z])(?:(?:(?:\ \|\ |\ {1,3}|\n{1,2}|\ ?-\ ?|\t)[0-9A-Z](?![0-9A-Za-z])){3,11})
      | (?<=[0-9])[0-9]{2}\.[0-9]{3}(?![.,]?[0-9])
      | (?<=[0-9])(?P<grouped>[0-9]{1,4}(?:(?:\ {1,2}|\ [-|]\ |[·–])[0-9]{2,5}(?![0-9A-Za-z分時小]|[:/.,-][0-9])){1,7})
      | (?<=[0-9A-Z])(?P<halves>[0-9A-Z]{2,4}\ [0-9A-Z]{3,5})(?![0-9A-Za-z-]|\ [A-Z]{2})
      | (?![a-z]*+(?![0-9A-Z]|-[0-9A-Za-z]))[0-9A-Za-z]*+(?:-[0-9A-Za-z]++){0,12}+
      | (?<=[a-z])[a-z]{4,11}(?=\ *(?:[\n|]|\Z|[.。](?:\s|\Z))|\ [A-Z][a-z]|\ [a-z]{0,9}[0-9])
      | (?<=[0-9])\Z
    )(?![A-Za-zÀ-ɏ_@])""",
    re.VERBOSE,
)
# Dates, times, amounts, versions and telephone numbers.
OTHER_SHAPE = re.compile(
    r"\d{3}\.\d{3}|"
    r"(?:19|20)\d\d-\d\d?(?:-\d\d?(?:T\d+)?)?|\d\d?-(?:\d\d?|[A-Za-z]{3})-(?:19|20)?\d\d|(?:19|20)\d\d[-–](?:19|20)\d\d"
    r"|(?:\d-)?\d{2,4}[ -]\d{3,4}[ -]\d{4}|\d{1,4}(?:st|nd|rd|th|[ap]m|h\d*|min|px|[kKMG]B)"
    r"|\d+-[A-Za-z][a-z]{2,}(?:-[a-z]+)*"
)
DIGIT = re.compile(r"[0-9]")
YEAR = re.compile(r"(?:19|20)\d\d")

# Quotation marks and the like before a value, and the word "is" in each language.
OPENING = r"[\s|*_\"'“„«「『【\[(>=→👉-]*"
IS = r"(?:\b(?:is|are|be|to|é|e|será|es|son|ist|lautet|lauten|est|est le|es el|é o|sont|voici)|[はが为為是]|です)"
_BEFORE_LOWER_CASE = re.compile(
    rf"(?:{IS}|[:：\n|\]]|\A|[0-9][a-z]{{0,7}} |-[0-9a-z]{{4,5}},? |\d[.)]){OPENING}\Z"
)
LINE_START = re.compile(r"(?:\A|\n|\|)[ \t*_\"“«「【\[•·・▶→■●-]*(?:\d{1,2}[.)] +)?\Z")
LINE_END = re.compile(r"[ \t*_\"”»」】\].]*(?:\n|\||\Z|<| \((?![0-9]))")
_LIST_GAP = re.compile(r"[\s,;|、，•*·・-]+(?:\(?\d{1,2}[.):] *)?")
PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*(?:[-'][a-z]+)*[.!?]?")


def find_candidates(text: str, start: int, end: int) -> Iterator[Span]:
    """Whatever begins in this range and has the shape of a code."""
    for candidate in _CANDIDATE.finditer(text, start, end + 100):
        if candidate.start() >= end:
            return
        span = _halve(candidate)
        if _could_be_code(text, *span):
            yield span


def is_known_word(value: str) -> bool:
    """Whether it begins with a word that often follows a label: "the code is invalid"."""
    return fold(value).split()[0] in _NOT_VALUES


def _halve(candidate: re.Match[str]) -> Span:
    """Leave out what follows a whole code after a space: "4821 10 minutes" or "K7QX4 NOW"."""
    start, end = candidate.span()
    if candidate["grouped"] or candidate["halves"]:
        first, *_, final = re.split(r"[ |·–-]+", candidate[0])
        if len(first) >= 4 and len(final) < len(first) and candidate[0].count(" ") == 1:
            return start, start + len(first)
        if first.isalpha() and final.isdigit() and (len(final) > len(first) or is_known_word(first)):
            return end - len(final), end
    return start, end


def continues_list(text: str, last: Span | None, span: Span) -> bool:
    """Whether it follows a code of the same length, as recovery codes do."""
    if last is None or span[0] - last[1] > 12 or span[1] - span[0] != last[1] - last[0]:
        return False
    return bool(_LIST_GAP.fullmatch(text, last[1], span[0]))


def starts_list(text: str, span: Span) -> bool:
    gap = _LIST_GAP.match(text, span[1])
    following = gap and _CANDIDATE.match(text, gap.end())
    return bool(following and continues_list(text, span, following.span()))


def has_equal_groups(value: str) -> bool:
    return "-" in value and len(set(map(len, value.split("-")))) == 1


def _could_be_code(text: str, start: int, end: int) -> bool:
    value = text[start:end]
    if not DIGIT.search(value):
        # An ordinary word is a candidate only where a value is expected.
        if value.islower() and not _BEFORE_LOWER_CASE.search(text, max(start - 12, 0), start):
            return False
        is_capitalized = any(map(str.istitle, value.split("-"))) and not value.isupper()
        return 4 <= len(value) <= 64 and not is_capitalized and not is_known_word(value)
    # The end of a snippet may have cut a code short.
    return 4 <= len(value) <= 64 or (len(value) < 4 and text[end : end + 4] in ("", "…", "..."))
