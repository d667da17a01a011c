"""Emails invitations from a sweep, so that a slow mail server holds up no page."""

from smtplib import SMTPException

import structlog
from django.core.mail import EmailMessage, get_connection
from django.template.loader import render_to_string

from organizations import invitations
from organizations.models import Invitation
from organizations.sign_in import link_marks
from ravi_console.core.crypto import new_secret, secret_hash

log = structlog.get_logger()
Mail = Invitation.Mail


def _message(invitation: Invitation, secret: str) -> EmailMessage:
    context = {"invitation": invitation, "link": invitations.link(invitation, secret)}
    context |= {"before_link": link_marks.BEFORE_LINK, "after_link": link_marks.AFTER_LINK}
    body = render_to_string("organizations/invitation_mail.txt", context)
    return EmailMessage(f"Join {invitation.organization.name} on Ravi Console", body, to=[invitation.email])


def send_waiting() -> None:
    waiting = invitations.live().filter(mail=Mail.WAITING).select_related("organization", "invited_by__user")
    server = get_connection()
    try:
        for invitation in waiting[:100]:
            secret, row = new_secret(), Invitation.objects.filter(pk=invitation.pk)
            # Failed until it has gone, so that a crash shows on the page and no mail goes twice.
            if not row.filter(mail=Mail.WAITING).update(mail=Mail.FAILED, emailed_hash=secret_hash(secret)):
                continue
            try:
                server.open()
                server.send_messages([_message(invitation, secret)])
            except (SMTPException, OSError, ValueError):
                log.exception("invitation_not_emailed")
                server = get_connection()
            else:
                row.update(mail=Mail.SENT)
    finally:
        server.close()
