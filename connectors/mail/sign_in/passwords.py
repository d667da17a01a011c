"""Finds passwords. One can have any shape, so the search goes from each label to the value after it."""

import re
from collections.abc import Iterator

from connectors.mail.sign_in.cues import Cue, Cues, Span
from connectors.mail.sign_in.shapes import IS, LINE_END, PLAIN_WORD, is_known_word
from connectors.mail.sign_in.vocabulary import (
    ACTION,
    CODE,
    MARKER,
    OTHER_LABEL,
    OTHER_PURPOSE,
    OTHER_THING,
    OTHER_USE,
    PASSWORD,
    REPORT,
    SECRET,
    SIGN_IN,
)

_OPENING = r"[\s|「【“«]*"
_CLAUSE = r"(?:[^\n:：.。!?]|\.[a-z])"
_NO_WORD_AHEAD = r"(?=[!-~]{0,63}[0-9#$%&*+])"
# What may stand between a label and its value. The longer it is, the less the value may look like a word.
_FIELD = re.compile(rf"[ )）】\]*]*(?:{IS} ?)?(?:[:：=|】]|\n){_OPENING}", re.IGNORECASE)
_SAME_SENTENCE = (
    _FIELD,  # "Password: x"
    re.compile(rf"{_CLAUSE}{{1,60}}[:：]{_OPENING}"),  # "Password for the portal: x"
    re.compile(
        rf"(?:{_CLAUSE}{{0,60}}?{IS})?[ 「【“«]*(?=[!-~]{{6}}){_NO_WORD_AHEAD}", re.IGNORECASE
    ),  # "is x"
)
_NEXT_SENTENCE = (
    re.compile(rf"[^\n]{{0,100}}\n\s*(?=[!-~]{{4,64}} *(?:\n|\Z)){_NO_WORD_AHEAD}"),  # On a line of its own.
    re.compile(
        rf"[^\n]{{0,100}}?[.。] (?=[!-~]{{6,64}}(?:\Z| [^a-z])){_NO_WORD_AHEAD}"
    ),  # The same in a snippet.
)
_IS_WORD = re.compile(
    rf" {IS} (?=[A-Za-z-]{{6,64}}(?<!ed)(?<!ing)(?:\.|\n|\Z))"
)  # "Temporary password is sunflower."
_VALUE = re.compile(r"[!-~]{4,64}(?![!-~À-ɏ])")
# A remark in brackets, a function call, a quotation, a row of stars, an address, the next label, a date, or "8-character".
_NOT_PASSWORD = re.compile(
    r"[(\[<].*|[\w.]+\(.*|\"[A-Z]?[a-z]+|"
    r"[*xX•._-]+|[^@]+@[\w-]+\.[\w.]+|[A-Z]?[a-z]+(?:[-'][a-z]+)?[,:]|\d+[-:/.]\d[\d:/.-]*|\d+-[a-z]+"
)


def find_passwords(text: str, cues: Cues) -> Iterator[Span]:
    for label in cues.all:
        if (
            label[2] & PASSWORD
            and (span := _value_after(text, label, cues))
            and not _opens_something_else(text, label, span, cues)
        ):
            yield span


def _value_after(text: str, label: Cue, cues: Cues) -> Span | None:
    _, label_end, meaning = label
    # A bare "password" must be nearer to its value than "temporary password" or "new password".
    gaps = [*_SAME_SENTENCE, *(_NEXT_SENTENCE if meaning & (SECRET | SIGN_IN) else ())]
    if meaning & SECRET:
        gaps.append(_IS_WORD)
    nearer_labels = (
        SECRET | CODE | PASSWORD | OTHER_LABEL | MARKER | (0 if meaning & SECRET else OTHER_THING | REPORT)
    )
    for pattern in gaps:
        gap = pattern.match(text, label_end)
        value = gap and _VALUE.match(text, gap.end())
        if not value or _NOT_PASSWORD.fullmatch(value[0]):
            continue
        start, end = value.span()
        is_left_to_code_rules = meaning & CODE and not any(map(str.isalpha, value[0]))
        if is_left_to_code_rules or cues.meanings(label_end, start) & nearer_labels:
            continue
        if PLAIN_WORD.fullmatch(value[0]):
            is_field = pattern is _IS_WORD or (pattern is _FIELD and text[label_end:start].strip())
            is_whole = pattern is _IS_WORD or LINE_END.match(text, end) or value[0].count("-") > 1
            if not (is_field and is_whole) or is_known_word(value[0]):
                continue
        return start, end - (text[end - 1] in ".,")
    return None


def _opens_something_else(text: str, label: Cue, span: Span, cues: Cues) -> bool:
    """Whether it is the password of a meeting, a network or a file."""
    label_start, _, meaning = label
    if cues.meanings(label_start - 30, span[0]) & OTHER_USE:
        return True
    if cues.meanings(label_start - 200, span[1] + 100) & OTHER_PURPOSE and not cues.context & (
        SECRET | ACTION
    ):
        return True
    near = cues.meanings(label_start - 400, span[1]) | cues.in_paragraph(text, *span) | cues.context
    has_user_name = (
        cues.meanings(label_start - 80, label_start) & SIGN_IN
        and not cues.in_paragraph(text, *span) & OTHER_USE
    )
    return bool(near & OTHER_USE) and not (has_user_name or (meaning | near) & (SECRET | ACTION))
