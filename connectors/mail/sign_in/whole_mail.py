"""Decides whether a whole mail is sign-in mail, by its subject and snippet, which are all that a search row has."""

import re

from connectors.mail.sign_in import signals
from connectors.mail.sign_in.cues import meanings_of
from connectors.mail.sign_in.masking import Kind, Scanner
from connectors.mail.sign_in.meanings import (
    ACCOUNT,
    ACTION,
    CODE,
    CONFIRM,
    DISCUSSION,
    FAULT,
    PASSWORD,
    PAYMENT,
    PERSONAL,
    SECRET,
    SIGN_IN,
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
_ABOUT_SIGNING_IN = SECRET | CODE | PASSWORD | ACTION | SIGN_IN | CONFIRM | ACCOUNT | PAYMENT
# Hiding a mail wrongly costs more than masking a number wrongly, and a mail that is not hidden is still masked.
_SURE = 0.8


def is_sign_in_mail(subject: str, snippet: str, scanner: Scanner | None = None) -> bool:
    """Return whether a service sent this mail in order to deliver a secret."""
    found = signals_of(subject, snippet, scanner or Scanner())
    return bool(found) and signals.score("mail", found) > _SURE


def signals_of(subject: str, snippet: str, scanner: Scanner) -> list[str]:
    """Return the mail's signals, or none if it must never be hidden.

    That is so when its subject is about something else, or a person wrote it.
    """
    in_subject = meanings_of(scanner.passage(subject).cues)
    if not in_subject & _ABOUT_SIGNING_IN or in_subject & (DISCUSSION | FAULT):
        return []
    if _PASSED_ON.match(subject) or _TICKET.search(subject) or _QUOTES_MAIL.search(snippet):
        return []
    secrets = scanner.find(subject, context=snippet) + scanner.find(snippet, context=subject)
    kinds = {secret.kind for secret in secrets}
    in_snippet = meanings_of(scanner.passage(snippet).cues)
    if not kinds and in_snippet & PERSONAL:
        return []
    facts = {
        "a code": Kind.CODE in kinds,
        "a link": Kind.LINK in kinds,
        # A secret may come after the snippet, or stand behind a button, whose address a snippet leaves out.
        "more text": not kinds and len(snippet) > signals.FULL_SNIPPET,
        "another link": not kinds and "://" in snippet,
        "another number": not kinds and re.search(r"[0-9]{4}", f"{subject} {snippet}"),
    }
    return signals.of_facts("has", facts) + signals.of_meanings(title=in_subject, snippet=in_snippet)
