"""Storing and refreshing Google's tokens. Only tasks read them."""

import time
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from connectors.errors import GoogleUnavailable, ReauthRequired
from connectors.google import oauth
from connectors.google.oauth import IssuedTokens
from connectors.models import Connection, Credential, Status
from organizations import audit
from organizations.models import Event
from ravi_console.core import db
from ravi_console.core.crypto import BrokenSeal, new_secret, token_sealer
from ravi_console.core.errors import ServerUnavailable

_EARLY_SECONDS = 60
_LEASE = timedelta(seconds=oauth.SECONDS + 2)
_REMEMBER_SECONDS, _MOST_REMEMBERED = 10, 1000


@dataclass(frozen=True)
class AccessToken:
    value: str = field(repr=False)
    expires_at: float


_remembered: dict[tuple[str, float], AccessToken] = {}


def _columns(connection_id: str, issued: IssuedTokens) -> dict[str, object]:
    """Return a Credential's fields for these tokens: sealed, with a new version, and with no refresh under way."""
    sealed = token_sealer().seal(asdict(issued), place=f"credential:{connection_id}")
    return {"sealed": sealed, "version": new_secret(), "refreshing_until": None}


def store(connection_id: str, issued: IssuedTokens) -> None:
    Credential.objects.update_or_create(connection_id=connection_id, defaults=_columns(connection_id, issued))


def load(connection_id: str) -> tuple[IssuedTokens, str] | None:
    """Return the connection's stored tokens and their version, or None if it has none."""
    if not (found := db.rows_with(Credential, connection_id=connection_id)):
        return None
    [stored] = found
    try:
        opened = token_sealer().open(stored.sealed, place=f"credential:{connection_id}")
    except BrokenSeal:
        # Do not mark the connection as expired: its tokens work again once the right key is restored.
        raise ServerUnavailable(
            "The Console's token key is not the one that this connection was stored with. "
            "Restore RAVI_TOKEN_KEY, or reconnect the account."
        ) from None
    return IssuedTokens(**opened), stored.version


def reauth_required(connection_id: str) -> ReauthRequired:
    """Return the error that asks the holder to reconnect this account."""
    return ReauthRequired(connectorId=connection_id, reconnectLink=Connection(pk=connection_id).url)


@transaction.atomic
def _mark_expired(connection_id: str, version: str) -> None:
    """Delete tokens that Google no longer accepts, and mark their connection as needing to be reconnected.

    It does nothing if they have been replaced since this version was read.
    """
    if not Credential.objects.filter(pk=connection_id, version=version).delete()[0]:
        return
    rows = Connection.objects.filter(pk=connection_id)
    if rows.filter(status=Status.ACTIVE).update(status=Status.DEGRADED):
        connection = rows.get()
        audit.record(
            Event.CONNECTION_EXPIRED,
            connection.membership,
            actor="Google",
            subject=connection.email,
            target_id=connection_id,
        )


def _refresh(connection_id: str, issued: IssuedTokens, version: str) -> AccessToken | None:
    """Get a new access token from Google, store it and return it. A lease lets only one caller do so at a time.

    Return None if another caller holds the lease, or the tokens have changed or ended since they were read.
    """
    now = timezone.now()
    unchanged = Credential.objects.filter(pk=connection_id, version=version)
    free = Q(refreshing_until=None) | Q(refreshing_until__lt=now)
    if not unchanged.filter(free).update(refreshing_until=now + _LEASE):
        return None
    try:
        fresh = oauth.refresh(issued.refresh_token)
    except oauth.IssuedToAnotherClient:
        unchanged.update(refreshing_until=None)
        raise reauth_required(connection_id) from None
    except oauth.InvalidGrant:
        _mark_expired(connection_id, version)
        return None
    except BaseException:
        unchanged.update(refreshing_until=None)
        raise
    # A refresh reply normally has no refresh token.
    fresh = replace(fresh, refresh_token=fresh.refresh_token or issued.refresh_token)
    unchanged.update(**_columns(connection_id, fresh))
    return AccessToken(fresh.access_token, fresh.expires_at)


def usable_token(connection_id: str, *, deadline: float, rejected: str = "") -> tuple[AccessToken, bool]:
    """Return the stored access token, refreshed first if necessary, and whether this call refreshed it.

    `rejected` is a token that Google has just answered with a 401, and so must not be returned again.
    """
    while stored := load(connection_id):
        issued, version = stored
        needed_until = time.time() + (0 if rejected else _EARLY_SECONDS)
        if issued.access_token != rejected and issued.expires_at > needed_until:
            return AccessToken(issued.access_token, issued.expires_at), False
        if token := _refresh(connection_id, issued, version):
            return token, True
        if time.time() > deadline:
            raise GoogleUnavailable
        # Another caller is refreshing it: take the next token that appears.
        rejected = issued.access_token
        db.release()
        time.sleep(0.02)
    raise reauth_required(connection_id)


def remember(connection_id: str, connected_at: float, token: AccessToken) -> None:
    """Keep an access token in this process for a few seconds, which saves each read in that time a query."""
    if len(_remembered) >= _MOST_REMEMBERED:
        _remembered.clear()
    until = min(time.time() + _REMEMBER_SECONDS, token.expires_at - _EARLY_SECONDS)
    _remembered[connection_id, connected_at] = replace(token, expires_at=until)


def remembered(connection_id: str, connected_at: float) -> str:
    """Return the access token that this process used for the connection a moment ago, or "".

    This allows nothing by itself: the gates read the connection's status on every call. Reconnecting changes
    `connected_at`, so a token from an earlier consent is never used after it.
    """
    token = _remembered.get((connection_id, connected_at))
    return token.value if token and token.expires_at > time.time() else ""
