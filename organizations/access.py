"""Access checks for pages: who is signed in, which memberships they have, and which one is current."""

from typing import Any, cast

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from organizations.models import Membership, User
from ravi_console.core.errors import AccessDenied, NotFound

SESSION_KEY = "membership"


def signed_in_user(request: HttpRequest) -> User:
    # LoginRequiredMiddleware has already redirected anonymous users.
    return cast(User, request.user)


def held_by(request: HttpRequest, field: str = "membership") -> Q:
    """Return a filter for rows whose `field` is one of the signed-in user's live memberships."""
    return Q(**{f"{field}__user": request.user.pk, f"{field}__ended_at": None})


def memberships(request: HttpRequest) -> list[Membership]:
    """Return the signed-in user's live memberships, oldest first. They are read once for each request."""
    if "_memberships" not in vars(request):
        rows = Membership.objects.filter(user_id=str(request.user.pk), ended_at=None)
        vars(request)["_memberships"] = list(
            rows.select_related("organization", "user").order_by("created_at")
        )
    return cast(list[Membership], vars(request)["_memberships"])


def membership_in(request: HttpRequest, organization_id: str) -> Membership:
    """Return the signed-in user's membership in this organization, or raise `AccessDenied`."""
    for membership in memberships(request):
        if membership.organization_id == organization_id:
            return membership
    raise AccessDenied("You are not a member of that organization.")


def work_in(request: HttpRequest, membership: Membership) -> None:
    """Make this membership's organization the current one for the browser session."""
    if request.session.get(SESSION_KEY) != membership.pk:
        request.session[SESSION_KEY] = membership.pk


def _current(request: HttpRequest) -> Membership | None:
    mine, chosen = memberships(request), request.session.get(SESSION_KEY)
    return next((m for m in mine if m.pk == chosen), mine[0] if mine else None)


def current_membership(request: HttpRequest) -> Membership:
    """Return the membership that the browser session has chosen, or else the user's oldest one."""
    if membership := _current(request):
        return membership
    raise AccessDenied("You are not a member of any organization. Ask an admin to add you.")


def posted_membership(request: HttpRequest) -> Membership:
    """Return the membership in the organization that the posted form names, or else the current one.

    Forms name their organization because another tab may have switched it since the form was shown.
    """
    named = request.POST.get("organization")
    return membership_in(request, named) if named else current_membership(request)


def require_admin(membership: Membership) -> Membership:
    if not membership.is_admin:
        raise AccessDenied("Only this organization's owners and admins can do that.")
    return membership


def google_client_manager(request: HttpRequest) -> Membership | None:
    """Return the user's membership that may set the Google client, if any. It need not be the current one."""
    return next((m for m in memberships(request) if m.can_set_google_client), None)


def page_context(request: HttpRequest) -> dict[str, Any]:
    """Give every template the Console's URL and the user's memberships. This is a context processor."""
    context: dict[str, Any] = {
        "console_url": settings.CONSOLE_URL,
        "practice_mailbox_url": settings.PRACTICE_MAILBOX_URL,
    }
    if hasattr(request, "user") and request.user.is_authenticated:
        context["membership"] = SimpleLazyObject(lambda: _current(request))
        context["memberships"] = SimpleLazyObject(lambda: memberships(request))
        context["can_set_google_client"] = SimpleLazyObject(lambda: bool(google_client_manager(request)))
    return context


def held_in(request: HttpRequest, organization_id: str) -> Membership:
    """Return the signed-in user's membership in this organization, or raise `NotFound`.

    Use it for a row that the organization owns, so that an outsider cannot tell whether the row exists.
    """
    try:
        return membership_in(request, organization_id)
    except AccessDenied:
        raise NotFound from None
