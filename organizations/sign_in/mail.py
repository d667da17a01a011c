"""Sends the mails about an account."""

from smtplib import SMTPException

import structlog
from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

from organizations.sign_in import link_marks
from ravi_console.core.errors import ConsoleError

log = structlog.get_logger()


class MailFailed(ConsoleError):
    code = "EMAIL_NOT_SENT"
    status = 503
    message = "The Console's mail server did not take the email."
    hint = "Try again in a few minutes. If it keeps failing, tell whoever runs this Console."


def send(to: str, subject: str, template: str, *, link: str = "") -> None:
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
