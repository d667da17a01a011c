"""The routes under /accounts/: our own pages, and the allauth views that we use, under allauth's names."""

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes.views import generate_recovery_codes
from allauth.mfa.webauthn.views import reauthenticate_webauthn
from django.contrib.auth.decorators import login_not_required
from django.urls import path

import ravi_console.core.urls  # noqa: F401 - registers <id:…>.
from organizations.sign_in.pages import password_resets, providers, second_factors, security
from organizations.sign_in.reauthentication import required as recent_sign_in

urlpatterns = [
    path("login/", account.login, name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("security", security.page, name="security"),
    path("sessions/end", security.end_session, name="end_session"),
    path("confirm-email", security.send_verification, name="send_verification"),
    path("confirm-email/<id:token>", security.verify_address, name="verify_address"),
    # This form asks for the current password, so it needs no recent sign-in.
    path("password/change/", account.password_change, name="account_change_password"),
    path("password/set/", recent_sign_in(account.password_set), name="account_set_password"),
    path("password/reset/", password_resets.request_link, name="account_reset_password"),
    path("password/reset/done/", account.password_reset_done, name="account_reset_password_done"),
    path(
        "password/reset/key/<id:token>/",
        password_resets.choose_password,
        name="account_reset_password_from_key",
    ),
    path("reauthenticate/", account.reauthenticate, name="account_reauthenticate"),
    path("reauthenticate/code/", mfa.reauthenticate, name="mfa_reauthenticate"),
    path("reauthenticate/passkey/", reauthenticate_webauthn, name="mfa_reauthenticate_webauthn"),
    path("reauthenticate/outside/", providers.sign_in_again, name="sign_in_again"),
    path("2fa/authenticate/", mfa.authenticate, name="mfa_authenticate"),
    path("2fa/required/", second_factors.setup_required, name="second_factor_required"),
    path("2fa/app/", recent_sign_in(second_factors.AddAuthenticatorApp.as_view()), name="mfa_activate_totp"),
    path("2fa/passkey/", recent_sign_in(second_factors.AddPasskey.as_view()), name="mfa_add_webauthn"),
    path("2fa/remove/", second_factors.remove, name="remove_second_factor"),
    path(
        "2fa/codes/", recent_sign_in(second_factors.RecoveryCodes.as_view()), name="mfa_view_recovery_codes"
    ),
    path("2fa/codes/new/", recent_sign_in(generate_recovery_codes), name="mfa_generate_recovery_codes"),
    path(
        "passkey/login/",
        login_not_required(second_factors.SignInWithPasskey.as_view()),
        name="mfa_login_webauthn",
    ),
    path("google/login/", providers.start, {"slug": "google"}, name="google_login"),
    path("google/login/callback/", providers.callback, {"slug": "google"}, name="google_callback"),
    path("oidc/login/", providers.start, {"slug": "oidc"}, name="oidc_login"),
    path("oidc/login/callback/", providers.callback, {"slug": "oidc"}, name="oidc_callback"),
    path("identities/remove", providers.remove, name="remove_identity"),
]
