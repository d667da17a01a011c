"""Decides which numbers and words are sign-in codes or passwords.

Three things count: the candidate's shape, the label that is nearest to it, and points for the cues around it.
"""

import re
from collections.abc import Iterator

from connectors.mail.sign_in.cues import Cue, Cues, fold, meanings_of
from connectors.mail.sign_in.vocabulary import (
    ACTION,
    CODE,
    CONFIRM,
    ENTER,
    KEEP_PRIVATE,
    MARKER,
    NOT_VALUES,
    NOT_YOU,
    OTHER_LABEL,
    OTHER_THING,
    OTHER_USE,
    PASSWORD,
    RECOVERY,
    SECRET,
    SHORT_LIVED,
    SIGN_IN,
    TALK,
)

Span = tuple[int, int]

# A text is searched for codes only this far before and after a cue of these kinds.
TRIGGERS = SECRET | CODE | PASSWORD | ACTION | SIGN_IN | CONFIRM | KEEP_PRIVATE
_BEFORE, _AFTER = 200, 700
_LABELS = SECRET | CODE | PASSWORD | OTHER_LABEL | MARKER
_POINTS = {SECRET: 3, ACTION: 2, SIGN_IN: 1, CONFIRM: 1, KEEP_PRIVATE: 1, SHORT_LIVED: 1, NOT_YOU: 1}
_NOT_VALUES = frozenset(fold(NOT_VALUES).split())

_CANDIDATE = re.compile(
    r"""[0-9A-Za-z](?<![0-9A-Za-zÀ-ɏ_@].)(?:
        (?<=[0-9A-Z])(?P<spaced>(?:(?:\ \|\ |\ {1,3}|\n{1,2}|\ ?-\ ?|\t)[0-9A-Z](?![0-9A-Za-z])){3,11})
      | (?<=[0-9])(?P<grouped>[0-9]{1,4}(?:(?:\ {1,2}|\ [-|]\ |[·–])[0-9]{2,5}(?![0-9A-Za-z]|[:/.,-][0-9])){1,7})
      | (?<=[0-9A-Z])(?P<halves>[0-9A-Z]{2,4}\ [0-9A-Z]{3,5})(?![0-9A-Za-z-]|\ [A-Z]{2})
      | (?![a-z]*+(?![0-9A-Z]|-[0-9A-Za-z]))[0-9A-Za-z]*+(?:-[0-9A-Za-z]++)*+
      | (?<=[a-z])(?P<lower>[a-z]{4,11})(?=\ *(?:\n|\Z|\.(?:\s|\Z)))
      | (?<=[0-9])\Z
    )(?![A-Za-zÀ-ɏ_@])""",
    re.VERBOSE,
)
# Dates, times, amounts, versions and telephone numbers.
_OTHER_SHAPE = re.compile(
    r"(?:19|20)\d\d-\d\d?(?:-\d\d?(?:T\d+)?)?|\d\d?-(?:\d\d?|[A-Za-z]{3})-(?:19|20)?\d\d|(?:19|20)\d\d[-–](?:19|20)\d\d"
    r"|(?:\d-)?\d{2,4}[ -]\d{3,4}[ -]\d{4}|\d{1,4}(?:st|nd|rd|th|[ap]m|h\d*|min|px|[kKMG]B)"
    r"|\d+-[A-Za-z][a-z]{2,}(?:-[a-z]+)*"
)
_OTHER_BEFORE = re.compile(
    r"(?:[$€£¥￥#№©+/\\*•]|\d[.,:]|[$€£¥©] |\b(?:USD|EUR|GBP|BRL|JPY|CNY|RMB|INR|MXN|Rs\.?) ?|\+\d{1,3} |\d\) )\Z"
)
_OTHER_AFTER = re.compile(
    r"[.,:/]\d|\.[a-z]{2}|[/(][A-Za-z)'\"]"
    r"| ?(?:[%€$£円元年月日件人個个名]|(?:USD|EUR|GBP|BRL|euros?|reais|points|seconds|ms)\b)"
)
_YEAR = re.compile(r"(?:19|20)\d\d")

_OPENING = r"[\s|*_\"'“„«「『【\[(>=→👉-]*"
_IS = r"(?:\b(?:is|are|be|to|é|e|será|es|son|ist|lautet|lauten|est|sont|voici)|[はが为為是]|です)"
# What stands between a label and its value: nothing much, or words that end in "is" or a colon.
_DIRECT = re.compile(rf"[\s)）】」\]*]*(?:{_IS}\s*)?(?:[:：—–]|)(?:{_OPENING})", re.IGNORECASE)
_POINTING = re.compile(rf"(?:{_IS}|[:：]){_OPENING}\Z", re.IGNORECASE)
_BREAK = re.compile(r"[.!?]\s|[。！？]|\n\s*(?:\n|[^a-zà-ÿ\s])")
_IS_YOUR = re.compile(
    r"[\s*\"”»」】\]]*(?:(?:is|as|é|es|ist|als|est|como|comme)\s|[-–—:|,]\s|[はがを是为為]|your\b)",
    re.IGNORECASE,
)
_YOUR = re.compile(
    r"(?:\b(?:your|seu|teu|tu|su|ihr|dein|votre|ton)\b|您的|你的|あなたの|お客様の)[^.\n]{0,30}\Z",
    re.IGNORECASE,
)
_LINE_START = re.compile(r"(?:\A|\n|\|)[ \t*_\"“«「【\[•·▶→-]*(?:\d{1,2}[.)] +)?\Z")
_LINE_END = re.compile(r"[ \t*_\"”»」】\].]*(?:\n|\||\Z|<| \((?![0-9]))")
# A snippet has no line breaks, so there a code stands between two sentences.
_SENTENCE_GOES_ON = re.compile(
    r" (?!(?:to|para|pour|um|in|on|no|na|en|ein|dans|sur|and|when|within)\b)[a-zà-ÿ]"
)
_LIST_GAP = re.compile(r"[\s,;|、，•*·-]+(?:\(?\d{1,2}[.):] *)?")
_PASSWORD_GAPS = (
    re.compile(rf"[ )）】\]*]*(?:{_IS} ?)?(?:[:：=|]|\n)[\s|「【“«]*", re.IGNORECASE),
    re.compile(r"(?:[^\n:：.。!?]|\.[a-z]){1,60}[:：][\s|「【“«]*"),
    re.compile(
        rf"(?:(?:[^\n:：.。!?]|\.[a-z]){{0,60}}?{_IS})?[ 「【“«]*(?=[!-~]{{6}})(?=[!-~]*[0-9#$%&*+])",
        re.IGNORECASE,
    ),
    re.compile(r"[^\n]{0,100}\n\s*(?=[!-~]+ *(?:\n|\Z))(?=[!-~]*[0-9#$%&*+])"),
)
_PASSWORD_VALUE = re.compile(r"[!-~]{4,64}(?![!-~À-ɏ])")
_NOT_PASSWORD = re.compile(
    r"[(\[<].*|[*xX•._-]+|[^@]+@[\w-]+\.[\w.]+|[A-Z]?[a-z]+(?:[-'][a-z]+)?[,:]|\d+[-:/.]\d[\d:/.-]*|\d+-[a-z]+"
)
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*(?:[-'][a-z]+)*[.!?]?")


def find_codes(text: str, cues: Cues) -> list[Span]:
    """`text` has its links blanked out. The spans may overlap."""
    found = list(_passwords(text, cues))
    last: Span | None = None
    for start, end in _regions(cues):
        for candidate in _CANDIDATE.finditer(text, start, end + 100):
            if candidate.start() >= end:
                break
            span = _halve(candidate)
            if _continues_list(text, last, span) or _is_code(text, span, cues, last[1] if last else 0):
                found.append(span)
                last = span
    return found


def _regions(cues: Cues) -> list[Span]:
    regions = [(0, 1500)] if cues.context & TRIGGERS else []
    for start, end, meaning in cues.all:
        if meaning & TRIGGERS:
            if regions and start - _BEFORE <= regions[-1][1] + 100:
                regions[-1] = (regions[-1][0], max(regions[-1][1], end + _AFTER))
            else:
                regions.append((max(start - _BEFORE, 0), end + _AFTER))
    return regions


def _halve(candidate: re.Match[str]) -> Span:
    """Leave out what follows a whole code after a space: "4821 10 minutes" or "K7QX4 NOW"."""
    start, end = candidate.span()
    if candidate["grouped"] or candidate["halves"]:
        first, *_, final = re.split(r"[ |·–-]+", candidate[0])
        if len(first) >= 4 and len(final) < len(first) and candidate[0].count(" ") == 1:
            return start, start + len(first)
        if first.isalpha() and final.isdigit() and len(final) > len(first):
            return end - len(final), end
    return start, end


def _continues_list(text: str, last: Span | None, span: Span) -> bool:
    """Whether it follows a code of the same length, as recovery codes do."""
    if last is None or span[0] - last[1] > 12 or span[1] - span[0] != last[1] - last[0]:
        return False
    return bool(_LIST_GAP.fullmatch(text, last[1], span[0])) and not text[span[0] : span[1]].isalpha()


def _starts_list(text: str, span: Span) -> bool:
    gap = _LIST_GAP.match(text, span[1])
    following = gap and _CANDIDATE.match(text, gap.end())
    return span[1] - span[0] >= 19 or bool(following and _continues_list(text, span, following.span()))


def _points(meanings: int) -> int:
    points = sum(worth for meaning, worth in _POINTS.items() if meanings & meaning)
    return points - 3 if meanings & OTHER_USE else points


def _is_code(text: str, span: Span, cues: Cues, spent: int) -> bool:
    """`spent` is where the last code ended. A label before that has had its value."""
    start, end = span
    value = text[start:end]
    letters_only = value.replace("-", "").replace(" ", "").isalpha()
    if len(value) > 64 or (len(value) < 4 and (len(text) - end > 3 or letters_only)):
        return False
    if letters_only and (fold(value).split()[0] in _NOT_VALUES or not (value.isupper() or value.islower())):
        return False
    before = max(start - 12, 0)
    alone = bool(_LINE_END.match(text, end) and _LINE_START.search(text, before, start))
    earlier = [cue for cue in cues.between(max(start - 400, spent), start) if cue[1] <= start]
    label = next((cue for cue in reversed(earlier) if cue[2] & _LABELS), None)
    tie = _tie(text, label, start) if label else 0
    if letters_only and not (alone or tie or start == 0):
        return False
    if _OTHER_AFTER.match(text, end) or (not alone and not tie and _OTHER_BEFORE.search(text, before, start)):
        return False
    named = label[2] if label and tie else 0
    if named & OTHER_LABEL and tie == _DIRECTLY:
        return False
    if earlier and earlier[-1][2] & OTHER_THING:
        gap = text[earlier[-1][1] : start]
        if gap in ("", " ", " #") or (gap in (": ", "：", " | ") and not named & (SECRET | CODE)):
            return False

    near = cues.meanings(start - _AFTER, end + 400) | cues.context
    if near & RECOVERY and len(value) >= 6 and (alone or named & RECOVERY or _starts_list(text, span)):
        is_date = _YEAR.match(value) and _OTHER_SHAPE.fullmatch(value)
        if not value.isalpha() and not is_date:
            return True
    if _OTHER_SHAPE.fullmatch(value) and not (tie == _DIRECTLY and named & SECRET):
        return False

    if named & OTHER_LABEL:
        # "The code for your card ending 4471 is 662091": the nearer label has had its value.
        label = next((cue for cue in reversed(earlier) if cue[2] & (SECRET | CODE | MARKER)), None)
        if label is None or not _tie(text, label, start):
            return False
        named = label[2]
    if not named & (SECRET | CODE) and _IS_YOUR.match(text, end):
        later = [cue for cue in cues.between(end, end + 60) if cue[2] & _LABELS]
        if later and not _BREAK.search(text, end, later[0][0]) and (not letters_only or start == 0):
            label, named = later[0], later[0][2]
            if named & OTHER_LABEL:
                return False

    digits = sum(map(str.isdigit, value))
    is_number = digits > 0 and not any(map(str.isalpha, value))
    points = _points(near) + (is_number and digits == 6)
    if letters_only:
        return _is_letter_code(text, span, label, named, points, alone=alone)
    if not is_number and (
        _PLAIN_WORD.fullmatch(value.strip("0123456789-"))
        and value.count("-") == 1
        and digits < 3
        and len(value) != 9
    ):
        return False
    if label and named & (SECRET | CODE):
        beside = cues.meanings(label[0] - 30, max(label[1], start) + 1)
        if beside & OTHER_USE and not near & (ACTION | NOT_YOU) and not beside & SIGN_IN:
            return False
        if named & SECRET:
            return True
        yours = is_number and _YOUR.search(text, max(label[0] - 40, 0), label[0])
        return points + bool(yours) >= 2 and not (is_number and digits > 10)
    if len(value) < 4 or (is_number and digits > 9) or (not alone and _YEAR.fullmatch(value)):
        return False
    if near & TALK and not near & (SHORT_LIVED | KEEP_PRIVATE):
        points -= 2
    if alone:
        return points + bool(near & CODE) >= 3 and bool(near & (SECRET | CODE | ENTER | SHORT_LIVED))
    if _is_to_be_typed(text, span, earlier, cues):
        return points >= 3
    # With nothing to tie it to a label, only the commonest shapes count.
    if _SENTENCE_GOES_ON.match(text, end) or not (
        5 <= digits <= 8 if is_number else value.isupper() and len(value) <= 9
    ):
        return False
    unspent = label is not None and bool(label[2] & (SECRET | CODE)) and start - label[1] <= 150
    return points >= (4 if is_number and digits == 6 else 5) and (
        unspent or (not spent and label is None and digits == 6)
    )


_DIRECTLY, _BY_SENTENCE = 2, 1


def _tie(text: str, label: Cue, start: int) -> int:
    """How the label introduces what begins at `start`, or 0 if it does not."""
    if label[2] & MARKER or start - label[1] > 160:
        return 0
    if _DIRECT.fullmatch(text, label[1], start):
        return _DIRECTLY
    pointing = _POINTING.search(text, max(label[1], start - 24), start)
    return _BY_SENTENCE if pointing and not _BREAK.search(text, label[1], pointing.start() + 1) else 0


def _is_to_be_typed(text: str, span: Span, earlier: list[Cue], cues: Cues) -> bool:
    """Whether the text says "enter 123456", "to sign in, type this: 123456" or the like."""
    start, end = span
    if any(_tie(text, cue, start) for cue in earlier[-5:] if cue[2] & (ENTER | ACTION)):
        return True
    return bool(cues.meanings(end, end + 6) & ENTER)


def _is_letter_code(
    text: str, span: Span, label: Cue | None, named: int, points: int, *, alone: bool
) -> bool:
    """Letters alone may be a word, so they need a label, and more cues than digits do."""
    start, end = span
    if label is None or not label[2] & (SECRET | CODE) or start - label[1] > 200:
        return False
    if text[start].isupper():
        return points >= 3 if named else alone and points >= 4 and end - start >= 5
    after_colon = text[max(start - 8, 0) : start].rstrip().endswith((":", "："))
    if "-" in text[start:end]:
        is_grouped = text.count("-", start, end) >= 2 or text[(start + end) // 2] == "-"
        return is_grouped and points >= 3 and (alone or (bool(named) and (after_colon or points >= 4)))
    return (bool(named) and points >= (3 if after_colon else 4)) or (alone and points >= 5)


def _passwords(text: str, cues: Cues) -> Iterator[Span]:
    for label_start, label_end, meaning in cues.all:
        if not meaning & PASSWORD:
            continue
        for gap_pattern in _PASSWORD_GAPS:
            gap = gap_pattern.match(text, label_end)
            value = gap and _PASSWORD_VALUE.match(text, gap.end())
            if not value or _NOT_PASSWORD.fullmatch(value[0]):
                continue
            start, end = value.span()
            if meanings_of(cues.between(label_end, start + 1)) & (
                _LABELS | OTHER_THING if not meaning & SECRET else _LABELS
            ):
                continue
            if _PLAIN_WORD.fullmatch(value[0]):
                is_field = gap_pattern is _PASSWORD_GAPS[0] and text[label_end:start].strip()
                ends = _LINE_END.match(text, end) or value[0].count("-") > 1
                if not (is_field and ends) or fold(value[0]).split()[0] in _NOT_VALUES:
                    continue
            near = cues.meanings(label_start - 400, end + 200) | cues.context
            beside = cues.meanings(label_start - 30, start)
            if beside & OTHER_USE or (near & OTHER_USE and not meaning & SECRET and _points(near) < 0):
                continue
            yield start, end - (text[end - 1] in ".,")
            break
