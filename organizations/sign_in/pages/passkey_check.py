"""The page that asks for a passkey, in place of a view that `ravi_console.passkey_routes` says needs one.

The form that the user posted waits in hidden fields of this page, never on the server. So no link can trigger
it, and it is posted again only by the button that also uses the passkey.
"""

from collections.abc import Sequence
from urllib.parse import urlsplit

from allauth.mfa.webauthn.internal.auth import begin_authentication
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from organizations.access import signed_in_user
from organizations.models import Organization
from organizations.sign_in import passkeys
from organizations.sign_in.middleware import RETURN_TO_KEY

_PROOF, _BACK = "passkey_proof", "passkey_back"
_OWN_FIELDS = {_PROOF, _BACK, "csrfmiddlewaretoken"}


def _referring_path(request: HttpRequest) -> str:
    """Return the path of the page that the user came from, or "/" if that page is not on this site."""
    url = request.POST.get(_BACK) or request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(url, {request.get_host()}):
        return "/"
    path = urlsplit(url)._replace(scheme="", netloc="").geturl()
    return path if url_has_allowed_host_and_scheme(path, None) else "/"


def challenge(
    request: HttpRequest, organization: Organization, *, purpose: str, before_showing: bool
) -> HttpResponse | None:
    """Return the page that asks for a passkey, or None if the user has proved one and the view may run.

    `purpose` completes the sentence "Use your passkey to". With `before_showing`, no posted form is carried
    along: after the proof, the browser is redirected to open the view afresh. A user who has no passkey is
    told to add one.
    """
    user = signed_in_user(request)
    errors: Sequence[object] = []
    proved = passkeys.used_recently(request)
    if not proved and _PROOF in request.POST:
        form = passkeys.Reauthenticate({"credential": request.POST[_PROOF]}, user=user)  # type: ignore[call-arg]
        if proved := form.is_valid():
            form.save()
        else:
            errors = form.errors["credential"]
    if proved:
        return redirect(request.get_full_path()) if before_showing and _PROOF in request.POST else None

    context = {"organization": organization, "to": purpose, "back": _referring_path(request)}
    if not passkeys.for_user(user).exists():
        request.session[RETURN_TO_KEY] = request.get_full_path() if before_showing else context["back"]
        return render(request, "mfa/webauthn/needed.html", context)
    posted = [] if before_showing else request.POST.lists()
    carried = [(name, value) for name, values in posted if name not in _OWN_FIELDS for value in values]
    options = {"request_options": begin_authentication(user)}
    return render(
        request,
        "mfa/webauthn/check.html",
        {**context, "carried": carried, "errors": errors, "js_data": options},
    )
