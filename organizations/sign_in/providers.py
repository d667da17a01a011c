"""The sign-in providers that the settings configure: Google, and one OpenID Connect issuer."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.http import HttpRequest

GOOGLE = "google"


@dataclass(frozen=True)
class Provider:
    # Identities and join rules are stored under this id. It is derived from the issuer, so a different issuer
    # inherits neither.
    id: str
    # Names the provider in our URLs, which stay the same when the issuer changes.
    slug: str
    name: str
    issuer: str
    client_id: str
    secret: str = field(repr=False)


def configured() -> list[Provider]:
    found = []
    if settings.SIGN_IN_GOOGLE_CLIENT_ID:
        client = settings.SIGN_IN_GOOGLE_CLIENT_ID, settings.SIGN_IN_GOOGLE_CLIENT_SECRET
        found.append(Provider(GOOGLE, GOOGLE, "Google", "https://accounts.google.com", *client))
    if issuer := settings.OIDC_ISSUER.rstrip("/"):
        provider_id = f"oidc-{hashlib.sha256(issuer.encode()).hexdigest()[:24]}"
        client = settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET
        found.append(Provider(provider_id, "oidc", settings.OIDC_NAME, issuer, *client))
    return found


def choices() -> list[tuple[str, str]]:
    """Return the id and the name of each configured provider."""
    return [(provider.id, provider.name) for provider in configured()]


def name_of(provider_id: str) -> str:
    return dict(choices()).get(provider_id, "A provider that is no longer set up")


def page_context(request: HttpRequest) -> dict[str, Any]:
    """Give templates `sign_in_providers`, a callable that lists each provider's name and sign-in URL name.

    This is a context processor.
    """

    def buttons() -> list[dict[str, str]]:
        return [{"name": provider.name, "route": f"{provider.slug}_login"} for provider in configured()]

    return {"sign_in_providers": buttons}
