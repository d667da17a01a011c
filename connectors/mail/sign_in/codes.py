"""Finds whatever could be a code or a password, and gives the signals that tell whether it is one."""

import re
from collections.abc import Iterator

from connectors.mail.sign_in import signals
from connectors.mail.sign_in.cues import Cues, Span, fold
from connectors.mail.sign_in.meanings import (
    CODE,
    LABELS,
    OTHER_PURPOSE,
    OTHER_TOPICS,
    PASSWORD,
    SECRET,
    TRIGGERS,
)
from connectors.mail.sign_in.search_terms import is_word
from connectors.mail.sign_in.vocabulary import NOT_VALUES

_OPENING_CHARS = 1500
_NOT_VALUES = frozenset(fold(NOT_VALUES).split())
# Quotation marks and the like before a value, and the word "is" in each language.
_OPENING = r"[\s|*_\"'“„«「『【\[(>=→👉-]*"
_IS = r"(?:\b(?:is|are|be|é|será|são|es|son|ist|lautet|lauten|est|est le|es el|é o|sont|voici)|[はが为為是]|です)"

_CANDIDATE = re.compile(
    r"""[0-9A-Za-z](?<![0-9A-Za-zÀ-ɏ_@].)(?:
        # "4 8 2 0", also with one character in each cell of a table
        (?<=[0-9A-Z])(?:(?:\ \|\ |\ {1,3}|\n{1,2}|\ ?-\ ?|\t)[0-9A-Z](?![0-9A-Za-z])){3,11}
        # "Tq7!mzR4", with a sign that no word, address or number has
      | [0-9A-Za-z-]*+(?:[#$%^&*+~_]|[!?@](?![a-z0-9-]+\.[a-z])(?=[!-~])|(?<=[0-9])(?<![0-9]{5})!)
            (?:[0-9A-Za-z!?#$%^&*+=~_@-]|\.(?=\w)){0,40}+
        # "Tulip.Garden.88"
      | (?<=[A-Z])[a-z]{2,12}(?:\.[A-Z][a-z]{2,12}){0,3}\.[0-9]{2,6}(?![.0-9])
        # "482.019", "482 019", "K7Q X4M" (but not "PIN 448") and "k4vn 8r2d"
      | (?<=[0-9])[0-9]{2}\.[0-9]{3}(?![.,]?[0-9])
      | (?<=[0-9])(?P<groups>[0-9]{1,4}(?:(?:\ {1,2}|\ [-|]\ |[·–])[0-9]{2,5}(?![0-9A-Za-z分時小]|[:/.,-][0-9])){1,7})
      | (?<=[0-9A-Z])(?!IN\ |AN\ |TP\ |IP\ )(?P<halves>[0-9A-Z]{2,4}\ [0-9A-Z]{3,5})(?![0-9A-Za-z-]|\ [A-Z]{2})
      | (?<=[0-9a-z])(?=[a-z]{0,2}[0-9])[0-9a-z]{3}\ (?=[a-z]{0,3}[0-9])[0-9a-z]{4}(?=\s|\Z)
        # "482019", "K7Q-X4M" and any other word but one of plain letters
      | (?![a-z]*+(?![0-9A-Z]|-[0-9A-Za-z]))[0-9A-Za-z]*+(?:-[0-9A-Za-z]++){0,12}+
        # "kxqmpt" at the end of a line or sentence, and the first digit of a code that the end of a snippet cuts off
      | [a-z]{4,15}(?=\ *(?:[\n|]|\Z|[.。](?:\s|\Z))|\ [A-Z][a-z]|\ [a-z]{0,9}[0-9])
      | (?<=[0-9])\Z
    )(?![A-Za-zÀ-ɏ_@])""",
    re.VERBOSE,
)
_DIGIT = re.compile(r"[0-9]")
_FOUR_DIGITS = re.compile(r"[0-9]{4}")
_ONE_WORD = re.compile(r"[A-Za-z][a-z]*")
_PLAIN_WORDS = re.compile(r"[A-Za-z][a-z]*(?:-[A-Za-z][a-z]*)*")

_DATE = "date, time or size"
_USUAL_CODES = {"six digits", "seven or eight digits", "capitals and digits"}
# A candidate has the first of these shapes that fits it.
_SHAPES = {
    name: re.compile(pattern)
    for name, pattern in {
        "cut short": r".{1,3}",
        _DATE: r"(?:19|20)\d\d(?:-\d\d?(?:-\d\d?(?:T\d+)?)?|[-–](?:19|20)\d\d)?"
        r"|\d\d?-(?:\d\d?|[A-Za-z]{3})-(?:19|20)\d\d|\d{1,4}(?:st|nd|rd|th|[ap]m|h\d*|min|px|[kKMG]B)|\d+-[A-Za-z][a-z-]{2,}",
        "telephone": r"(?:\d-)?\d{2,4}[ -]\d{3,4}[ -]\d{4}|0\d(?: \d\d){4}",
        "six digits": r"(?:[A-Z]-)?\d(?:\W{0,3}\d){5}",
        "four or five digits": r"\d(?:[\W]{0,3}\d){3,4}",
        "seven or eight digits": r"\d(?:[\W]{0,3}\d){6,7}",
        "long number": r"[\d\W]+",
        "with a sign": r".*[!?#$%^&*+=~_@.].*",
        "plain words": _PLAIN_WORDS.pattern,
        "capitals": r"[A-Z\W]+",
        "word and number": r"(?:[A-Z][a-z]{2,}-?)+\d+(?:-?[A-Za-z]+)?",
        "capitals and a short number": r"[A-Z]{4,}-?\d{1,4}[A-Z]*",
        "prefix and number": r"[A-Z]+-?\d[\d-]*",
        "capitals and digits": r"[A-Z\d\W]+",
        "small letters and digits": r"[a-z\d\W]+",
        "mixed": r".*",
    }.items()
}

# What touches an amount, a time, a telephone number or a file name.
_OTHER_BEFORE = re.compile(
    r"(?:[$€£¥￥#№©+/\\•]|\*\*\*|\w[.,]|\d:|[$€£¥©] |\b(?:USD|EUR|GBP|BRL|JPY|CNY|RMB|INR|MXN|Rs\.?) ?|\+\d{1,3} |\d\) )\Z"
)
_OTHER_AFTER = re.compile(
    r"[.,:/]\d|\.(?:[a-z]{2}|[0-9A-Z]{3})|[/(][A-Za-z)'\"]"
    r"| ?(?:[%€$£円元年月日件人個个名]|(?:USD|EUR|GBP|BRL|euros?|reais|points|seconds|ms)\b)"
)
_LINE_START = re.compile(r"(?:\A|\n|\|)[ \t*_\"“«「【\[•·・▶→■●-]*(?:\d{1,2}[.)] +)?\Z")
_LINE_END = re.compile(r"[ \t*_\"”»」】\].]*(?:\n|\||\Z|<| \((?![0-9]))")
_SENTENCE_START = re.compile(r"(?:\A|[.!?。] ?|\n)\Z")
_WORD_FOLLOWS = re.compile(r" [a-zà-ÿ]")
_NAME_FOLLOWS = re.compile(r",? [A-ZÀ-Þ]")
_POINTED_AT = re.compile(rf"(?:{_IS}|[:：]){_OPENING}\Z", re.IGNORECASE)
_FIELD_BEFORE = re.compile(rf"(?:{_IS}|[:：\n|]){_OPENING}\Z")
_DIRECT = re.compile(rf"[\s)）】」\]*]*(?:{_IS}\s*)?(?:[:：] ?#?|[—–#]|)(?:{_OPENING})", re.IGNORECASE)
# "482019 is your code."
_IS_YOUR = re.compile(
    r"[\s*\"”»」】\]]*(?:(?:is|as|é|es|ist|als|est|como|comme)\s|[はがを是为為]|your\b)", re.IGNORECASE
)
_CLAUSE_END = re.compile(r"[.!?;]\s|[。！？]|[:：]\s*\S+\s|\S\n.*\S")
_PASSWORD_FIELD = re.compile(
    rf" ?(?:{_IS}[:：]?|[:：|])\s{{0,3}}(?=[!-~]{{0,63}}[#$%^&+~_@])(?![\w.+-]+@[\w-]+\.\w)([!-~]{{6,64}}(?<![.,]))"
)
_PERCENTAGE = re.compile(r"[0-9] ?[%％]")
_LIST_GAP = re.compile(r"[\s,;|、，/•*·・-]+(?:\(?\d{1,2}[.):] *)?")


def find_codes(text: str, cues: Cues) -> list[Span]:
    """Return where the text has codes and passwords. Its links must be blanked out already."""
    found: list[Span] = []
    for span in candidates(text, cues):
        # Recovery codes come as a list, whose later ones are far from any cue.
        is_listed = bool(found) and _is_next_in_list(text, found[-1], span)
        if is_listed or signals.score("code", signals_of(text, span, cues)) > 0:
            found.append(span)
    return found


def candidates(text: str, cues: Cues) -> Iterator[Span]:
    """Yield whatever has the shape of a code and stands near a word about signing in."""
    for start, end in _regions(cues):
        for match in _CANDIDATE.finditer(text, start, end + 100):
            if match.start() >= end:
                break
            if _could_be_code(text, *(span := _without_neighbour(match))):
                yield span
    # A password may have any sign at any place, so it is also looked for directly after its label.
    for _, label_end, meaning in cues.all:
        if meaning & PASSWORD and (field := _PASSWORD_FIELD.match(text, label_end)):
            yield field.span(1)


def _regions(cues: Cues) -> list[Span]:
    """Return the parts of the text that are near a cue. A cue in the title counts for the text's opening."""
    regions = [(0, _OPENING_CHARS)] if cues.context & TRIGGERS else []
    for start, end, meaning in cues.all:
        if meaning & TRIGGERS:
            if regions and start - signals.NEAR_AFTER <= regions[-1][1] + 100:
                regions[-1] = (regions[-1][0], max(regions[-1][1], end + signals.NEAR_BEFORE))
            else:
                regions.append((max(start - signals.NEAR_AFTER, 0), end + signals.NEAR_BEFORE))
    return regions


def _without_neighbour(match: re.Match[str]) -> Span:
    """Return a match's span without a neighbour that a space joined to it: "4821" from "4821 10" or "PIN 4821"."""
    start, end = match.span()
    if match["groups"] or match["halves"]:
        first, *_, last = re.split(r"[ |·–-]+", match[0])
        if len(first) >= 4 and len(last) < len(first) and match[0].count(" ") == 1:
            return start, start + len(first)
        if first.isalpha() and last.isdigit() and len(last) >= 4:
            return end - len(last), end
    return start, start + len(match[0].rstrip("*_"))


def _could_be_code(text: str, start: int, end: int) -> bool:
    """Return whether this piece of the text has a code's length and is not just an ordinary word in a sentence."""
    value = text[start:end]
    if _DIGIT.search(value):
        # The end of a snippet may have cut a code short.
        return 4 <= len(value) <= 64 or (
            (value.isdigit() or len(text) > signals.FULL_SNIPPET) and text[end : end + 4] in ("", "…", "...")
        )
    # An ordinary word is a candidate only where a value is expected.
    if _PLAIN_WORDS.fullmatch(value) and not _FIELD_BEFORE.search(text, max(start - 12, 0), start):
        return False
    return 4 <= len(value) <= 64 and fold(value).split()[0] not in _NOT_VALUES


def _is_next_in_list(text: str, last: Span, span: Span) -> bool:
    """Return whether `span` is as long as the `last` code and follows it as the next item of a list."""
    is_as_long = span[1] - span[0] == last[1] - last[0]
    return is_as_long and span[0] - last[1] <= 12 and bool(_LIST_GAP.fullmatch(text, last[1], span[0]))


def _starts_list(text: str, span: Span) -> bool:
    """Return whether another candidate of the same length follows this one as in a list."""
    gap = _LIST_GAP.match(text, span[1])
    following = gap and _CANDIDATE.match(text, gap.end())
    return bool(following and _is_next_in_list(text, span, following.span()))


def signals_of(text: str, span: Span, cues: Cues) -> list[str]:
    """Return a candidate's signals: its shape, its place in the text, and the words that name or surround it."""
    shape = _shape_of(text[span[0] : span[1]])
    return [
        *signals.of_facts("shape", shape),
        *signals.of_facts("layout", _layout_of(text, span)),
        *_of_labels(text, span, cues, shape),
        *signals.of_surroundings(span, cues),
    ]


def _shape_of(value: str) -> dict[str, object]:
    """Return facts about the candidate's own characters, such as "six digits" or "pronounceable"."""
    shape = next(name for name, pattern in _SHAPES.items() if pattern.fullmatch(value.replace("\n", " ")))
    groups, has_digit = re.split(r"[ -]", value), bool(_DIGIT.search(value))
    is_words = not has_digit and all(map(is_word, re.findall("[a-z]+", value.lower())))
    return {
        shape: True,
        "pronounceable": is_words,
        "random letters": not has_digit and not is_words,
        "equal groups": len(groups) > 1 and len(set(map(len, groups))) == 1,
        "long": len(value) > 12,
    }


def _layout_of(text: str, span: Span) -> dict[str, object]:
    """Return facts about where the candidate stands, such as "alone on its line"."""
    start, end = span
    lead = max(start - 16, 0)
    is_part = _OTHER_BEFORE.search(text, lead, start) or _OTHER_AFTER.match(text, end)
    return {
        "part of an amount or a name": is_part,
        "alone on its line": _LINE_START.search(text, lead, start) and _LINE_END.match(text, end),
        "starts a sentence": _SENTENCE_START.search(text, lead, start),
        "after a colon or is": _POINTED_AT.search(text, lead, start),
        "before is": _IS_YOUR.match(text, end),
        "before a word": _WORD_FOLLOWS.match(text, end),
        "before a name": _NAME_FOLLOWS.match(text, end),
        "where a snippet ends": len(text) - end < 40
        and len(text) > signals.FULL_SNIPPET
        and "\n" not in text,
        "near a percentage": _PERCENTAGE.search(text, max(start - 150, 0), end + 150),
        "starts a list": _DIGIT.search(text, start, end) and _starts_list(text, span),
    }


def _of_labels(text: str, span: Span, cues: Cues, shape: dict[str, object]) -> list[str]:
    """Return the signals from the words that name the candidate, such as "verification code" or "order number"."""
    start, end = span
    # The nearest word before it that could name it: "verification code", "order number", "password".
    _, label_end, label = cues.last_before(start, LABELS, reach=200)
    name = label if label and _DIRECT.fullmatch(text, label_end, start) else 0
    # "482019 is your verification code."
    if not name and _IS_YOUR.match(text, end):
        name = next((cue[2] for cue in cues.between(end, end + 40) if cue[2] & LABELS), 0)
    # A label with a number after it names that number, and not this one.
    is_label_taken = bool(label and _FOUR_DIGITS.search(text, label_end, start))
    # In "Your PIN for this phone: 4820", the sentence's subject is "PIN", though another label is nearer.
    _, subject_end, subject = cues.last_before(start, SECRET | CODE | PASSWORD, reach=120)
    is_introduced = _POINTED_AT.search(text, max(start - 16, 0), start) and not _CLAUSE_END.search(
        text, subject_end, start
    )
    # "Your login code is expired" has no code in it, but a password may well be a word.
    value = text[start:end]
    is_word_here = shape["pronounceable"] and _ONE_WORD.fullmatch(value) and not name & PASSWORD
    could_be_code = not is_word_here and (_DATE not in shape or value.isdigit())
    nearby = cues.meanings(start - 200, end + 120)
    title = 0 if cues.context & OTHER_TOPICS else cues.context
    facts = {
        "after another number": is_label_taken,
        "called a secret outright": could_be_code and name & SECRET and not nearby & OTHER_PURPOSE,
        "the code that the title announces": could_be_code
        and name & title & CODE
        and not nearby & OTHER_TOPICS,
        # A snippet has no line breaks, so a code on a line of its own has only its shape to show for it.
        "a usual code under a secret's title": title & SECRET
        and not name
        and not _USUAL_CODES.isdisjoint(shape),
    }
    return signals.of_facts("layout", facts) + signals.of_meanings(
        name=name,
        label=0 if is_label_taken else label,
        subject=subject if is_introduced else 0,
        before=cues.meanings(start - 25, start),
    )
