"""The practice Google's OAuth: consent, tokens and revocation."""

import base64
import hashlib
import json
import math
import re
import secrets
import time
from collections.abc import Iterable
from urllib.parse import unquote, urlencode

from demo.google.account import Account, Token
from demo.google.protocol import Json, Reply, Request, json_reply, to_base64url
from demo.google.state import SCOPE_PREFIX, Code, State

EMAIL_SCOPE = f"{SCOPE_PREFIX}userinfo.email"
PROFILE_SCOPE = f"{SCOPE_PREFIX}userinfo.profile"
# Google does not let people untick these.
SIGN_IN_SCOPES = frozenset({"openid", EMAIL_SCOPE, PROFILE_SCOPE})
CODE_LIFETIME = 600
MOST_REFRESH_TOKENS = 100


class OAuthError(ValueError):
    def __init__(self, code: str, description: str) -> None:
        super().__init__(f"{code}: {description}")
        self.code, self.description = code, description
        self.status = 401 if code == "invalid_client" else 400

    def reply(self) -> Reply:
        return json_reply({"error": self.code, "error_description": self.description}, self.status)


def full_scopes(scopes: Iterable[str]) -> list[str]:
    """Return the scopes as Google reports them, with `email` and `profile` under their long names."""
    long_names = {"email": EMAIL_SCOPE, "profile": PROFILE_SCOPE}
    return list(dict.fromkeys(long_names.get(scope, scope) for scope in scopes))


def requested_scopes(google: State, request: Request) -> list[str]:
    """Check an authorization request and return its scopes.

    Google shows these errors itself, with no redirect.
    """
    if request.get("client_id") != google.client_id:
        raise OAuthError("invalid_client", "The OAuth client was not found.")
    redirect_uri = request.get("redirect_uri")
    if not re.fullmatch(r"https?://[!-~]+", redirect_uri):
        raise OAuthError("invalid_request", "Missing or invalid parameter: redirect_uri")
    if google.redirect_uris is not None and redirect_uri not in google.redirect_uris:
        raise OAuthError("redirect_uri_mismatch", "The redirect address is not registered for this client.")
    if request.get("response_type") != "code":
        raise OAuthError("unsupported_response_type", "response_type must be code.")
    challenge, method = request.get("code_challenge"), request.get("code_challenge_method")
    if (challenge or method) and not (method == "S256" and re.fullmatch(r"[\w-]{43}", challenge)):
        raise OAuthError("invalid_request", "code_challenge must be an unpadded S256 challenge.")
    scopes = full_scopes(request.get("scope").split())
    if not scopes:
        raise OAuthError("invalid_request", "Missing required parameter: scope")
    for scope in scopes:
        if scope not in ("openid", "https://mail.google.com/") and not scope.startswith(SCOPE_PREFIX):
            raise OAuthError("invalid_scope", f"Some requested scopes were invalid: {scope}")
    return scopes


def decide(google: State, request: Request, email: str, ticked: Iterable[str] | None, deny: bool) -> str:
    """Records a person's answer and returns the address their browser goes to."""
    scopes = set(requested_scopes(google, request))
    if ticked is not None:
        scopes &= SIGN_IN_SCOPES.union(ticked)
    answer = {"error": "access_denied"} if deny or not scopes else _allow(google, request, email, scopes)
    if state := request.get("state"):
        answer = {"state": state, **answer}
    target = request.get("redirect_uri")
    return f"{target}{'&' if '?' in target else '?'}{urlencode(answer)}"


def _allow(google: State, request: Request, email: str, scopes: set[str]) -> dict[str, str]:
    account = google.find_account(email)
    if account is None:
        raise OAuthError("invalid_request", "Choose one of the practice accounts.")
    fresh_consent = not account.granted_scopes or "consent" in request.get("prompt").split()
    account.granted_scopes |= scopes
    granted = frozenset(account.granted_scopes if request.flag("include_granted_scopes") else scopes)
    code = f"4/0{secrets.token_urlsafe(32)}"
    google.codes[code] = Code(
        token=Token(account, granted, time.time() + CODE_LIFETIME),
        redirect_uri=request.get("redirect_uri"),
        challenge=request.get("code_challenge"),
        with_refresh_token=fresh_consent and request.get("access_type") == "offline",
        nonce=request.get("nonce"),
    )
    return {"code": code, "scope": " ".join(sorted(granted))}


def token(google: State, request: Request) -> Reply:
    form = {name: values[-1] for name, values in request.form.items()}
    _check_client(google, request, form)
    if form.get("grant_type") == "authorization_code":
        return json_reply(_exchange(google, form))
    if form.get("grant_type") != "refresh_token":
        raise OAuthError("unsupported_grant_type", "Invalid grant_type.")
    grant = google.refresh_tokens.get(form.get("refresh_token", ""))
    if grant is None or not grant.live:
        raise OAuthError("invalid_grant", "Token has been expired or revoked.")
    return json_reply(issue(google, grant.account, grant.scopes, with_refresh_token=False))


def _check_client(google: State, request: Request, form: dict[str, str]) -> None:
    client_id, secret = form.get("client_id"), form.get("client_secret")
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            client_id, secret = map(unquote, base64.b64decode(encoded).decode().split(":", 1))
        except ValueError:
            raise OAuthError("invalid_request", "Malformed Authorization header.") from None
    if client_id != google.client_id:
        raise OAuthError("invalid_client", "The OAuth client was not found.")
    if secret != google.client_secret:
        raise OAuthError("invalid_client", "Unauthorized")


def _exchange(google: State, form: dict[str, str]) -> Json:
    code = google.codes.pop(form.get("code", ""), None)
    if code is None or not code.token.live or not code.token.account.granted_scopes:
        raise OAuthError("invalid_grant", "Malformed auth code.")
    if form.get("redirect_uri") != code.redirect_uri:
        raise OAuthError("redirect_uri_mismatch", "Bad Request")
    if code.challenge:
        verifier = form.get("code_verifier", "")
        digest = _unpadded(hashlib.sha256(verifier.encode()).digest())
        if digest != code.challenge or not re.fullmatch(r"[\w.~-]{43,128}", verifier, re.A):
            raise OAuthError("invalid_grant", "Invalid code verifier.")
    account, scopes = code.token.account, code.token.scopes
    return issue(google, account, scopes, with_refresh_token=code.with_refresh_token, nonce=code.nonce)


def issue(
    google: State, account: Account, scopes: frozenset[str], *, with_refresh_token: bool, nonce: str = ""
) -> Json:
    """Make new tokens for the account, and return the token endpoint's reply."""
    now = time.time()
    access_token = f"ya29.practice-{secrets.token_urlsafe(32)}"
    google.access_tokens[access_token] = Token(account, scopes, now + google.token_lifetime)
    account.access_tokens.append(google.access_tokens[access_token])
    reply: Json = {
        "access_token": access_token,
        "expires_in": int(google.token_lifetime),
        "scope": " ".join(sorted(scopes)),
        "token_type": "Bearer",
    }
    if with_refresh_token:
        lifetime = google.refresh_token_lifetime
        refresh_token = reply["refresh_token"] = f"1//practice-{secrets.token_urlsafe(32)}"
        grant = Token(account, scopes, math.inf if lifetime is None else now + lifetime)
        google.refresh_tokens[refresh_token] = grant
        account.refresh_tokens.append(grant)
        if len(account.refresh_tokens) > MOST_REFRESH_TOKENS:
            account.refresh_tokens.pop(0).revoked = True
        if lifetime is not None:
            reply["refresh_token_expires_in"] = int(lifetime)
    if scopes & SIGN_IN_SCOPES:
        reply["id_token"] = _id_token(google, account, scopes, nonce)
    return reply


def _id_token(google: State, account: Account, scopes: frozenset[str], nonce: str) -> str:
    """Return an ID token. Its signature is random: a client that gets it from Google need not check it."""
    now = int(time.time())
    claims = {
        "iss": "https://accounts.google.com",
        "azp": google.client_id,
        "aud": google.client_id,
        "sub": account.sub,
        "iat": now,
        "exp": now + 3600,
        **({"email": account.email, "email_verified": True} if EMAIL_SCOPE in scopes else {}),
        **({"name": account.name} if PROFILE_SCOPE in scopes else {}),
        **({"nonce": nonce} if nonce else {}),
    }
    header = {"alg": "RS256", "kid": "practice", "typ": "JWT"}
    segments = (json.dumps(header).encode(), json.dumps(claims).encode(), secrets.token_bytes(32))
    return ".".join(map(_unpadded, segments))


def _unpadded(data: bytes) -> str:
    return to_base64url(data).rstrip("=")


def revoke(google: State, request: Request) -> Reply:
    value = request.form.get("token", [request.get("token")])[-1]
    found = google.refresh_tokens.get(value) or google.access_tokens.get(value)
    if found is None or not found.live:
        raise OAuthError("invalid_token", "Token expired or revoked")
    found.account.revoke_grant()
    return json_reply({})


def userinfo(token: Token) -> Json:
    account = token.account
    return {
        "id": account.sub,
        **({"email": account.email, "verified_email": True} if EMAIL_SCOPE in token.scopes else {}),
        **({"name": account.name} if PROFILE_SCOPE in token.scopes else {}),
    }
