"""The browser flow of `ravi login`: the machine gets a code, a person approves it, and the machine gets tokens.

The device code is the secret with which the machine polls. The user code is the short one that the person sees.
"""

import re
import secrets
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents_directory.machines import logins
from agents_directory.machines.errors import AuthExpired, AuthPending
from agents_directory.machines.logins import MachineDetails
from agents_directory.machines.models import DeviceCode
from organizations import audit
from organizations.models import Event, Membership, User
from ravi_console.core.crypto import new_secret, secret_hash
from ravi_console.core.errors import AccessDenied, Conflict

LIFETIME = timedelta(minutes=10)
_ALPHABET = "BCDFGHJKMNPQRSTVWXZ23456789"  # Spells no word, and no character looks like another.
_SHOWN = {"name", "hostname", "platform"}
State = DeviceCode.State


def _format_user_code(characters: str) -> str:
    return f"{characters[:4]}-{characters[4:]}"


def _description(details: MachineDetails) -> dict[str, str] | None:
    """Return what the approval page shows of the machine, or None if it has sent no name yet."""
    return details.model_dump(include=_SHOWN) if details.name or details.hostname else None


def begin(details: MachineDetails, *, address: str) -> tuple[str, DeviceCode]:
    """Start a login, and return the secret device code with its row, which stores only the code's hash."""
    secret = new_secret("dc_")
    return secret, DeviceCode.objects.create(
        code_hash=secret_hash(secret),
        user_code=_format_user_code("".join(secrets.choice(_ALPHABET) for _ in range(8))),
        description=_description(details),
        address=address[:64],
        expires_at=timezone.now() + LIFETIME,
    )


def find_pending(typed: str) -> DeviceCode | None:
    """Return the undecided, unexpired login that has this user code. Case and punctuation are ignored."""
    code = _format_user_code(re.sub(r"[^A-Z0-9]", "", typed.upper()))
    return DeviceCode.objects.filter(
        user_code=code, state=State.PENDING, expires_at__gt=timezone.now()
    ).first()


@transaction.atomic
def decide(code: DeviceCode, membership: Membership, *, approve: bool) -> None:
    """Record that the member approved or denied a login. Raise Conflict if it was decided already."""
    pending = DeviceCode.objects.filter(pk=code.pk, state=State.PENDING)
    if not pending.update(state=State.APPROVED if approve else State.DENIED, membership=membership):
        raise Conflict("This code has already been used.")
    if not approve:
        audit.record(Event.MACHINE_REFUSED, membership, subject=(code.description or {}).get("name", ""))


def exchange(device_code: str, details: MachineDetails) -> dict[str, Any]:
    """Trade an approved device code for tokens, once. Raise AuthPending while nobody has decided."""
    expired = AuthExpired("The login code has expired or was already used.")
    rows = DeviceCode.objects.filter(pk=secret_hash(device_code), expires_at__gt=timezone.now())
    code = rows.select_related("membership").first()
    if not code:
        raise expired
    if not code.membership:
        if not code.description:
            rows.filter(description__isnull=True).update(description=_description(details))
        raise AuthPending
    if code.state == State.DENIED or code.membership.ended_at:
        raise AccessDenied("The login was denied in the browser.")
    with transaction.atomic():
        if not rows.delete()[0]:
            raise expired
        return logins.log_in(code.membership, details.model_copy(update=code.description))


def end_all(user: User, *, reason: str) -> None:
    """Delete the logins that the user approved and no machine has collected yet. Called after a password reset."""
    DeviceCode.objects.filter(membership__user=user).delete()


def forget_expired() -> None:
    DeviceCode.objects.filter(expires_at__lt=timezone.now()).delete()
