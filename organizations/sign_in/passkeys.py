"""Who must use a passkey to approve or to widen access, and whether they just did."""

import time
from typing import Any

from allauth.account import app_settings
from allauth.account.internal.flows.login import get_authentication_records
from allauth.mfa.models import Authenticator
from django.http import HttpRequest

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
