"""The views for signing in through Google or OpenID Connect, and for adding or removing such an identity."""

from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from allauth.account.utils import get_next_redirect_url
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST
from requests import RequestException

from organizations.access import signed_in_user
from organizations.sign_in import identities, providers, reauthentication
from organizations.sign_in.oidc import Client
from ravi_console.core import rates
from ravi_console.core.errors import ConsoleError, NotFound

log = structlog.get_logger()
# The last four are raised when the provider's answer lacks a field or has one of the wrong type.
_FAILURES = (OAuth2Error, RequestException, KeyError, ValueError, TypeError, AttributeError)


class SignInFailed(ConsoleError):
    code = "SIGN_IN_FAILED"
    status = 400
    message = "The provider could not be reached, did not confirm who you are, or this page is out of date."
    hint = "Start again from the sign-in page. If it keeps failing, tell whoever runs this Console."


@contextmanager
def _client(request: HttpRequest, slug: str) -> Iterator[Client]:
    """Yield the client for this provider, and turn any failure inside the block into `SignInFailed`."""
    provider = next((provider for provider in providers.configured() if provider.slug == slug), None)
    if not provider:
        raise NotFound
    rates.limit_address(request, "outside sign-in steps", 600)
    try:
        yield Client(request, provider.id)
    except (identities.ProviderFailed, *_FAILURES) as error:
        cause = error.__cause__ or error
        log.warning("outside_sign_in_failed", provider=slug, error=f"{type(cause).__name__}: {cause}"[:200])
        raise SignInFailed from None


@login_not_required
@require_POST
def start(request: HttpRequest, slug: str) -> HttpResponse:
    """Send the browser to the provider, to sign in or to add an identity to the signed-in user's account."""
    adding = request.user.is_authenticated and request.POST.get("process") == "connect"
    if adding and (reauthenticate := reauthentication.redirect_if_needed(request)):
        return reauthenticate
    if slug == providers.GOOGLE:
        prompt = {"prompt": "select_account"}
    else:
        prompt = {"prompt": "login"} if request.user.is_authenticated else {}
    with _client(request, slug) as client:
        to_provider: HttpResponse = client.get_provider().redirect(
            request, "connect" if adding else "login", get_next_redirect_url(request), auth_params=prompt
        )
    if slug == providers.GOOGLE:
        return to_provider
    # Browsers check every redirect after a form against our CSP `form-action`, and a provider may redirect on
    # to hosts that we cannot know. So leave with a Refresh header, to which `form-action` does not apply.
    page = render(
        request, "socialaccount/leaving.html", {"name": client.config.name, "url": to_provider["Location"]}
    )
    page["Refresh"] = f"0; url={to_provider['Location']}"
    return page


@login_not_required
@require_GET
def callback(request: HttpRequest, slug: str) -> HttpResponse:
    """Finish signing in when the provider sends the browser back."""
    with _client(request, slug) as client:
        response: HttpResponse = OAuth2CallbackView.adapter_view(client)(request)
        return response


@require_GET
def sign_in_again(request: HttpRequest) -> HttpResponse:
    """Show the reauthentication page for a user who has neither a password nor a second factor."""
    return render(
        request, "socialaccount/again.html", {"next": get_next_redirect_url(request) or reverse("security")}
    )


@require_POST
@reauthentication.required
def remove(request: HttpRequest) -> HttpResponse:
    """Remove the posted identity from the signed-in user's account."""
    identities.remove(signed_in_user(request), request.POST.get("identity", ""))
    messages.success(request, "That way to sign in is removed.")
    return redirect("security")
