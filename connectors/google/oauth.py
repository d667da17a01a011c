"""Calls to Google's OAuth endpoints: consent, exchanging a code, refreshing and revoking."""

import hashlib
import json
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from django.conf import settings

from connectors.errors import ClientMissing, ClientRejected, GoogleUnavailable
from connectors.google import client, transport
from ravi_console.core.crypto import b64encode

SECONDS = 8
_DEAD_GRANT = {"invalid_grant", "admin_policy_enforced", "access_denied"}


class InvalidGrant(Exception):
    """Google said that this code or refresh token is invalid for good."""


class IssuedToAnotherClient(InvalidGrant):
    """The token was issued to another OAuth client. It works again if the Console goes back to that client."""


@dataclass(frozen=True)
class IssuedTokens:
    """The tokens that Google issued for one account."""

    access_token: str = field(repr=False)
    refresh_token: str = field(repr=False)
    expires_at: float
    scopes: list[str]


def require_client() -> client.Client:
    if found := client.current():
        return found
    raise ClientMissing


def consent_url(*, scopes: tuple[str, ...], state: str, verifier: str, login_hint: str = "") -> str:
    """Return the address of Google's consent page for these scopes, with PKCE."""
    query = {
        "client_id": require_client().id,
        "redirect_uri": client.redirect_uri(),
        "response_type": "code",
        "scope": " ".join(scopes),
        "state": state,
        "code_challenge": b64encode(hashlib.sha256(verifier.encode()).digest()),
        "code_challenge_method": "S256",
        # Both are needed to be given a refresh token every time.
        "access_type": "offline",
        "prompt": "consent" if login_hint else "consent select_account",
    } | ({"login_hint": login_hint} if login_hint else {})
    return f"{settings.GOOGLE_URL or 'https://accounts.google.com'}/o/oauth2/v2/auth?{urlencode(query)}"


def _post(endpoint: str, form: dict[str, str]) -> tuple[int, bytes]:
    base = f"{settings.GOOGLE_URL}/oauth2" if settings.GOOGLE_URL else "https://oauth2.googleapis.com"
    headers = {"content-type": "application/x-www-form-urlencoded"}
    try:
        reply = transport.send(
            "POST", f"{base}/{endpoint}", body=urlencode(form), headers=headers, seconds=SECONDS
        )
    except transport.NoReply:
        raise GoogleUnavailable from None
    return reply.status, reply.data


def _token(form: dict[str, str]) -> IssuedTokens:
    """Call Google's token endpoint, and return the tokens or raise what its error means."""
    ours = require_client()
    status, body = _post("token", {**form, "client_id": ours.id, "client_secret": ours.secret})
    try:
        reply: dict[str, Any] = json.loads(body)
        if status == 200:
            expires_at = time.time() + int(reply["expires_in"])
            return IssuedTokens(
                reply["access_token"],
                reply.get("refresh_token", ""),
                expires_at,
                reply.get("scope", "").split(),
            )
        if status in {400, 401, 403} and reply["error"] in _DEAD_GRANT:
            raise InvalidGrant
        if reply["error"] == "unauthorized_client":
            raise IssuedToAnotherClient
        if reply["error"] in {"invalid_client", "deleted_client", "disabled_client"}:
            raise ClientRejected
    except (ValueError, LookupError, TypeError):
        raise GoogleUnavailable from None
    raise GoogleUnavailable


def exchange(code: str, verifier: str) -> IssuedTokens:
    """Exchange the code from Google's consent page for tokens."""
    form = {"code": code, "code_verifier": verifier, "redirect_uri": client.redirect_uri()}
    return _token({"grant_type": "authorization_code", **form})


def refresh(refresh_token: str) -> IssuedTokens:
    return _token({"grant_type": "refresh_token", "refresh_token": refresh_token})


def revoke(token: str) -> None:
    """End the account's access for the whole Cloud project. A 400 counts as done, since it has ended already."""
    if _post("revoke", {"token": token})[0] not in {200, 400}:
        raise GoogleUnavailable
