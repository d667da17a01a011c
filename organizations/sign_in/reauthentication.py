"""Requires a recent sign-in to change how one signs in, so that an unattended browser is not enough."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from allauth.account import app_settings
from allauth.account.adapter import get_adapter
from allauth.account.internal.flows.reauthentication import is_reauthentication_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

View = Callable[..., HttpResponse]
_SESSION_KEY = "signed_in_at"


def note_sign_in(request: HttpRequest) -> None:
    """Store the time of this sign-in in the browser session."""
    request.session[_SESSION_KEY] = time.time()


def signed_in_recently(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get(_SESSION_KEY, 0) < app_settings.REAUTHENTICATION_TIMEOUT)


def redirect_if_needed(request: HttpRequest) -> HttpResponse | None:
    """Return a redirect to the page where the user confirms who they are, or None if they did so recently.

    We do not use allauth's own redirect, which would save the posted form, with any new password, in the
    browser session.
    """
    if not is_reauthentication_required(request, app="allauth.account"):
        return None
    back = request.get_full_path() if request.method == "GET" else reverse("security")
    page = get_adapter().get_reauthentication_methods(request.user)[0]["url"]
    return redirect(f"{page}?{urlencode({'next': back})}")


def required(view: View) -> View:
    """Decorate a view so that it needs a recent sign-in or reauthentication."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect_if_needed(request) or view(request, *args, **kwargs)

    return guarded
