"""Passkeys: who must use one to approve or widen access, whether they just did, and the passkey forms.

The forms are allauth's, with one addition: they validate what the browser sent before fido2 parses it.
"""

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


def for_user(user: User) -> Any:
    """Return a queryset of the user's passkeys."""
    return Authenticator.objects.filter(user=user, type=Authenticator.Type.WEBAUTHN)


def required_for(request: HttpRequest) -> Membership | None:
    """Return a membership of the signed-in user whose organization requires a passkey, or None.

    All of the user's organizations count, so that switching to another one does not avoid the requirement.
    """
    return next((m for m in memberships(request) if m.organization.require_passkey), None)


def used_recently(request: HttpRequest) -> bool:
    """Return whether the user proved a passkey in this browser session within the reauthentication timeout.

    Adding a passkey does not count as using it. Nor does using one that has since been removed.
    """
    user, since = signed_in_user(request), time.time() - app_settings.REAUTHENTICATION_TIMEOUT
    used = [
        record["id"]
        for record in get_authentication_records(request, user)
        if record.get("type") == Authenticator.Type.WEBAUTHN and record["at"] > since
    ]
    return bool(used and for_user(user).filter(pk__in=used).exists())


def count_members_without(organization: Organization) -> int:
    """Return how many of the organization's current members have no passkey."""
    members = Membership.objects.filter(organization=organization, ended_at=None)
    have_one = Authenticator.objects.filter(type=Authenticator.Type.WEBAUTHN).values("user")
    return members.exclude(user__in=have_one).count()


_Base64 = Annotated[str, Field(pattern=r"^[A-Za-z0-9_=-]*$", max_length=65_536)]
# What fido2 raises for broken bytes inside an answer of the right shape, and PostgreSQL for a NUL in them.
_UNREADABLE = (
    *(AssertionError, AttributeError, DataError, LookupError, NotImplementedError, RecursionError),
    *(TypeError, ValueError, struct.error),
)


class _CamelCaseSchema(BaseModel, alias_generator=to_camel):
    pass


class _Response(_CamelCaseSchema):
    client_data: _Base64 = Field(alias="clientDataJSON")
    attestation_object: _Base64 | None = None
    authenticator_data: _Base64 | None = None
    signature: _Base64 | None = None
    user_handle: _Base64 | None = None


class _Properties(_CamelCaseSchema):
    rk: bool | None = None


class _Extensions(_CamelCaseSchema):
    cred_props: _Properties | None = None


class _Credential(_CamelCaseSchema):
    """The JSON that the browser's WebAuthn API returns.

    Each binary field must be a base64 string: given a number in its place, fido2 would allocate that many
    bytes.
    """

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


class _CredentialForm(forms.Form):
    """A mixin for allauth's passkey forms that turns a malformed credential into a form error."""

    credential = _CredentialField()

    def full_clean(self) -> None:
        try:
            super().full_clean()
        except _UNREADABLE:
            self.add_error("credential", get_adapter().validation_error("incorrect_code"))


# `MFA_FORMS` in the settings names these four.
class Add(_CredentialForm, allauth.AddWebAuthnForm):  # type: ignore[misc]
    pass


class Authenticate(_CredentialForm, allauth.AuthenticateWebAuthnForm):  # type: ignore[misc]
    pass


class Login(_CredentialForm, allauth.LoginWebAuthnForm):  # type: ignore[misc]
    pass


class Reauthenticate(_CredentialForm, allauth.ReauthenticateWebAuthnForm):  # type: ignore[misc]
    pass
