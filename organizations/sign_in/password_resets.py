"""Resetting a password, by email or from the server's command line."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from allauth.usersessions.models import UserSession
from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils.module_loading import import_string

from organizations import members
from organizations.members import has_verified_address, set_password
from organizations.models import User
from organizations.sign_in import emailed_links, second_factors
from ravi_console.core.pages import absolute


def _purpose_and_state(user: User) -> tuple[str, ...]:
    return "password reset", user.pk, user.email, user.password


class Keys:
    """In place of Django's token generator."""

    def make_token(self, user: User) -> str:
        return emailed_links.make_key(*_purpose_and_state(user))

    def check_token(self, user: User, key: str) -> bool:
        return emailed_links.is_valid_key(key, *_purpose_and_state(user))


def send_link(email: str) -> None:
    """An unknown address gets a mail too, so that neither a delay nor a failure tells the two apart."""
    subject = "Reset your Ravi Console password"
    if user := User.objects.filter(email=email).first():
        path = reverse("account_reset_password_from_key", args=[f"{user.pk}-{Keys().make_token(user)}"])
        emailed_links.send(email, subject, "reset", link=absolute(path))
    else:
        emailed_links.send(email, subject, "no_account")


@transaction.atomic
def reset(user: User, password: str, *, actor: str, clear_second_factor: bool = False) -> None:
    set_password(user, password)
    user.save(update_fields=["password"])
    members.record_sign_in_change(user, "Password reset", actor=actor)
    if clear_second_factor and Authenticator.objects.filter(user=user).delete()[0]:
        members.record_sign_in_change(user, "Second factors removed", actor=actor)
    if not has_verified_address(user):
        # Whoever held the invitation's link may have made this account, and left themselves a way in.
        if SocialAccount.objects.filter(user=user).delete()[0]:
            members.record_sign_in_change(
                user, "Outside sign-ins removed, as the address was not verified", actor=actor
            )
        # A passkey is such a way too, and a reset must not remove it.
        if not second_factors.of(user).exists():
            EmailAddress.objects.filter(user=user, email=user.email).update(verified=True)
    for session in UserSession.objects.filter(user=user):
        session.end()
    for end_access in settings.ENDED_BY_PASSWORD_RESET:
        import_string(end_access)(user, reason="The password was reset")
