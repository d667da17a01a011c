"""The pages that add, use and remove second factors, where ours differ from allauth's."""

from typing import Any

from allauth.account.models import Login
from allauth.account.utils import get_next_redirect_url
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.views import ViewRecoveryCodesView
from allauth.mfa.totp.views import ActivateTOTPView
from allauth.mfa.webauthn.internal.flows import perform_passwordless_login
from allauth.mfa.webauthn.views import AddWebAuthnView, LoginWebAuthnView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods

from organizations.access import signed_in_user, work_in
from organizations.sign_in import reauthentication, second_factors
from organizations.sign_in.middleware import RETURN_TO_KEY
from ravi_console.core.errors import NotFound


class _SuccessUrlMixin:
    """After a factor is added, shows any new recovery codes, or else returns to where the user was going."""

    did_generate_recovery_codes: bool
    request: HttpRequest

    def get_success_url(self) -> str:
        if self.did_generate_recovery_codes:
            return reverse("mfa_view_recovery_codes")
        return str(self.request.session.pop(RETURN_TO_KEY, reverse("security")))


class AddAuthenticatorApp(_SuccessUrlMixin, ActivateTOTPView):  # type: ignore[misc]
    def dispatch(self, request: HttpRequest) -> Any:
        if second_factors.for_user(signed_in_user(request)).filter(type=Authenticator.Type.TOTP).exists():
            return redirect("security")
        return super().dispatch(request)


class AddPasskey(_SuccessUrlMixin, AddWebAuthnView):  # type: ignore[misc]
    def get_context_data(self, **context: Any) -> Any:
        return super().get_context_data() | context  # allauth drops the bound form, with its errors.


class RecoveryCodes(ViewRecoveryCodesView):  # type: ignore[misc]
    def get_context_data(self, **context: Any) -> Any:
        onward = self.request.session.pop(RETURN_TO_KEY, reverse("security"))
        return super().get_context_data(**context) | {"onward": onward}


class SignInWithPasskey(LoginWebAuthnView):  # type: ignore[misc]
    """Signs in with a passkey alone, and then goes on to the `next` URL."""

    def form_valid(self, form: Any) -> Any:
        passkey = form.cleaned_data["credential"]
        login = Login(user=passkey.user, redirect_url=get_next_redirect_url(self.request))
        return perform_passwordless_login(self.request, passkey, login)


@require_GET
def setup_required(request: HttpRequest) -> HttpResponse:
    """Tell a user who has no second factor that their organization requires one."""
    member = second_factors.required_for(request)
    if not member or second_factors.for_user(signed_in_user(request)).exists():
        return redirect("security")
    work_in(request, member)  # The page has a link to leave the current organization.
    return render(request, "mfa/required.html", {"organization": member.organization})


@require_http_methods(["GET", "POST"])
@reauthentication.required
def remove(request: HttpRequest) -> HttpResponse:
    """Ask for confirmation, and on POST remove the second factor that the query string names.

    Raises NotFound if it is not the user's, and Conflict if an organization requires them to keep it.
    """
    mine = list(second_factors.for_user(signed_in_user(request)))
    factor = next((one for one in mine if str(one.pk) == request.GET.get("factor")), None)
    if not factor:
        raise NotFound
    if request.method == "POST":
        second_factors.remove(request, factor)
        return redirect("security")
    second_factors.check_removable(request, factor)
    return render(request, "mfa/remove.html", {"factor": factor, "is_last": len(mine) == 1})
