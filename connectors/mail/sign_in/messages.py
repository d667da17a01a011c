"""Judges a whole mail by its subject and snippet, which is all that a search row has."""

import re

from connectors.mail.sign_in.codes import TRIGGERS
from connectors.mail.sign_in.cues import find_cues, meanings_of
from connectors.mail.sign_in.masking import Kind, find
from connectors.mail.sign_in.vocabulary import (
    ACTION,
    CODE,
    CONFIRM,
    DISCUSSION,
    ENTER,
    LONG_LIVED,
    OPEN,
    OTHER_LABEL,
    OTHER_PURPOSE,
    OTHER_USE,
    RENEW,
    REPORT,
    REQUESTED,
    SECRET,
    SHORT_LIVED,
    SIGN_IN,
    TALK,
    WARNINGS,
)

_PASSED_ON = re.compile(
    r"\s*(?:[\[【(][^\]】)]{0,30}[\]】)]\s*){0,3}\[?"
    r"(?:re|fwd?|aw|wg|tr|rv|enc|res|ref|rép|reenv|antw|転送|返信|回复|回覆|答复|转发|轉寄|轉發)\.?\s*(?:\[\d+\]\s*)?[:：]",
    re.IGNORECASE,
)
_QUOTES_MAIL = re.compile(
    r"orwarded message|riginal [Mm]essage|ensagem encaminhada|ensaje reenviado|eitergeleitete Nachricht"
    r"|essage transféré|転送メッセージ|转发的邮件|轉寄的郵件"
)
_TICKET = re.compile(
    r"\A(?:feat|fix|chore|docs|test|refactor)\b|#\d|\[[\w.-]+/[\w.-]+\]|[\[(][A-Z]{2,10}-\d+[\])]"
)
_MOST_SUBJECT_BESIDE_CUE = 36  # Room for "Your", the service's name and a greeting.


def is_sign_in_mail(subject: str, snippet: str) -> bool:
    """Whether a service sent this mail in order to deliver a secret.

    A true answer hides the whole mail, and any other mail is still masked, so a doubtful case is false.
    """
    cues = find_cues(subject)
    in_subject, in_snippet = meanings_of(cues), meanings_of(find_cues(snippet))
    if not (in_subject & TRIGGERS or in_snippet & (SECRET | ACTION)) or in_subject & (
        TALK | OTHER_USE | LONG_LIVED
    ):
        return False
    if _PASSED_ON.match(subject) or _TICKET.search(subject) or _QUOTES_MAIL.search(snippet):
        return False

    named = sum(end - start for start, end, meaning in cues if meaning & (SECRET | ACTION))
    is_the_subject = named > 0 and len(subject) - named <= _MOST_SUBJECT_BESIDE_CUE
    if is_the_subject and not in_snippet & (TALK | OTHER_USE) and not in_subject & OTHER_LABEL:
        # The secret itself may come after the snippet.
        delivers = in_snippet & (OPEN | ENTER | REQUESTED | SHORT_LIVED)
        if delivers and in_snippet & (SECRET | ACTION | CODE):
            return True

    everywhere = in_subject | in_snippet
    is_announced = in_subject & (SECRET | ACTION) or (
        in_subject & (CODE | SIGN_IN | CONFIRM) and everywhere & (SECRET | ACTION | WARNINGS)
    )
    if not (is_announced or (in_snippet & SECRET and in_snippet & WARNINGS)):
        return False
    if in_snippet & OTHER_PURPOSE or (
        in_snippet & DISCUSSION and not (is_announced and in_snippet & WARNINGS)
    ):
        return False
    kinds = {secret.kind for secret in find(subject, context=snippet) + find(snippet, context=subject)}
    if Kind.CODE in kinds:
        return True
    is_plain_about_link = in_subject & (ACTION | SIGN_IN) and in_snippet & (ACTION | OPEN | WARNINGS)
    return Kind.LINK in kinds and bool(is_plain_about_link) and not in_snippet & REPORT


def mentions_signing_in(text: str) -> bool:
    """Whether a mail with this subject and snippet is worth checking for secrets. It errs towards yes."""
    if meanings_of(find_cues(text)) & (TRIGGERS | RENEW):
        return True
    return bool(_PASSED_ON.match(text) or _QUOTES_MAIL.search(text))
