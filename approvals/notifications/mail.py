"""One email to one member."""

from smtplib import SMTPException

import structlog
from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.urls import reverse

from approvals.notifications.models import EmailChoice
from approvals.notifications.news import News
from ravi_console.core.pages import absolute

log = structlog.get_logger()


def send(choice: EmailChoice, news: News) -> None:
    context = {"news": news, "link": absolute(news.path), "settings": absolute(reverse("notifications"))}
    message = EmailMessage(
        f"{news.title} on Ravi Console",
        render_to_string("notifications/waiting_mail.txt", context),
        to=[choice.membership.user.email],
        headers={"Auto-Submitted": "auto-generated"},
    )
    failed = False
    try:
        message.send()
    except (SMTPException, OSError, ValueError):
        log.exception("notification_not_emailed")
        failed = True
    if failed != choice.failed:
        EmailChoice.objects.filter(pk=choice.pk).update(failed=failed)
