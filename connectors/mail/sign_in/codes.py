"""Decides which numbers and words are sign-in codes.

Three things count: the candidate's shape, the label that is nearest to it, and points for the cues around it.
"""

import re

from connectors.mail.sign_in.cues import Cue, Cues, Span
from connectors.mail.sign_in.passwords import find_passwords
from connectors.mail.sign_in.shapes import (
    DIGIT,
    IS,
    LINE_END,
    LINE_START,
    OPENING,
    OTHER_SHAPE,
    PLAIN_WORD,
    YEAR,
    continues_list,
    find_candidates,
    has_equal_groups,
    starts_list,
)
from connectors.mail.sign_in.terms import is_word
from connectors.mail.sign_in.vocabulary import (
    ACTION,
    CODE,
    CONFIRM,
    DISCUSSION,
    ENTER,
    KEEP_PRIVATE,
    MARKER,
    NOT_YOU,
    OTHER_LABEL,
    OTHER_PURPOSE,
    OTHER_THING,
    OTHER_USE,
    PASSWORD,
    RECOVERY,
    REPORT,
    SECRET,
    SHORT_LIVED,
    SIGN_IN,
    TALK,
    WARNINGS,
)

# A text is searched for codes only this far before and after a cue of these kinds.
TRIGGERS = SECRET | CODE | PASSWORD | ACTION | SIGN_IN | CONFIRM | WARNINGS
_BEFORE, _AFTER = 200, 700
_LABELS = SECRET | CODE | PASSWORD | OTHER_LABEL | MARKER
_POINTS = {SECRET: 3, ACTION: 2, SIGN_IN: 1, CONFIRM: 1, KEEP_PRIVATE: 1, SHORT_LIVED: 1, NOT_YOU: 1}
_NO_CUE: Cue = (0, 0, 0)
_DIRECTLY, _BY_SENTENCE = 2, 1  # How a label can introduce a value.


# What touches an amount, a time, a telephone number or a file name.
_OTHER_BEFORE = re.compile(
    r"(?:[$€£¥￥#№©+/\\*•]|\d[.,:]|[$€£¥©] |\b(?:USD|EUR|GBP|BRL|JPY|CNY|RMB|INR|MXN|Rs\.?) ?|\+\d{1,3} |\d\) )\Z"
)
_OTHER_AFTER = re.compile(
    r"[.,:/]\d|\.(?:[a-z]{2}|[0-9A-Z]{3})|[/(][A-Za-z)'\"]"
    r"| ?(?:[%€$£円元年月日件人個个名]|(?:USD|EUR|GBP|BRL|euros?|reais|points|seconds|ms)\b)"
)
_MIXED = re.compile(r"[0-9][A-Za-z]+[0-9]|\A[A-Za-z]{1,3}[0-9]+[A-Za-z]")
_WORD_ENDING = re.compile(r"(?:ed|ing|ly|ble|ion|ive|ous|ent|ant|[ai]d[oa]|ig|lich|ert|ee)\Z")
# What stands between a label and its value: nothing much, or words that end in "is" or a colon.
_DIRECT = re.compile(rf"[\s)）】」\]*]*(?:{IS}\s*)?(?:[:：] ?#?|[—–]|)(?:{OPENING})", re.IGNORECASE)
_POINTING = re.compile(rf"(?:{IS}|[:：]){OPENING}\Z", re.IGNORECASE)
_BREAK = re.compile(r"[.!?]\s|[。！？]|\n\s*(?:\n|[^a-zà-ÿ\s])")
# "482019 is your code."
_IS_YOUR = re.compile(
    r"[\s*\"”»」】\]]*(?:(?:is|as|é|es|ist|als|est|como|comme)\s|[-–—:|,]\s|[はがを是为為]|your\b)",
    re.IGNORECASE,
)
# "Your code" or "your Acme code", but not "your parking code".
_YOUR = re.compile(
    r"(?:\b(?i:your|seu|teu|tu|su|ihr|dein|votre|ton) (?:[A-Z][\w.]*[ -]){0,3}|(?:您的|你的|あなたの|お客様の))\Z"
)
# A number before a noun is a count: "250000 readers".
_SENTENCE_GOES_ON = re.compile(
    r" (?!(?:to|para|pour|um|in|on|no|na|en|ein|dans|sur|and|when|within|is|ist|est|es|é)\b)[a-zà-ÿ]"
)
_HEADING = re.compile(r"(?:\n|\| )[A-Z][a-z]+(?: [A-Za-z]+)?(?::?\n| \| )\Z")
_NEXT_SENTENCE = re.compile(r"\Z| (?:[^a-zà-ÿ0-9]|[0-9]{1,2}[分時小])")


def find_codes(text: str, cues: Cues) -> list[Span]:
    """`text` has its links blanked out. The spans may overlap."""
    found = list(find_passwords(text, cues))
    last: Span | None = None
    for start, end in _regions(cues):
        for span in find_candidates(text, start, end):
            spent = last[1] if last else 0
            if continues_list(text, last, span) or _Candidate(text, span, cues, spent).is_code():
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


def _looks_random(value: str) -> bool:
    """Whether a machine made it up, as with "K7QX4M" or "kqxzmp" but not "SAVE20"."""
    plain = value.replace("-", "").replace(" ", "")
    if not 5 <= len(plain) <= 12:
        return False
    if plain.isalpha():
        is_one_piece = " " not in value and ("-" not in value or has_equal_groups(value))
        is_one_case = plain.isupper() or plain.islower()
        return (
            is_one_piece
            and is_one_case
            and len(plain) >= 6
            and not all(map(is_word, value.lower().split("-")))
        )
    return bool(_MIXED.search(plain))


class _Candidate:
    """A number or word that has the shape of a code, and what stands around it."""

    def __init__(self, text: str, span: Span, cues: Cues, spent: int) -> None:
        """`spent` is where the last code ended. A label before that has had its value."""
        self.text, self.cues = text, cues
        self.start, self.end = start, end = span
        self.value = text[start:end]
        self.digits = sum(map(str.isdigit, self.value))
        self.is_number = not any(map(str.isalpha, self.value))
        self.looks_random = _looks_random(self.value)
        self.has_six_digits = self.is_number and self.digits == 6
        self.is_alone = bool(LINE_END.match(text, end) and LINE_START.search(text, max(start - 12, 0), start))
        if not self.is_alone and (self.digits or self.looks_random):
            starts_sentence = start == 0 or text[start - 2 : start] in (". ", "! ", "? ", ", ", "。 ")
            in_brackets = text[start - 1 : start] + text[end : end + 1] in ("【】", "「」")
            self.is_alone = in_brackets or (starts_sentence and self._stands_between_sentences())
        self.earlier = [cue for cue in cues.between(max(start - 400, spent), start) if cue[1] <= start]
        self.follows_code = spent > max(start - 400, 0)
        # What follows may be a footer, where any mail mentions signing in.
        following = cues.meanings(end, end + 400) & ~(SIGN_IN | CONFIRM) | cues.in_paragraph(
            text, end, end + 2 * self.is_alone
        )
        self.near = cues.meanings(start - _AFTER, end) | following | cues.context
        self.label = self._last(_LABELS)
        self.tie = _tie(text, self.label, start)

    def is_code(self) -> bool:
        if self._is_something_else():
            return False
        named = self._find_name()
        if named & OTHER_LABEL or self._has_other_purpose():
            return False
        if self.near & RECOVERY and self._is_recovery_code(named):
            return True
        if OTHER_SHAPE.fullmatch(self.value) and not (named & (SECRET | CODE) and self.tie == _DIRECTLY):
            return False
        if not self.digits:
            is_code = self._is_letter_code(named)
            if is_code or not self.looks_random:
                return is_code
        return self._is_named_code(named) if named & (SECRET | CODE) else self._is_unnamed_code()

    def _last(self, meanings: int) -> Cue:
        return next((cue for cue in reversed(self.earlier) if cue[2] & meanings), _NO_CUE)

    def _follows_code_label(self, reach: int) -> bool:
        _, label_end, meaning = self._last(SECRET | CODE | MARKER)
        return bool(meaning & (SECRET | CODE)) and self.start - label_end <= reach

    def _stands_between_sentences(self) -> bool:
        """A snippet has no line breaks, so this is all that is left of a line of its own."""
        if (
            self.text[self.start - 1 : self.start].strip()
            or "\n" in self.text[max(self.start - 200, 0) : self.end + 200]
        ):
            return False
        return bool(_NEXT_SENTENCE.match(self.text, self.end))

    def _is_something_else(self) -> bool:
        """Whether what touches it makes it an amount, a part of a date, an order's number or the like."""
        text, start = self.text, self.start
        if _OTHER_AFTER.match(text, self.end):
            return True
        if not self.is_alone and not self.tie and _OTHER_BEFORE.search(text, max(start - 8, 0), start):
            return True
        if not self.earlier or not self.earlier[-1][2] & OTHER_THING:
            return False
        thing_start, thing_end, _ = self.earlier[-1]
        gap = text[thing_end:start]
        if gap in ("", " ", " #"):
            # "Enter this code to open your account 123456 It expires soon."
            return not (
                self.has_six_digits and self._follows_code_label(100) and self._stands_between_sentences()
            )
        return not gap.strip(" \n:：|") and bool(
            LINE_START.search(text, max(thing_start - 12, 0), thing_start)
        )

    def _find_name(self) -> int:
        """The meanings of the label that names it, before it or after it, or 0."""
        text, end = self.text, self.end
        if (
            self.tie == _BY_SENTENCE
            and self.label[2] & OTHER_LABEL
            and DIGIT.search(text, self.label[1], self.start)
        ):
            # "The code for your card ending 4471 is 662091": the nearer label has had its value.
            self.label = self._last(SECRET | CODE | MARKER)
            self.tie = _tie(text, self.label, self.start)
        named = self.label[2] if self.tie else 0
        if named & CODE and text.startswith("TAN", self.label[0]):
            return named | SECRET  # Only in capitals, because "tan" is a word.
        if not named & (SECRET | CODE | OTHER_LABEL) and _IS_YOUR.match(text, end):
            later = next((cue for cue in self.cues.between(end, end + 60) if cue[2] & _LABELS), None)
            is_value = self.digits or self.looks_random or self.start == 0
            if later and is_value and not later[2] & MARKER and not _BREAK.search(text, end, later[0]):
                self.label, named = later, later[2]
        return named

    def _points(self) -> int:
        """How much the cues around it speak for a sign-in code. Three points are usually enough."""
        start, end, cues = self.start, self.end, self.cues
        points = sum(worth for meaning, worth in _POINTS.items() if self.near & meaning) + self.has_six_digits
        points += bool(cues.context & (CODE | SIGN_IN | CONFIRM) and not cues.context & TALK)
        points += bool(cues.meanings(start - 80, end + 40) & ENTER)
        if self._has_other_use():
            # A bank's mail may name a hotel or a flight, but then it says what the code is for.
            points -= 4 if not self._is_for_signing_in() else 0 if self.is_number else 1
        elif cues.meanings(start - 400, end if self.is_number else end + 250) & OTHER_USE:
            points -= 0 if self.near & SECRET or self._is_for_signing_in() else 2
        if cues.context & TALK and not self.near & SHORT_LIVED:
            points -= 2 if cues.context & (REPORT | DISCUSSION) else 1
        if self.near & SECRET and not (cues.meanings(start - _AFTER, end + 40) | cues.context) & SECRET:
            points -= 2  # Many footers say "we never ask for your verification code".
        return points

    def _is_for_signing_in(self) -> bool:
        """Whether the words near it say so outright: "to sign in", "verify your email"."""
        close = self.cues.between(self.start - 200, self.end + 80)
        to_sign_in = SIGN_IN | CONFIRM
        return bool(self.cues.context & ACTION) or any(
            cue[2] & ACTION or cue[2] & to_sign_in == to_sign_in for cue in close
        )

    def _has_other_purpose(self) -> bool:
        """Whether it is to be shown to someone, or typed at a door, in a shop or to join a meeting."""
        if not self.near & OTHER_PURPOSE:
            return False
        close = self.cues.meanings(self.start - 150, self.end + 80)
        if not (close | self.cues.context) & OTHER_PURPOSE:
            return False
        # Words about signing in prevail only if they come before it.
        before = self.cues.meanings(self.start - 80, self.start)
        if self.is_number and before & ENTER and self.cues.context & SECRET:
            return False
        return not ((before | self.cues.context) & ACTION or (before & SIGN_IN and self.near & SECRET))

    def _has_other_use(self) -> bool:
        """Whether the subject, or the paragraph of its label, is about something else that has codes."""
        text, start, end = self.text, self.start, self.end
        if self.cues.context & SECRET and not (self.cues.context & OTHER_USE or self.near & OTHER_PURPOSE):
            return False
        if self.is_alone:
            start -= 20  # The paragraph before it introduces it.
        if (
            not self.is_number
            and "%" in text[max(start - 150, 0) : start] + text[end : end + 60].partition("\n\n")[0]
        ):
            return True
        return bool((self.cues.in_paragraph(text, start, end) | self.cues.context) & OTHER_USE)

    def _is_recovery_code(self, named: int) -> bool:
        is_date = YEAR.match(self.value) and OTHER_SHAPE.fullmatch(self.value)
        is_compound_word = (
            "-" in self.value and PLAIN_WORD.fullmatch(self.value) and not has_equal_groups(self.value)
        )
        if len(self.value) < (6 if self.is_number or not self.digits else 4) or is_date or is_compound_word:
            return False
        if starts_list(self.text, (self.start, self.end)):
            return True
        return (
            len(self.value) >= 6
            and not self.value.isalpha()
            and bool(self.is_alone or named & RECOVERY or len(self.value) >= 19)
        )

    def _is_named_code(self, named: int) -> bool:
        if len(self.value) < 4 and self.tie != _DIRECTLY:
            return False
        label_start, label_end, _ = self.label
        beside = self.cues.meanings(min(label_start, self.start) - 30, max(label_end, self.start) + 1)
        is_for_signing_in = self.near & (ACTION | NOT_YOU) or beside & SIGN_IN or self._is_for_signing_in()
        if beside & OTHER_USE and not is_for_signing_in:
            return False
        if named & SECRET:
            if is_for_signing_in or self.near & SIGN_IN:
                return True
            if not (self.is_number or (self.looks_random and self.near & (SHORT_LIVED | KEEP_PRIVATE))):
                return not self._has_other_use()
            sentence_end = _BREAK.search(self.text, self.end, self.end + 40)
            close = self.cues.meanings(
                label_start - 60, sentence_end.start() if sentence_end else self.end + 40
            )
            return bool(
                not close & OTHER_USE
                or self.near & (SHORT_LIVED | KEEP_PRIVATE)
                or self.cues.context & SECRET
            )
        if self.is_number and self.digits > 10:
            return False
        points = self._points()
        if (self.is_number or self.looks_random) and _YOUR.search(
            self.text, max(label_start - 40, 0), label_start
        ):
            points += 1 if named & CONFIRM or self._has_other_use() else 2
        return points >= 3

    def _is_unnamed_code(self) -> bool:
        text, start, end = self.text, self.start, self.end
        if len(self.value) < 4 or (self.digits > 9 if self.is_number else len(self.value) > 14):
            return False
        if not self.is_alone and YEAR.fullmatch(self.value):
            return False
        points = self._points()
        if self.near & (REPORT | DISCUSSION) and not self.near & WARNINGS:
            points -= 1
        if self.near & CODE and len(self.value) >= 8 and points >= 2 and starts_list(text, (start, end)):
            return True
        if self.is_alone:
            if _HEADING.search(text, max(start - 30, 0), start) and not self._follows_code_label(60):
                points -= 2  # It has a name, and not one that is known.
            return points + self._follows_code_label(200) >= 3 and bool(
                self.near & (SECRET | CODE | ENTER | SHORT_LIVED)
            )
        # "Enter 123456", or "To verify your account: 123456".
        if any(_tie(text, cue, start) for cue in self.earlier[-5:] if cue[2] & (ENTER | ACTION)):
            return points >= 3
        if self.cues.meanings(end, end + 6) & ENTER and not text[end : end + 6].isascii():
            return points >= 3  # Japanese puts the verb last.
        # With nothing to tie it to a label, only the commonest shapes count.
        if _SENTENCE_GOES_ON.match(text, end) or not (self.is_number or self.value.isupper()):
            return False
        is_pointed_at = _POINTING.search(text, max(start - 12, 0), start)
        if is_pointed_at and not self.near & WARNINGS:
            return False  # It has a name, and not one that is known.
        if self._follows_code_label(150):
            is_set_apart = self._stands_between_sentences() and (self.is_number or len(self.value) <= 9)
            return points >= (3 if self.has_six_digits else 4) and (is_set_apart or self.has_six_digits)
        if is_pointed_at and self.is_number and self.cues.meanings(end, end + 20) & ENTER:
            return points >= 3  # "Your number is 4820. Type it on the sign-in page."
        if not self.has_six_digits or self.label[2] & MARKER:
            return False
        if self.near & KEEP_PRIVATE and is_pointed_at:
            return points >= 2
        is_expected = self.cues.context & (SECRET | CODE) and not self.cues.context & TALK
        needed = 3 if is_expected else 4 if self._stands_between_sentences() else 5
        return points >= needed and not self.follows_code

    def _is_letter_code(self, named: int) -> bool:
        """Letters alone may be a word, so they need more cues than digits do."""
        value, is_named = self.value, bool(named & (SECRET | CODE))
        lead = self.text[max(self.start - 12, 0) : self.start].rstrip(' \n*"“«「【')
        after_colon = lead.endswith((":", "："))
        is_set_apart = self.is_alone or (after_colon and self._stands_between_sentences())
        is_mid_sentence = is_named and self.tie and not (self.is_alone or _POINTING.search(lead))
        if is_mid_sentence and (not value.isupper() or not self.near & (ENTER | SIGN_IN | WARNINGS)):
            return False
        if not is_named and not (
            is_set_apart and (self._follows_code_label(200) or (after_colon and self._last(ENTER)[2]))
        ):
            return False
        points = self._points() - bool(self.near & DISCUSSION)
        if value.isupper() or has_equal_groups(value) or value.count("-") >= 2:
            return points >= (3 if is_named or after_colon else 4)
        if after_colon or not value.islower():
            return points >= (3 if is_named and after_colon else 5 if is_named else 4) and (
                self.is_alone or "-" not in value
            )
        return points >= 5 and "-" not in value and not _WORD_ENDING.search(value)


def _tie(text: str, label: Cue, start: int) -> int:
    """How the label introduces what begins at `start`, or 0 if it does not."""
    if label is _NO_CUE or label[2] & MARKER or start - label[1] > 160:
        return 0
    if _DIRECT.fullmatch(text, label[1], start):
        return _DIRECTLY
    pointing = _POINTING.search(text, max(label[1], start - 24), start)
    return _BY_SENTENCE if pointing and not _BREAK.search(text, label[1], pointing.start() + 1) else 0
