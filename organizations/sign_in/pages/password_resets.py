"""Pages for a forgotten password."""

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


class _AskForm(forms.ResetPasswordForm):  # type: ignore[misc]
    def save(self, request: HttpRequest) -> None:
        password_resets.send_link(self.cleaned_data["email"])


class _ChooseForm(forms.ResetPasswordKeyForm):  # type: ignore[misc]
    def save(self) -> None:
        password_resets.reset(self.user, self.cleaned_data["password1"], actor="A link sent to their address")


class _Choose(views.PasswordResetFromKeyView):  # type: ignore[misc]
    form_class = _ChooseForm
    success_url = reverse_lazy("account_login")

    def get_context_data(self, *, token_fail: bool = False, **context: Any) -> dict[str, Any]:
        if token_fail:
            raise DeadLink
        # allauth's own looks for its own shape of URL.
        return FormView.get_context_data(self, **context)


_ask, _choose = views.PasswordResetView.as_view(form_class=_AskForm), _Choose.as_view()


@login_not_required
def ask(request: HttpRequest) -> HttpResponse:
    return _ask(request) if settings.SENDS_EMAIL else render(request, "account/password_reset_no_email.html")


@login_not_required
def choose(request: HttpRequest, token: str) -> HttpResponse:
    if not settings.SENDS_EMAIL:
        raise DeadLink
    user_id, _, key = token.partition("-")
    response: HttpResponse = _choose(request, uidb36=user_id, key=key)
    return response
