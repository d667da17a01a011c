"""The OAuth endpoints that MCP clients call. allauth does the protocol; these narrow it to what MCP needs."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from allauth.idp.oidc import views as idp
from allauth.idp.oidc.adapter import DefaultOIDCAdapter
from allauth.idp.oidc.models import Client, Token
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.db import DataError, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from connectors.mcp import addresses, grants
from connectors.mcp.hashers import RandomSecretHasher
from ravi_console.core import rates
from ravi_console.core.crypto import new_secret
from ravi_console.core.errors import RateLimited
from ravi_console.core.pages import absolute

SCOPE = settings.IDP_OIDC_DEFAULT_SCOPES[0]
GRANT_TYPES = ["authorization_code", "refresh_token"]
_AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"]
_MAX_REQUEST_BYTES, _MAX_REDIRECT_URIS = 20_000, 10
# What allauth lets through for a broken URL or deeply nested JSON, and PostgreSQL raises for a NUL.
UNREADABLE = (ValueError, RecursionError, DataError)
View = Callable[[HttpRequest], HttpResponse]


class Adapter(DefaultOIDCAdapter):  # type: ignore[misc]
    """Limits allauth's provider to tokens for our `/mcp`, by the authorization code grant."""

    def get_issuer(self) -> str:
        return str(settings.CONSOLE_URL)

    def generate_client_secret(self) -> str:
        # allauth's own has characters that clients disagree on how to put in a Basic header.
        return new_secret()

    def validate_resource_uris(self, *, uris: list[str], **kwargs: Any) -> None:
        if not {uri.rstrip("/") for uri in uris} <= set(addresses.resources()):
            raise ValidationError("Tokens are only for this Console's /mcp.")

    def validate_client_registration(
        self, *, client: Client, client_metadata: dict[str, Any], **kwargs: Any
    ) -> None:
        uris = client_metadata["redirect_uris"]
        try:
            if len(uris) > _MAX_REDIRECT_URIS:
                raise ValueError(f"A client has at most {_MAX_REDIRECT_URIS} redirect addresses.")
            for uri in uris:
                addresses.redirect_host(uri)
        except ValueError as error:
            raise ValidationError(str(error)) from None
        if "authorization_code" not in client.get_grant_types():
            raise ValidationError("Only the authorization code grant is offered.")
        client.set_grant_types(GRANT_TYPES)
        client.set_response_types(["code"])


def _error(code: str, description: str, status: int = 400) -> JsonResponse:
    return JsonResponse({"error": code, "error_description": description}, status=status)


def _guarded(view: View, request: HttpRequest) -> HttpResponse:
    """Run a view under a rate limit and a size limit, and turn unreadable input into an OAuth error."""
    try:
        # High, because a cloud client refreshes all its users' tokens from a few addresses.
        rates.limit_address(request, "OAuth requests", 1200)
        if len(request.body) > _MAX_REQUEST_BYTES:
            return _error("invalid_request", f"The request is over {_MAX_REQUEST_BYTES:,} bytes.")
        return view(request)
    except RateLimited as error:
        return _error("temporarily_unavailable", error.message, error.status)
    except UNREADABLE:
        return _error("invalid_request", "An address or an id in the request is not well formed.")


def _for_any_client(method: str) -> Callable[[View], View]:
    """Decorate a public OAuth endpoint. It reads no cookie, so it needs no CSRF token and any web page may call it."""

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: HttpRequest) -> HttpResponse:
            response = HttpResponse(status=204) if request.method == "OPTIONS" else _guarded(view, request)
            response["Access-Control-Allow-Origin"] = "*"
            response["Access-Control-Allow-Headers"] = "Authorization, Content-Type, MCP-Protocol-Version"
            return response

        return login_not_required(csrf_exempt(require_http_methods([method, "OPTIONS"])(wrapper)))

    return decorate


@_for_any_client("GET")
def resource_metadata(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        {
            "resource": addresses.resource_for(request.get_host()),
            "resource_name": "Ravi Console",
            "authorization_servers": [settings.CONSOLE_URL],
            "scopes_supported": [SCOPE],
            "bearer_methods_supported": ["header"],
        }
    )


@_for_any_client("GET")
def server_metadata(request: HttpRequest) -> HttpResponse:
    kinds = ("authorization", "token", "registration", "revocation")
    return JsonResponse(
        {
            "issuer": settings.CONSOLE_URL,
            **{f"{kind}_endpoint": absolute(reverse(f"oauth_{kind}")) for kind in kinds},
            "scopes_supported": [SCOPE],
            "response_types_supported": ["code"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": _AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": _AUTH_METHODS,
            "authorization_response_iss_parameter_supported": True,
        }
    )


class _Registration(idp.ClientRegistrationView):  # type: ignore[misc]
    """allauth's dynamic client registration, with a fast hash for the secret and only the metadata that we use."""

    def _serialize_client(self, client: Client, form: Any, secret: str) -> Any:
        Client.objects.filter(pk=client.pk).update(secret=RandomSecretHasher().encode(secret, ""))
        return super()._serialize_client(client, form, secret)

    def _form_valid(self, form: Any, **options: Any) -> Any:
        # Without allauth's transaction around its hashing, which would hold up every other writer.
        return idp.ClientRegistrationView._form_valid.__wrapped__(self, form, **options)

    def _get_client_metadata(self) -> dict[str, Any] | None:
        """Keep only the fields that we use. The scopes that a client asks for are ignored, since we have just one."""
        try:
            given = json.loads(self.request.body)
            kept = ("redirect_uris", "grant_types", "token_endpoint_auth_method")
            name = "".join(
                c for c in str(given.get("client_name") or "") if c.isprintable() and c not in "<>"
            )
            return {key: given[key] for key in kept if key in given} | {"client_name": name[:60]}
        except (ValueError, AttributeError, RecursionError):
            return None


@_for_any_client("POST")
def register(request: HttpRequest) -> HttpResponse:
    # Before allauth hashes the new secret its own way, which is slow on purpose.
    rates.limit_address(request, "registrations", 30)
    response: HttpResponse = _Registration.as_view()(request)
    return response


@_for_any_client("POST")
def token(request: HttpRequest) -> HttpResponse:
    """OAuth's token endpoint. It issues tokens only while our own grant for them exists."""
    if request.POST.get("grant_type") not in GRANT_TYPES:
        return _error("unsupported_grant_type", f"Use one of: {', '.join(GRANT_TYPES)}.")
    with grants.issuing_tokens(request.POST.get("refresh_token", "")):
        response: HttpResponse = idp.token(request)
        if response.status_code != 200:
            return response
        if grant := grants.grant_of(json.loads(response.content)["access_token"], Token.Type.ACCESS_TOKEN):
            grants.renew(grant)
            return response
        transaction.set_rollback(True)
        return _error("invalid_grant", "This access has been removed.")


@_for_any_client("POST")
def revoke(request: HttpRequest) -> HttpResponse:
    with grants.revoking(request.POST.get("token", "")):
        response: HttpResponse = idp.revoke(request)
    return response
