"""Who must use a passkey to approve or to widen access, and whether they just did."""

import struct
import time
from typing import Annotated, Any, Literal

from allauth.account import app_settings
from allauth.account.internal.flows.login import get_authentication_records
from allauth.mfa.adapter import get_adapter
from allauth.mfa.models import Authenticator
from allauth.mfa.webauthn import forms as allauth
from django import forms
from django.db import DataError
from django.http import HttpRequest
from pydantic import BaseModel, Field
from pydantic.alias_generators import to_camel

from organizations.access import memberships, signed_in_user
from organizations.models import Membership, Organization, User


def of(user: User) -> Any:
    return Authenticator.objects.filter(user=user, type=Authenticator.Type.WEBAUTHN)


def required_by(request: HttpRequest) -> Membership | None:
    """Any of the person's organizations counts, so that switching to another one avoids nothing."""
    return next((m for m in memberships(request) if m.organization.require_passkey), None)


def just_used(request: HttpRequest) -> bool:
    """In this browser. Adding a passkey is not using it, and one that was removed since does not count."""
    user, since = signed_in_user(request), time.time() - app_settings.REAUTHENTICATION_TIMEOUT
    used = [
        record["id"]
        for record in get_authentication_records(request, user)
        if record.get("type") == Authenticator.Type.WEBAUTHN and record["at"] > since
    ]
    return bool(used and of(user).filter(pk__in=used).exists())


def members_without(organization: Organization) -> int:
    members = Membership.objects.filter(organization=organization, ended_at=None)
    holders = Authenticator.objects.filter(type=Authenticator.Type.WEBAUTHN).values("user")
    return members.exclude(user__in=holders).count()


_Base64 = Annotated[str, Field(pattern=r"^[A-Za-z0-9_=-]*$", max_length=65_536)]
# What fido2 raises for broken bytes inside an answer of the right shape, and PostgreSQL for a NUL in them.
_UNREADABLE = (
    *(AssertionError, AttributeError, DataError, LookupError, NotImplementedError, RecursionError),
    *(TypeError, ValueError, struct.error),
)


class _Part(BaseModel, alias_generator=to_camel):
    pass


class _Response(_Part):
    client_data: _Base64 = Field(alias="clientDataJSON")
    attestation_object: _Base64 | None = None
    authenticator_data: _Base64 | None = None
    signature: _Base64 | None = None
    user_handle: _Base64 | None = None


class _Properties(_Part):
    rk: bool | None = None


class _Extensions(_Part):
    cred_props: _Properties | None = None


class _Credential(_Part):
    """Given a number in place of bytes, fido2 would allocate that many."""

    id: _Base64
    raw_id: _Base64
    type: Literal["public-key"]
    response: _Response
    client_extension_results: _Extensions | None = None


class _CredentialField(forms.Field):
    widget = forms.HiddenInput

    def to_python(self, value: Any) -> dict[str, Any] | None:
        if value in self.empty_values:
            return None
        return _Credential.model_validate_json(value).model_dump(by_alias=True, exclude_none=True)


class _Checked(forms.Form):
    credential = _CredentialField()

    def full_clean(self) -> None:
        try:
            super().full_clean()
        except _UNREADABLE:
            self.add_error("credential", get_adapter().validation_error("incorrect_code"))


class Add(_Checked, allauth.AddWebAuthnForm):  # type: ignore[misc]
    pass


class Authenticate(_Checked, allauth.AuthenticateWebAuthnForm):  # type: ignore[misc]
    pass


class Login(_Checked, allauth.LoginWebAuthnForm):  # type: ignore[misc]
    pass


class Reauthenticate(_Checked, allauth.ReauthenticateWebAuthnForm):  # type: ignore[misc]
    pass
