"""What an outside identity may do: sign in, join a signed-in person's account, or start a new one."""

from typing import Any

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthError
from django.http import HttpRequest
from django.urls import reverse

from organizations import invitations, join_rules, members
from organizations.models import User
from organizations.sign_in import providers
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import AccessDenied, Conflict, NotFound
from ravi_console.core.text import label


class ProviderFailed(Exception):
    """The provider gave no identity."""


class Cancelled(AccessDenied):
    message = "Signing in was cancelled, and nothing has changed."
    hint = ""


class NoAccount(AccessDenied):
    hint = "No account was made. Ask an admin for an invitation, and open its link in this browser."


class AddressTaken(Conflict):
    hint = "Sign in the way you did before, open Security, and add it there. It will work from then on."


def _verified_address(identity: SocialAccount) -> str:
    claims = identity.extra_data
    return str(claims.get("email", "")).lower() if claims.get("email_verified") in {True, "true"} else ""


def _address_for_domain_rules(identity: SocialAccount) -> str:
    """Anyone can make a Google account with a work address and keep it after leaving. It has no `hd`."""
    email = _verified_address(identity)
    managed = str(identity.extra_data.get("hd", "")).lower() == join_rules.domain_of(email)
    return email if managed or identity.provider != providers.GOOGLE else ""


def join_by_domain(identity: SocialAccount, user: User) -> None:
    email = _address_for_domain_rules(identity)
    # Colleagues see the account's address, so it must not be one that nobody has proved.
    if email and (email == user.email or members.has_verified_address(user)):
        join_rules.join_by_domain(user, identity.provider, email)


def _refuse_taken(email: str, provider_id: str) -> None:
    if User.objects.filter(email=email).exists():
        raise AddressTaken(
            f"{email} has an account here that does not use {providers.name_of(provider_id)} yet."
        )


def _check_newcomer(request: HttpRequest, login: SocialLogin) -> None:
    identity, name = login.account, providers.name_of(login.account.provider)
    email = _verified_address(identity)
    if not email or not login.user or email != login.user.email:
        raise NoAccount(f"{name} did not confirm that your email address is verified.")
    _refuse_taken(email, identity.provider)
    if (invitation := invitations.carried(request)) and invitation.email == email:
        return
    if not join_rules.domain_rules_for(identity.provider, email):
        raise NoAccount(
            f"This invitation is for another address than {email}."
            if invitation
            else f"No organization here lets {email} join through {name} without an invitation."
        )
    if not _address_for_domain_rules(identity):
        raise NoAccount(f"This Google account is not managed by {join_rules.domain_of(email)}.")


def remove(user: User, identity_id: str) -> None:
    with one_at_a_time("sign-in"):
        mine = list(SocialAccount.objects.filter(user=user))
        identity = next((one for one in mine if str(one.pk) == identity_id), None)
        if not identity:
            raise NotFound
        usable = dict(providers.choices())
        if not user.has_usable_password() and not any(o.provider in usable for o in mine if o != identity):
            raise Conflict("This is your only way to sign in. Set a password first.")
        identity.delete()
        members.record_sign_in_change(user, f"Stopped signing in with {providers.name_of(identity.provider)}")


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(
        self, request: HttpRequest, provider: str | None = None, client_id: str | None = None
    ) -> list[SocialApp]:
        return [
            SocialApp(
                provider="openid_connect",
                provider_id=ours.id,
                name=ours.name,
                client_id=ours.client_id,
                secret=ours.secret,
            )
            for ours in providers.configured()
            if provider in {None, "openid_connect", ours.id} and client_id in {None, ours.client_id}
        ]

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        # allauth would keep it in the session while it waits for a second factor.
        sociallogin.token = None
        if sociallogin.state.get("process") != "connect" and not sociallogin.is_existing:
            _check_newcomer(request, sociallogin)

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return True  # `pre_social_login` has turned the others away.

    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: Any = None) -> Any:
        sociallogin.user.name = label(str(sociallogin.account.extra_data.get("name", "")))
        with one_at_a_time("members"):
            _refuse_taken(sociallogin.user.email, sociallogin.account.provider)
            return super().save_user(request, sociallogin, form)

    def send_notification_mail(self, template_prefix: str, user: User, context: dict[str, Any]) -> None:
        if template_prefix.endswith("account_connected"):
            identity = context["account"]
            members.record_sign_in_change(
                user, f"Added signing in with {providers.name_of(identity.provider)}"
            )
            join_by_domain(identity, user)

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: SocialAccount) -> str:
        return reverse("security")

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, **more: Any
    ) -> None:
        if error == AuthError.CANCELLED:
            raise Cancelled
        raise ProviderFailed from exception
