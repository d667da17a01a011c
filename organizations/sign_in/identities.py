"""Identities at Google or an OpenID Connect provider (allauth's `SocialAccount`), and our adapter for them.

An identity can sign its user in, be added to the signed-in user's account, or create a new account. Creating
one needs an invitation or a join rule.
"""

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
    """The exchange with the provider ended without an identity."""


class Cancelled(AccessDenied):
    message = "Signing in was cancelled, and nothing has changed."
    hint = ""


class NoAccount(AccessDenied):
    hint = "No account was made. Ask an admin for an invitation, and open its link in this browser."


class AddressTaken(Conflict):
    hint = "Sign in the way you did before, open Security, and add it there. It will work from then on."


def _verified_address(identity: SocialAccount) -> str:
    """Return the identity's email address if the provider says that it is verified, or else ""."""
    claims = identity.extra_data
    return str(claims.get("email", "")).lower() if claims.get("email_verified") in {True, "true"} else ""


def _address_for_domain_rules(identity: SocialAccount) -> str:
    """Return the identity's verified address if it may be matched against join rules, or else "".

    Anyone can make a personal Google account with a work address, and keep it after leaving the company. So a
    Google address counts only when the `hd` (hosted domain) claim shows that its domain manages the account.
    """
    email = _verified_address(identity)
    managed = str(identity.extra_data.get("hd", "")).lower() == join_rules.domain_of(email)
    return email if managed or identity.provider != providers.GOOGLE else ""


def join_by_domain(identity: SocialAccount, user: User) -> None:
    """Add the user to each organization whose join rule matches this identity's address."""
    email = _address_for_domain_rules(identity)
    # Colleagues will see `user.email`, so that address must be proved: by this provider, or earlier.
    if email and (email == user.email or members.has_verified_address(user)):
        join_rules.join_by_domain(user, identity.provider, email)


def _require_address_free(email: str, provider_id: str) -> None:
    if User.objects.filter(email=email).exists():
        raise AddressTaken(
            f"{email} has an account here that does not use {providers.name_of(provider_id)} yet."
        )


def _require_may_sign_up(request: HttpRequest, login: SocialLogin) -> None:
    """Refuse a new account unless its address is verified, unused, and invited or covered by a join rule."""
    identity, name = login.account, providers.name_of(login.account.provider)
    email = _verified_address(identity)
    if not email or not login.user or email != login.user.email:
        raise NoAccount(f"{name} did not confirm that your email address is verified.")
    _require_address_free(email, identity.provider)
    if (invitation := invitations.remembered(request)) and invitation.email == email:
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
    """Remove one of the user's identities, unless it is their last way to sign in."""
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
        """Return the providers from our settings, in place of allauth's rows in the database."""
        return [
            SocialApp(
                provider="openid_connect",
                provider_id=each.id,
                name=each.name,
                client_id=each.client_id,
                secret=each.secret,
            )
            for each in providers.configured()
            if provider in {None, "openid_connect", each.id} and client_id in {None, each.client_id}
        ]

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        # Drop the provider's token, or allauth keeps it in the browser session while awaiting a second factor.
        sociallogin.token = None
        if sociallogin.state.get("process") != "connect" and not sociallogin.is_existing:
            _require_may_sign_up(request, sociallogin)

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return True  # `pre_social_login` has already refused whoever may not sign up.

    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: Any = None) -> Any:
        """Create the account. The address is checked again under the lock, in case it was taken meanwhile."""
        sociallogin.user.name = label(str(sociallogin.account.extra_data.get("name", "")))
        with one_at_a_time("members"):
            _require_address_free(sociallogin.user.email, sociallogin.account.provider)
            return super().save_user(request, sociallogin, form)

    def send_notification_mail(self, template_prefix: str, user: User, context: dict[str, Any]) -> None:
        """When a user adds an identity, record it in the audit log and apply join rules. No mail is sent."""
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
