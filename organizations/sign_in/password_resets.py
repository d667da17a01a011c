"""Resets a password, for an emailed link or for `ravi-console reset-password`."""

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
    """Return what a reset key is bound to. The password hash is part of it, so a key works only once."""
    return "password reset", user.pk, user.email, user.password


class TokenGenerator:
    """Replaces Django's reset token generator with one whose keys the mail filter can recognize."""

    def make_token(self, user: User) -> str:
        return emailed_links.make_key(*_purpose_and_state(user))

    def check_token(self, user: User, key: str) -> bool:
        return emailed_links.is_valid_key(key, *_purpose_and_state(user))


def send_link(email: str) -> None:
    """Email a reset link to this address, or a note that it has no account.

    A mail goes out in both cases, so that neither a delay nor a failure reveals whether the account exists.
    """
    subject = "Reset your Ravi Console password"
    if user := User.objects.filter(email=email).first():
        path = reverse(
            "account_reset_password_from_key", args=[f"{user.pk}-{TokenGenerator().make_token(user)}"]
        )
        emailed_links.send(email, subject, "reset", link=absolute(path))
    else:
        emailed_links.send(email, subject, "no_account")


@transaction.atomic
def reset(user: User, password: str, *, actor: str, clear_second_factor: bool = False) -> None:
    """Set a new password, and end the user's browser sessions and all in `ENDED_BY_PASSWORD_RESET`.

    Second factors stay unless `clear_second_factor` is set. `actor` says in the audit log who or what did it.
    """
    set_password(user, password)
    user.save(update_fields=["password"])
    members.record_sign_in_change(user, "Password reset", actor=actor)
    if clear_second_factor and Authenticator.objects.filter(user=user).delete()[0]:
        members.record_sign_in_change(user, "Second factors removed", actor=actor)
    if not has_verified_address(user):
        # Someone who copied the invitation link may have made this account and added their own identity.
        if SocialAccount.objects.filter(user=user).delete()[0]:
            members.record_sign_in_change(
                user, "Outside sign-ins removed, as the address was not verified", actor=actor
            )
        # They may have added a passkey too. A reset must not remove second factors, so the address counts as
        # verified only when the account has none.
        if not second_factors.for_user(user).exists():
            EmailAddress.objects.filter(user=user, email=user.email).update(verified=True)
    for session in UserSession.objects.filter(user=user):
        session.end()
    for end_access in settings.ENDED_BY_PASSWORD_RESET:
        import_string(end_access)(user, reason="The password was reset")
