"""The links that reset a password or verify an address: their signed keys, and the mail that carries them.

A key is spelled in `link_marks.LETTERS`, so that any piece of one can be recognized in a mail and hidden from
agents.
"""

import hmac
import time
from smtplib import SMTPException

import structlog
from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

from organizations.sign_in import link_marks
from organizations.sign_in.link_marks import LETTERS
from ravi_console.core.crypto import digest
from ravi_console.core.errors import ConsoleError

LIFETIME_SECONDS = 3600

_SPELL, _READ = str.maketrans("01234567", LETTERS), str.maketrans(LETTERS, "01234567")
_TIME_LETTERS = 12


def _key(purpose: str, state: tuple[str, ...], at: int) -> str:
    """Return the key made at time `at`: that time, then a keyed digest, as octal digits in `LETTERS`."""
    proof = int(digest(purpose, at, *state)[:48], 16)
    return f"{at:0{_TIME_LETTERS}o}{proof:064o}".translate(_SPELL)


def make_key(purpose: str, *state: str) -> str:
    """Return a new key for `purpose`.

    It expires after an hour, or as soon as any value in `state` changes.
    """
    return _key(purpose, state, int(time.time()))


def is_valid_key(key: str, purpose: str, *state: str) -> bool:
    """Return whether `make_key` made this key within the last hour, for the same purpose and state."""
    if not key or not set(key) <= set(LETTERS):
        return False
    at = int(key[:_TIME_LETTERS].translate(_READ), 8)
    return hmac.compare_digest(key, _key(purpose, state, at)) and time.time() - at < LIFETIME_SECONDS


log = structlog.get_logger()


class MailFailed(ConsoleError):
    code = "EMAIL_NOT_SENT"
    status = 503
    message = "The Console's mail server did not take the email."
    hint = "Try again in a few minutes. If it keeps failing, tell whoever runs this Console."


def send(to: str, subject: str, template: str, *, link: str = "") -> None:
    """Email the template `account/email/<template>.txt` now.

    Raise `MailFailed` if the mail server refuses it.
    """
    context = {
        "link": link,
        "before": link_marks.BEFORE_LINK,
        "after": link_marks.AFTER_LINK,
        "url": settings.CONSOLE_URL,
    }
    try:
        send_mail(subject, render_to_string(f"account/email/{template}.txt", context), None, [to])
    except (SMTPException, OSError, ValueError) as error:
        log.error("account_mail_not_sent", error=type(error).__name__)
        raise MailFailed from None
