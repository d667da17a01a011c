"""The one-time link that creates the first owner. Only whoever started the server has seen it."""

from datetime import timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from organizations.members import add_member
from organizations.models import Membership, Role, SetupLink, User
from organizations.slugs import slug_from
from ravi_console.core.crypto import new_secret, secret_hash
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import absolute

LIFETIME = timedelta(hours=24)


class DeadLink(NotFound):
    message = "This set-up link has been used, has expired, or was replaced by a newer one."
    hint = "If the Console has an owner, sign in. If not, restart it and it will print a new link."


def new_link() -> str | None:
    """Return a new link that creates the first owner, or None once the Console has a user.

    Earlier links stop working, except in a fleet, where each web process prints its own.
    """
    with one_at_a_time("members"):
        if not settings.FLEET:
            SetupLink.objects.all().delete()
        if User.objects.exists():
            return None
        token = new_secret()
        SetupLink.objects.create(token_hash=secret_hash(token), expires_at=timezone.now() + LIFETIME)
    return absolute(reverse("setup_owner", args=[token]))


def check_link(token: str) -> None:
    """Raise `DeadLink` unless the token is live and the Console still has no user."""
    live = SetupLink.objects.filter(token_hash=secret_hash(token), expires_at__gt=timezone.now())
    if not live.exists() or User.objects.exists():
        raise DeadLink


def create(token: str, *, name: str, email: str, password: str, organization: str) -> Membership:
    """Use up the link, and create the first owner with their organization."""
    # The lock that `add_member` takes, so that neither a second post nor `adduser` can come between.
    with one_at_a_time("members"):
        check_link(token)
        SetupLink.objects.all().delete()
        return add_member(
            email=email,
            password=password,
            name=name,
            slug=slug_from(organization) or "main",
            organization_name=organization,
            role=Role.OWNER,
            actor="The set-up link",
        )
