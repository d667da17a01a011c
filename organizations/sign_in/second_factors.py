"""Second factors: how they are kept, and who must have one."""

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

_PLACE = "second factor"


def of(user: User) -> Any:
    """Recovery codes only stand in for a factor."""
    return Authenticator.objects.filter(user=user).exclude(type=Authenticator.Type.RECOVERY_CODES)


def required_by(request: HttpRequest) -> Membership | None:
    return next((m for m in memberships(request) if m.organization.require_second_factor), None)


def check_removable(request: HttpRequest, factor: Authenticator) -> None:
    is_passkey = factor.type == Authenticator.Type.WEBAUTHN
    # With none left, the password would be enough to add the next.
    if is_passkey and (member := passkeys.required_by(request)) and passkeys.of(factor.user).count() == 1:
        raise Conflict(f"{member.organization.name} requires a passkey. Add another one first.")
    if (member := required_by(request)) and not of(signed_in_user(request)).exclude(pk=factor.pk).exists():
        raise Conflict(f"{member.organization.name} requires a second factor. Add another one first.")


def remove(request: HttpRequest, factor: Authenticator) -> None:
    with one_at_a_time("sign-in"):
        check_removable(request, factor)
        (deactivate_totp if factor.type == Authenticator.Type.TOTP else remove_authenticator)(request, factor)


class Adapter(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "That was not accepted. Try again."
    }

    def encrypt(self, text: str) -> str:
        return b64encode(sealer().seal(text, place=_PLACE))

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return str(sealer().open(b64decode(encrypted_text), place=_PLACE))
        except BrokenSeal:
            raise ServerUnavailable(
                "RAVI_SECRET_KEY has changed, so your second factor cannot be checked. Whoever runs the Console "
                "can restore the key, or run: ravi-console reset-password --clear-second-factor"
            ) from None

    def generate_authenticator_name(self, user: User, type: str) -> str:
        return f"Passkey {of(user).filter(type=type).count() + 1}"

    def get_public_key_credential_rp_entity(self) -> dict[str, str]:
        return {"id": str(urlsplit(settings.CONSOLE_URL).hostname), "name": "Ravi Console"}
