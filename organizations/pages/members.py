"""The pages that list an organization's members, change a member's role and remove a member."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from organizations import roles
from organizations.access import current_membership, held_in, require_admin
from organizations.models import Membership, Role
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import posted_choice
from ravi_console.core.settings_forms import SettingsForm, Values
from ravi_console.core.text import label

PAGE_SIZE = 100


def _members() -> QuerySet[Membership]:
    """Return all live memberships, annotated with `has_second_factor` and `is_verified`."""
    factors = Authenticator.objects.filter(user=OuterRef("user")).exclude(
        type=Authenticator.Type.RECOVERY_CODES
    )
    proven = EmailAddress.objects.filter(user=OuterRef("user"), verified=True)
    rows = Membership.objects.filter(ended_at=None).select_related("user").order_by("user__email")
    return rows.annotate(has_second_factor=Exists(factors), is_verified=Exists(proven))


def _admin_and_target(request: HttpRequest, membership_id: str) -> tuple[Membership, Membership]:
    if not (target := _members().filter(pk=membership_id).first()):
        raise NotFound
    return require_admin(held_in(request, target.organization_id)), target


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    me, search = current_membership(request), label(request.GET.get("q", ""))
    rows = _members().filter(
        Q(user__email__icontains=search) | Q(user__name__icontains=search), organization=me.organization
    )
    context = {
        "page": Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page")),
        "search": search,
        "manageable": roles.grantable_by(me),
        "invited": me.is_admin and me.organization.invitations.count(),
    }
    return render(request, "organizations/members.html", context)


@require_http_methods(["GET", "POST"])
def detail(request: HttpRequest, membership_id: str) -> HttpResponse:
    """Show a member, and on POST change their role or hand ownership over to them."""
    admin, target = _admin_and_target(request, membership_id)
    roles.require_can_grant(admin, target.role)
    form = SettingsForm(
        request,
        stored=lambda: Membership.objects.values("role").get(pk=target.pk),
        titles={"role": "Role"},
        words=lambda _, role: str(role).title(),
    )

    def write(changes: Values) -> None:
        roles.change_role(admin, target, form.values["role"])

    if request.method == "POST":
        if "hand_over" in request.POST:
            roles.hand_over(admin, target)
        if "hand_over" in request.POST or form.save(
            {"role": posted_choice(request, "role", Role.values)}, lock="members", write=write
        ):
            messages.success(request, f"{target.user.email} is now {target.role}.")
            return redirect("members")
    context = {"target": target, "admin": admin, "roles": roles.grantable_by(admin), "form": form}
    return render(request, "organizations/member.html", context, status=form.status)


@require_http_methods(["GET", "POST"])
def remove(request: HttpRequest, membership_id: str) -> HttpResponse:
    admin, target = _admin_and_target(request, membership_id)
    if request.method == "GET":
        roles.require_can_grant(admin, target.role)
        return render(request, "organizations/remove_member.html", {"target": target, "admin": admin})
    roles.remove(admin, target)
    messages.success(
        request, f"{target.user.email} is removed. Their machines, assistants and connections have stopped."
    )
    return redirect("members")
