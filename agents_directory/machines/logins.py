"""A machine's login: issuing, checking, rotating and ending its tokens."""

from datetime import timedelta
from typing import Annotated, Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import ConfigDict, Field

from agents_directory.machines import enrollment
from agents_directory.machines.errors import (
    AuthExpired,
    AuthRequired,
    AwaitsAdmin,
    InstallationRevoked,
    MachineRemoved,
)
from agents_directory.machines.models import InstallCode, Login, Machine
from organizations import audit
from organizations.models import Event, Membership, User
from ravi_console.core.api import Schema
from ravi_console.core.crypto import digest, new_secret, secret_hash
from ravi_console.core.db import get_or_none
from ravi_console.core.text import Label, iso

ACCESS_LIFETIME = timedelta(minutes=15)
REFRESH_LIFETIME = timedelta(days=30)
# The upstream CLI and its daemon refresh without a lock, so the slower one arrives with the old token.
REUSE_GRACE = timedelta(seconds=60)
SCOPES = ["console.projects.read", "console.projects.link"]
ACCESS_PREFIX, REFRESH_PREFIX = "ravi_at_", "ravi_rt_"
# Every API request makes this query, and each column costs time, so it leaves out those that few requests read.
_FOR_REQUESTS = Login.objects.select_related("machine__membership").only(
    *("access_expires_at", "confirmed_at"),
    *(f"machine__{name}" for name in ("name", "state", "assigned_by", "last_seen_at", "online_until")),
    *(f"machine__membership__{name}" for name in ("organization", "user", "role", "ended_at", "paused")),
)


class MachineDetails(Schema):
    model_config = ConfigDict(validate_by_name=True)

    name: Label = ""
    hostname: Label = ""
    platform: Label = ""
    ravi_version: Label | None = None
    machine_fingerprint: Annotated[str, Field(min_length=16, max_length=256)] | None = None


def _logins() -> QuerySet[Login]:
    return Login.objects.select_related("machine__membership")


def describe(login: Login) -> dict[str, Any]:
    """Return who and what a login is for, and when its tokens expire, as the API gives it."""
    machine, membership = login.machine, login.machine.membership
    user, organization = membership.user, membership.organization
    return {
        "user": {"id": user.pk, "email": user.email, "name": user.display_name},
        "organization": {"id": organization.pk, "slug": organization.slug, "name": organization.name},
        "localInstallation": {"id": machine.pk, "name": machine.name},
        "installation": {"id": machine.pk},
        "scopes": SCOPES,
        "ownAccounts": machine.is_personal,
        "accessTokenExpiresAt": iso(login.access_expires_at),
        "refreshTokenExpiresAt": iso(login.refresh_expires_at),
    }


def _store(login: Login, access: str, refresh: str) -> None:
    """Save the hashes of a new pair of tokens, and keep the last pair's to recognize a late or copied use."""
    now = timezone.now()
    login.previous_access_hash, login.previous_refresh_hash = login.access_hash, login.refresh_hash
    login.access_hash, login.access_expires_at = secret_hash(access), now + ACCESS_LIFETIME
    login.refresh_hash, login.refresh_expires_at = secret_hash(refresh), now + REFRESH_LIFETIME
    login.confirmed_at = None
    login.save()


def _reply(login: Login, access: str, refresh: str) -> dict[str, Any]:
    """Return the API's answer to a login or a refresh, with the tokens in it."""
    reply = {"accessToken": access, "refreshToken": refresh, **describe(login)}
    if login.machine.state == Machine.State.WAITING:
        reply["awaitsAdmin"] = (
            enrollment.why_new_machines_wait(login.machine.membership) or AwaitsAdmin.message
        )
    return reply


def _machine_for(operator: Membership, key_hash: str, code: InstallCode | None) -> Machine:
    """Return the operator's machine that has this key, or a new unsaved one."""
    machine = enrollment.find_by_key(operator, key_hash)
    if machine and code and machine.is_personal:
        # What was given to the operator's own machine must not pass to whoever holds a code.
        for login in machine.logins.all():
            end(login, reason="The computer logged in with an install code")
        enrollment.forget_key(machine)
        machine = None
    return machine or enrollment.new_machine(operator, key_hash)


def log_in(operator: Membership, details: MachineDetails, code: InstallCode | None = None) -> dict[str, Any]:
    """Give a machine a new login, and return the reply with its tokens.

    A machine whose key the Console knows stays the same Machine, and this login replaces its last one.
    """
    with enrollment.lock_machines(operator.organization_id):
        machine = _machine_for(operator, secret_hash(details.machine_fingerprint or new_secret()), code)
        machine.name = details.name or details.hostname or "Unnamed machine"
        machine.hostname, machine.platform = details.hostname, details.platform
        machine.ravi_version = details.ravi_version or ""
        machine.assigned_by_id = code.made_by_id if code else None
        machine.save()
        machine.logins.all().delete()
        login, pair = Login(machine=machine), (new_secret(ACCESS_PREFIX), new_secret(REFRESH_PREFIX))
        _store(login, *pair)
        audit.record(
            Event.MACHINE_LINKED,
            operator,
            actor=f"The install code “{code.name}” of {code.made_by.user.email}" if code else "",
            subject=machine.name,
            target_id=machine.pk,
            reason="It waits for an admin" if machine.state == Machine.State.WAITING else "",
        )
    return _reply(login, *pair)


def _require_not_revoked(machine: Machine) -> None:
    if machine.membership.ended_at:
        raise InstallationRevoked
    if machine.state == Machine.State.REMOVED:
        raise MachineRemoved


def require_active(machine: Machine) -> None:
    """Raise unless the machine may call the API, and lower its operator's role if the machine is not their own.

    Every access token and turn token is checked here.
    """
    _require_not_revoked(machine)
    if machine.state != Machine.State.ACTIVE:
        raise AwaitsAdmin
    machine.limit_authority()


def authenticate(access_token: str) -> Login:
    """Return the login that this access token belongs to, or raise why it cannot be used."""
    hashed, now = secret_hash(access_token), timezone.now()
    if not (login := get_or_none(_FOR_REQUESTS, access_hash=hashed)):
        replaced = Login.objects.filter(previous_access_hash=hashed).exists()
        raise AuthExpired if replaced else AuthRequired
    require_active(login.machine)
    if login.access_expires_at <= now:
        raise AuthExpired
    if not login.confirmed_at:
        Login.objects.filter(access_hash=hashed, confirmed_at=None).update(confirmed_at=now)
    return login


def _successor(login: Login, refresh_token: str) -> tuple[str, str]:
    """Return the pair of tokens that follows this refresh token.

    They are derived from it, so that two commands refreshing at once get the same pair although we store neither.
    """
    return (
        ACCESS_PREFIX + digest("access", login.salt, refresh_token),
        REFRESH_PREFIX + digest("refresh", login.salt, refresh_token),
    )


def _with_refresh_token(refresh_token: str) -> QuerySet[Login]:
    """Return the logins whose current or previous refresh token this is."""
    hashed = secret_hash(refresh_token)
    return _logins().filter(Q(refresh_hash=hashed) | Q(previous_refresh_hash=hashed))


def refresh(refresh_token: str) -> dict[str, Any]:
    """Exchange a refresh token for the next pair.

    The previous token gives the same pair again until shortly after that pair's first use. Later, it ends the
    login, because someone may have copied it.
    """
    hashed, now = secret_hash(refresh_token), timezone.now()
    with transaction.atomic():
        # Locked, or saving it would bring back a login that has ended meanwhile.
        login = _with_refresh_token(refresh_token).select_for_update(of=["self"]).first()
        if not login:
            raise AuthRequired
        _require_not_revoked(login.machine)
        if login.refresh_expires_at <= now:
            raise AuthExpired
        if login.refresh_hash == hashed:
            login.salt = new_secret()
            _store(login, *_successor(login, refresh_token))
        elif not login.confirmed_at:
            # The first reply may have been lost long ago, so the same pair must not be sent again already expired.
            login.access_expires_at = now + ACCESS_LIFETIME
            login.save(update_fields=["access_expires_at"])
        if not login.confirmed_at or now < login.confirmed_at + REUSE_GRACE:
            return _reply(login, *_successor(login, refresh_token))
        end(login, reason="An old refresh token was used again, so the login may have been copied")
    raise AuthRequired("This login was used from two places, so it has ended.")


@transaction.atomic
def end(login: Login, *, reason: str = "", actor: str | None = None) -> None:
    """Delete a login and audit that. The audit row's actor is the machine, unless `actor` names another."""
    machine = login.machine
    if Login.objects.filter(pk=login.pk).delete()[0]:
        by = machine.name if actor is None else actor
        audit.record(
            Event.LOGIN_ENDED,
            machine.membership,
            actor=by,
            subject=machine.name,
            target_id=machine.pk,
            reason=reason,
        )


def end_all(user: User, *, reason: str) -> None:
    """End the logins of all of a person's machines, as when their password is reset."""
    for login in _logins().filter(machine__membership__user=user):
        end(login, reason=reason, actor="The Console")


def log_out(*, access_token: str, refresh_token: str) -> None:
    """End the login that either token belongs to. An expired token will do, since this only takes access away."""
    login = (
        _logins().filter(access_hash=secret_hash(access_token)).first()
        or _with_refresh_token(refresh_token).first()
    )
    if not login:
        raise AuthRequired
    end(login)


def forget_expired() -> None:
    Login.objects.filter(refresh_expires_at__lt=timezone.now() - timedelta(days=1)).delete()
