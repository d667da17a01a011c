"""Invitations: making, emailing, withdrawing and accepting them.

It is the link that admits someone; knowing the invited address admits nobody. Each invitation has two links:
one that admins can copy, and one that is only emailed and so proves the address.
"""

import hmac
from collections.abc import Collection, Sequence
from datetime import timedelta
from smtplib import SMTPException

import structlog
from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from organizations import audit, members
from organizations.models import Event, Invitation, Membership, User
from organizations.sign_in import link_marks
from ravi_console.core import rates
from ravi_console.core.crypto import digest, new_secret, secret_hash
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import AccessDenied, Conflict, NotFound
from ravi_console.core.pages import absolute

LIFETIME = timedelta(days=7)
PER_DAY = 2000
_SESSION_KEY = "invitation"


class DeadInvitation(NotFound):
    message = "This invitation has been used, withdrawn or replaced, or has expired."
    hint = "Ask whoever invited you for a new one."


def live() -> QuerySet[Invitation]:
    """Return the invitations that have not expired."""
    return Invitation.objects.filter(expires_at__gt=timezone.now())


def link(invitation: Invitation, secret: str) -> str:
    return absolute(reverse("invitation", args=[f"{invitation.pk}-{secret}"]))


def _copyable_secret(invitation: Invitation) -> str:
    """Return the secret in the link that admins can copy. It is derived from the salt, and is not stored."""
    return digest("invitation", invitation.salt)[:40]


def links_to_copy(admin: Membership, invitations: Sequence[Invitation]) -> list[tuple[Invitation, str]]:
    """Return each invitation with its copyable link, and record that this admin has seen those links."""
    admin.invitations_seen.add(*invitations)
    return [(invitation, link(invitation, _copyable_secret(invitation))) for invitation in invitations]


def invite(admin: Membership, addresses: Sequence[str], role: str) -> list[Invitation]:
    """Invite these addresses and return the new invitations.

    Current members are skipped. Inviting someone again replaces their earlier invitation.
    """
    organization = admin.organization
    # Rate-limited, because each invitation can be an email in the Console's name to any address.
    rates.limit(f"invite:{admin.pk}", 20, what="batches of invitations")
    today = f"invited:{organization.pk}:{timezone.now():%Y-%m-%d}"
    if rates.count(today, len(addresses), lifetime=86400) > PER_DAY:
        rates.count(today, -len(addresses), lifetime=86400)
        raise rates.rate_limited(
            f"An organization can invite {PER_DAY:,} people a day.",
            86400 - timezone.now().timestamp() % 86400,
        )
    with one_at_a_time("members"):
        known = set(organization.memberships.filter(ended_at=None).values_list("user__email", flat=True))
        wanted = [address for address in addresses if address not in known]
        organization.invitations.filter(email__in=wanted).delete()
        mail = Invitation.Mail.WAITING if settings.SENDS_EMAIL else Invitation.Mail.NONE
        terms = {"role": role, "invited_by": admin, "mail": mail, "expires_at": timezone.now() + LIFETIME}
        made = [
            Invitation(organization=organization, email=email, salt=new_secret(), **terms) for email in wanted
        ]
        for invitation in Invitation.objects.bulk_create(made):
            audit.record(
                Event.INVITED, admin, subject=invitation.email, target_id=invitation.pk, reason=f"As {role}"
            )
    return made


@transaction.atomic
def withdraw(admin: Membership, *withdrawn: Invitation, reason: str = "") -> None:
    for each in withdrawn:
        audit.record(Event.INVITATION_WITHDRAWN, admin, subject=each.email, target_id=each.pk, reason=reason)
    Invitation.objects.filter(pk__in=[each.pk for each in withdrawn]).delete()


def revoke_ungrantable(member: Membership, *, still_grantable: Collection[str]) -> None:
    """Revoke a demoted or removed member's hold on invitations to roles that they can no longer grant.

    Otherwise they could get back in through an invitation to another address of their own. The invitations
    that they sent are withdrawn.
    """
    sent = Invitation.objects.filter(invited_by=member).exclude(role__in=still_grantable)
    withdraw(member, *sent, reason="Its sender can no longer invite to that role")
    # Other people's invitations whose links they have seen get a new copyable link.
    copied = list(member.invitations_seen.exclude(role__in=still_grantable))
    for invitation in copied:
        invitation.salt = new_secret()
    Invitation.objects.bulk_update(copied, ["salt"], batch_size=200)
    Invitation.seen_by.through.objects.filter(invitation__in=copied).delete()


def open_link(token: str) -> tuple[Invitation, bool]:
    """Return the invitation that a link's token names, and whether this is its emailed link.

    Raise `DeadInvitation` if the token is wrong or the invitation has ended.
    """
    invitation_id, _, secret = token.partition("-")
    if (
        invitation := live()
        .filter(pk=invitation_id)
        .select_related("organization", "invited_by__user")
        .first()
    ):
        emailed = hmac.compare_digest(secret_hash(secret), invitation.emailed_hash)
        if emailed or hmac.compare_digest(secret, _copyable_secret(invitation)):
            return invitation, emailed
    raise DeadInvitation


def remember(request: HttpRequest, token: str) -> None:
    """Keep an invitation's token in the browser session while its holder signs in through a provider."""
    request.session[_SESSION_KEY] = token


def remembered(request: HttpRequest) -> Invitation | None:
    """Return the invitation that `remember` kept, if it is still live."""
    try:
        return open_link(request.session.get(_SESSION_KEY, ""))[0]
    except DeadInvitation:
        return None


def accept(token: str, user: User | None, *, name: str = "", password: str = "") -> Membership:
    """Accept an invitation as the signed-in `user`, or with None as a new account, and return the membership."""
    with one_at_a_time("members"):
        invitation, emailed = open_link(token)
        if not user:
            if User.objects.filter(email=invitation.email).exists():
                raise Conflict("This address has an account already. Sign in, then open the link again.")
            user = members.new_user(email=invitation.email, name=name, password=password, verified=emailed)
        elif user.email != invitation.email:
            raise AccessDenied("This invitation is for another address than the one you are signed in with.")
        elif emailed:
            EmailAddress.objects.filter(user=user, email=user.email).update(verified=True)
        by = f"Invited by {invitation.invited_by.user.email}"
        return members.admit(user, invitation.organization, invitation.role, actor=by)


def forget_expired() -> None:
    """Delete the invitations that expired more than 30 days ago."""
    Invitation.objects.filter(expires_at__lt=timezone.now() - timedelta(days=30)).delete()


log = structlog.get_logger()


def _message(invitation: Invitation, secret: str) -> EmailMessage:
    context = {"invitation": invitation, "link": link(invitation, secret)}
    context |= {"before_link": link_marks.BEFORE_LINK, "after_link": link_marks.AFTER_LINK}
    body = render_to_string("organizations/invitation_mail.txt", context)
    return EmailMessage(f"Join {invitation.organization.name} on Ravi Console", body, to=[invitation.email])


def send_waiting_mail() -> None:
    """Email up to 100 invitations that are waiting.

    A sweep calls this, so a slow mail server holds up no page.
    """
    waiting = live().filter(mail=Invitation.Mail.WAITING).select_related("organization", "invited_by__user")
    server = get_connection()
    try:
        for invitation in waiting[:100]:
            secret, row = new_secret(), Invitation.objects.filter(pk=invitation.pk)
            # Mark it failed before sending, so that a crash shows on the page and no mail goes twice.
            if not row.filter(mail=Invitation.Mail.WAITING).update(
                mail=Invitation.Mail.FAILED, emailed_hash=secret_hash(secret)
            ):
                continue
            try:
                server.open()
                server.send_messages([_message(invitation, secret)])
            except (SMTPException, OSError, ValueError):
                log.exception("invitation_not_emailed")
                server = get_connection()
            else:
                row.update(mail=Invitation.Mail.SENT)
    finally:
        server.close()
