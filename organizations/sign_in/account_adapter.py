"""Our allauth account adapter: no open sign-up, our own reauthentication rule, and audit rows for changes."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.usersessions.internal.flows.sessions import end_other_sessions
from django.http import HttpRequest
from django.urls import reverse

from organizations import members
from organizations.models import User
from organizations.sign_in import identities, reauthentication, second_factors

# The audit log's wording for each change, keyed by the name of allauth's notification mail for it.
_FACTORS_ADDED = {"totp_activated": "Added an authenticator app", "webauthn_added": "Added a passkey"}
_AUDITED_CHANGES = _FACTORS_ADDED | {
    "password_changed": "Changed their password",
    "password_set": "Set a password",
    "totp_deactivated": "Removed an authenticator app",
    "webauthn_removed": "Removed a passkey",
    "recovery_codes_generated": "Made new recovery codes",
}


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_safe_url(self, url: str) -> bool:
        try:
            return bool(super().is_safe_url(url))
        except ValueError:  # allauth does not catch this for a URL that cannot be parsed.
            return False

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        # Drop these flash messages: the next page already makes the same thing clear.
        if not message_template.endswith(("logged_in.txt", "logged_out.txt", "recovery_codes_generated.txt")):
            super().add_message(request, level, message_template, *args, **kwargs)

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        reauthentication.note_sign_in(request)

    def post_login(self, request: HttpRequest, user: User, **details: Any) -> Any:
        # Join organizations by domain here, because allauth calls this only after any second factor.
        if social_login := (details["signal_kwargs"] or {}).get("sociallogin"):
            identities.join_by_domain(social_login.account, user)
        return super().post_login(request, user, **details)

    def is_reauthentication_required(self, **details: Any) -> bool:
        return not reauthentication.signed_in_recently(self.request)

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        """Return allauth's ways for the user to confirm who they are, with our wording for codes and passkeys.

        Someone with neither a password nor a second factor signs in again through their provider.
        """
        again = {"id": "again", "description": "Sign in again", "url": reverse("sign_in_again")}
        methods = super().get_reauthentication_methods(user)
        wording = {"mfa_reauthenticate": "Use a code", "mfa_reauthenticate:webauthn": "Use a passkey"}
        return [m | {"description": wording.get(m["id"], m["description"])} for m in methods] or [again]

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("security")

    def send_notification_mail(self, template_prefix: str, user: User, *args: Any, **kwargs: Any) -> None:
        """Record a change to the user's sign-in in the audit log, in place of sending allauth's mail.

        allauth calls this hook after every such change, whichever page made it.
        """
        name = template_prefix.rpartition("/")[2]
        if name in _AUDITED_CHANGES:
            members.record_sign_in_change(user, _AUDITED_CHANGES[name])
        if name in _FACTORS_ADDED and second_factors.for_user(user).count() == 1:
            # This is their first second factor, so their other browser sessions were opened without one.
            end_other_sessions(self.request, user)
