"""The two pages for a forgotten password: asking for a link, and choosing the new password."""

from typing import Any

from allauth.account import forms, views
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy
from django.views.generic import FormView

from organizations.sign_in import password_resets
from ravi_console.core.errors import NotFound


class DeadLink(NotFound):
    message = "This link has been used, or is more than an hour old."
    hint = "Ask for a new one from the sign-in page."


class _RequestForm(forms.ResetPasswordForm):  # type: ignore[misc]
    def save(self, request: HttpRequest) -> None:
        password_resets.send_link(self.cleaned_data["email"])


class _NewPasswordForm(forms.ResetPasswordKeyForm):  # type: ignore[misc]
    def save(self) -> None:
        password_resets.reset(self.user, self.cleaned_data["password1"], actor="A link sent to their address")


class _NewPasswordView(views.PasswordResetFromKeyView):  # type: ignore[misc]
    form_class = _NewPasswordForm
    success_url = reverse_lazy("account_login")

    def get_context_data(self, *, token_fail: bool = False, **context: Any) -> dict[str, Any]:
        if token_fail:
            raise DeadLink
        # Skip allauth's version, which reverses this URL with two arguments where ours has one.
        return FormView.get_context_data(self, **context)


_request_view = views.PasswordResetView.as_view(form_class=_RequestForm)
_new_password_view = _NewPasswordView.as_view()


@login_not_required
def request_link(request: HttpRequest) -> HttpResponse:
    return (
        _request_view(request)
        if settings.SENDS_EMAIL
        else render(request, "account/password_reset_no_email.html")
    )


@login_not_required
def choose_password(request: HttpRequest, token: str) -> HttpResponse:
    """Show the form behind a reset link. `token` is the user's id and the key, joined by a hyphen."""
    if not settings.SENDS_EMAIL:
        raise DeadLink
    user_id, _, key = token.partition("-")
    response: HttpResponse = _new_password_view(request, uidb36=user_id, key=key)
    return response
