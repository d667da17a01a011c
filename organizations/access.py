"""Gates for pages: who is signed in, and in which organization they are working."""

from typing import Any, cast

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from organizations.models import Membership, User
from ravi_console.core.errors import AccessDenied, NotFound

SESSION_KEY = "membership"


def signed_in_user(request: HttpRequest) -> User:
    # LoginRequiredMiddleware has turned everyone else away.
    return cast(User, request.user)


def held_by(request: HttpRequest, field: str = "membership") -> Q:
    """Filter for rows that belong to one of the signed-in person's live memberships."""
    return Q(**{f"{field}__user": request.user.pk, f"{field}__ended_at": None})


def memberships(request: HttpRequest) -> list[Membership]:
    if "_memberships" not in vars(request):
        rows = Membership.objects.filter(user_id=str(request.user.pk), ended_at=None)
        vars(request)["_memberships"] = list(
            rows.select_related("organization", "user").order_by("created_at")
        )
    return cast(list[Membership], vars(request)["_memberships"])


def membership_in(request: HttpRequest, organization_id: str) -> Membership:
    for membership in memberships(request):
        if membership.organization_id == organization_id:
            return membership
    raise AccessDenied("You are not a member of that organization.")


def work_in(request: HttpRequest, membership: Membership) -> None:
    if request.session.get(SESSION_KEY) != membership.pk:
        request.session[SESSION_KEY] = membership.pk


def _current(request: HttpRequest) -> Membership | None:
    mine, chosen = memberships(request), request.session.get(SESSION_KEY)
    return next((m for m in mine if m.pk == chosen), mine[0] if mine else None)


def current_membership(request: HttpRequest) -> Membership:
    if membership := _current(request):
        return membership
    raise AccessDenied("You are not a member of any organization. Ask an admin to add you.")


def posted_membership(request: HttpRequest) -> Membership:
    """A form names its organization, because another tab may have switched since it was shown."""
    named = request.POST.get("organization")
    return membership_in(request, named) if named else current_membership(request)


def require_admin(membership: Membership) -> Membership:
    if not membership.is_admin:
        raise AccessDenied("Only this organization's owners and admins can do that.")
    return membership


def google_client_manager(request: HttpRequest) -> Membership | None:
    """The signed-in person's membership that lets them set the Google client, whichever one they work in."""
    return next((m for m in memberships(request) if m.can_set_google_client), None)


def page_context(request: HttpRequest) -> dict[str, Any]:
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
    """For something of an organization's: to outsiders it is not there."""
    try:
        return membership_in(request, organization_id)
    except AccessDenied:
        raise NotFound from None
