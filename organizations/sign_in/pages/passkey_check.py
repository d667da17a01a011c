"""The page that answers in place of one that needs a passkey.

What was posted waits in that page's own form, never on the server. So no link can lead to it, and it is
sent again only by the press that also uses the passkey.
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
from organizations.sign_in.middleware import WANTED_PAGE

_PROOF, _BACK = "passkey_proof", "passkey_back"
_NOT_CARRIED = {_PROOF, _BACK, "csrfmiddlewaretoken"}


def _page_before(request: HttpRequest) -> str:
    url = request.POST.get(_BACK) or request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(url, {request.get_host()}):
        return "/"
    path = urlsplit(url)._replace(scheme="", netloc="").geturl()
    return path if url_has_allowed_host_and_scheme(path, None) else "/"


def ask(request: HttpRequest, organization: Organization, *, to: str, ahead: bool) -> HttpResponse | None:
    """None lets the request through. With `ahead`, the page is opened afresh and no form is carried."""
    user = signed_in_user(request)
    errors: Sequence[object] = []
    proved = passkeys.just_used(request)
    if not proved and _PROOF in request.POST:
        form = passkeys.Reauthenticate({"credential": request.POST[_PROOF]}, user=user)  # type: ignore[call-arg]
        if proved := form.is_valid():
            form.save()
        else:
            errors = form.errors["credential"]
    if proved:
        return redirect(request.get_full_path()) if ahead and _PROOF in request.POST else None

    context = {"organization": organization, "to": to, "back": _page_before(request)}
    if not passkeys.of(user).exists():
        request.session[WANTED_PAGE] = request.get_full_path() if ahead else context["back"]
        return render(request, "mfa/webauthn/needed.html", context)
    posted = [] if ahead else request.POST.lists()
    carried = [(name, value) for name, values in posted if name not in _NOT_CARRIED for value in values]
    options = {"request_options": begin_authentication(user)}
    return render(
        request,
        "mfa/webauthn/check.html",
        {**context, "carried": carried, "errors": errors, "js_data": options},
    )
