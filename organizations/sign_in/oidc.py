"""allauth's OpenID Connect client, for Google too, held to one issuer and keeping no token."""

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
_MAX_SUBJECT = 191  # allauth's column.


def _is_private_channel(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)


class Client(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    @cached_property
    def ours(self) -> providers.Provider:
        return next(provider for provider in providers.configured() if provider.id == self.provider_id)

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        if self.ours.id == providers.GOOGLE:
            stand_in = settings.GOOGLE_URL
            return {
                "issuer": self.ours.issuer,
                "authorization_endpoint": f"{stand_in or self.ours.issuer}/o/oauth2/v2/auth",
                "token_endpoint": f"{stand_in}/oauth2/token"
                if stand_in
                else "https://oauth2.googleapis.com/token",
            }
        with get_adapter().get_requests_session() as session:
            reply = session.get(f"{self.ours.issuer}/.well-known/openid-configuration")
        reply.raise_for_status()
        config = dict(reply.json())
        if config["issuer"].rstrip("/") != self.ours.issuer:
            raise OAuth2Error("The provider names another issuer than RAVI_OIDC_ISSUER.")
        # TLS stands in for the ID token's signature (OpenID Connect Core, 3.1.3.7).
        endpoints = config["authorization_endpoint"], config["token_endpoint"]
        if not all(map(_is_private_channel, endpoints)):
            raise OAuth2Error("The provider's endpoints do not use https.")
        return config

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return absolute(reverse(f"{self.ours.slug}_callback"))

    def complete_login(
        self, request: HttpRequest, app: SocialApp, token: SocialToken, **kwargs: Any
    ) -> SocialLogin:
        self.openid_config.setdefault("jwks_uri", "")  # Asked for, and not fetched.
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
