"""Our subclasses of allauth's OpenID Connect provider and client, which we use for Google too.

They accept only the configured issuer, and keep a few claims but no token.
"""

from typing import Any
from urllib.parse import urlsplit

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin, SocialToken
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import cached_property

from organizations.sign_in import providers
from ravi_console.core.pages import absolute

_KEPT_CLAIMS = ("sub", "email", "email_verified", "name", "hd")
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_MAX_SUBJECT = 191  # The length of allauth's `SocialAccount.uid` column.


def _is_https_or_loopback(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)


class Client(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    """Talks to one provider. allauth calls this class an OAuth2 adapter."""

    @cached_property
    def config(self) -> providers.Provider:
        """Return our settings for this provider."""
        return next(provider for provider in providers.configured() if provider.id == self.provider_id)

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        """Return the provider's endpoints: fixed ones for Google, or else its checked discovery document."""
        if self.config.id == providers.GOOGLE:
            stand_in = settings.GOOGLE_URL
            return {
                "issuer": self.config.issuer,
                "authorization_endpoint": f"{stand_in or self.config.issuer}/o/oauth2/v2/auth",
                "token_endpoint": f"{stand_in}/oauth2/token"
                if stand_in
                else "https://oauth2.googleapis.com/token",
            }
        with get_adapter().get_requests_session() as session:
            reply = session.get(f"{self.config.issuer}/.well-known/openid-configuration")
        reply.raise_for_status()
        discovered = dict(reply.json())
        if discovered["issuer"].rstrip("/") != self.config.issuer:
            raise OAuth2Error("The provider names another issuer than RAVI_OIDC_ISSUER.")
        # We trust TLS in place of checking the ID token's signature (OpenID Connect Core, 3.1.3.7).
        endpoints = discovered["authorization_endpoint"], discovered["token_endpoint"]
        if not all(map(_is_https_or_loopback, endpoints)):
            raise OAuth2Error("The provider's endpoints do not use https.")
        return discovered

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return absolute(reverse(f"{self.config.slug}_callback"))

    def complete_login(
        self, request: HttpRequest, app: SocialApp, token: SocialToken, **kwargs: Any
    ) -> SocialLogin:
        """Turn the provider's token response into an allauth login that holds only `_KEPT_CLAIMS`."""
        self.openid_config.setdefault("jwks_uri", "")  # allauth reads this key, but never fetches the URL.
        claims = self._decode_id_token(app, kwargs["response"]["id_token"])
        subject = claims["sub"]
        if not isinstance(subject, str) or not 0 < len(subject) <= _MAX_SUBJECT:
            raise OAuth2Error("The ID token has no usable subject.")
        if not {"email", "email_verified"} <= claims.keys() and "userinfo_endpoint" in self.openid_config:
            claims = self._fetch_user_info(token.token)
            if claims["sub"] != subject:
                raise OAuth2Error("The user info is about someone else than the ID token.")
        kept = {name: claims[name] for name in _KEPT_CLAIMS if isinstance(claims.get(name), str | bool)}
        if any("\0" in str(value) for value in kept.values()):
            raise OAuth2Error("A claim holds a NUL character.")
        return self.get_provider().sociallogin_from_response(request, kept)


class Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = Client
    pkce_enabled_default = True
