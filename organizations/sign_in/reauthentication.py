"""Changing how one signs in needs a recent sign-in, so that an open browser is not enough."""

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
    request.session[_SESSION_KEY] = time.time()


def just_signed_in(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get(_SESSION_KEY, 0) < app_settings.REAUTHENTICATION_TIMEOUT)


def detour(request: HttpRequest) -> HttpResponse | None:
    """allauth's own would keep a posted form, new password and all, in the session."""
    if not is_reauthentication_required(request, app="allauth.account"):
        return None
    back = request.get_full_path() if request.method == "GET" else reverse("security")
    page = get_adapter().get_reauthentication_methods(request.user)[0]["url"]
    return redirect(f"{page}?{urlencode({'next': back})}")


def required(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return detour(request) or view(request, *args, **kwargs)

    return guarded
