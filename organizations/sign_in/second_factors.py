"""Second factors (authenticator apps and passkeys): who must have one, removing one, and our MFA adapter."""

from typing import Any
from urllib.parse import urlsplit

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.flows import deactivate_totp
from allauth.mfa.webauthn.internal.flows import remove_authenticator
from django.conf import settings
from django.http import HttpRequest

from organizations.access import memberships, signed_in_user
from organizations.models import Membership, User
from organizations.sign_in import passkeys
from ravi_console.core.crypto import BrokenSeal, b64decode, b64encode, sealer
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict, ServerUnavailable

_SEAL_PLACE = "second factor"


def for_user(user: User) -> Any:
    """Return a queryset of the user's second factors.

    Recovery codes are left out: they only stand in for one.
    """
    return Authenticator.objects.filter(user=user).exclude(type=Authenticator.Type.RECOVERY_CODES)


def required_for(request: HttpRequest) -> Membership | None:
    """Return a membership of the signed-in user whose organization requires a second factor, or None."""
    return next((m for m in memberships(request) if m.organization.require_second_factor), None)


def check_removable(request: HttpRequest, factor: Authenticator) -> None:
    """Raise `Conflict` if this is the user's last passkey or last factor, and an organization requires one."""
    is_passkey = factor.type == Authenticator.Type.WEBAUTHN
    # With no passkey left, anyone who has the password could add their own.
    if (
        is_passkey
        and (member := passkeys.required_for(request))
        and passkeys.for_user(factor.user).count() == 1
    ):
        raise Conflict(f"{member.organization.name} requires a passkey. Add another one first.")
    if (member := required_for(request)) and not for_user(signed_in_user(request)).exclude(
        pk=factor.pk
    ).exists():
        raise Conflict(f"{member.organization.name} requires a second factor. Add another one first.")


def remove(request: HttpRequest, factor: Authenticator) -> None:
    with one_at_a_time("sign-in"):
        check_removable(request, factor)
        (deactivate_totp if factor.type == Authenticator.Type.TOTP else remove_authenticator)(request, factor)


class Adapter(DefaultMFAAdapter):  # type: ignore[misc]
    """Our allauth MFA adapter. It encrypts the stored secrets with the Console's secret key."""

    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "That was not accepted. Try again."
    }

    def encrypt(self, text: str) -> str:
        return b64encode(sealer().seal(text, place=_SEAL_PLACE))

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return str(sealer().open(b64decode(encrypted_text), place=_SEAL_PLACE))
        except BrokenSeal:
            raise ServerUnavailable(
                "RAVI_SECRET_KEY has changed, so your second factor cannot be checked. Whoever runs the Console "
                "can restore the key, or run: ravi-console reset-password --clear-second-factor"
            ) from None

    def generate_authenticator_name(self, user: User, type: str) -> str:
        return f"Passkey {for_user(user).filter(type=type).count() + 1}"

    def get_public_key_credential_rp_entity(self) -> dict[str, str]:
        return {"id": str(urlsplit(settings.CONSOLE_URL).hostname), "name": "Ravi Console"}
