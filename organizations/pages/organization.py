"""The organization's own settings, and leaving it."""

from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from organizations import audit, joining, roles
from organizations.access import posted_membership, require_admin
from organizations.models import Event, Membership
from organizations.sign_in import passkeys, providers
from ravi_console.core.errors import Conflict, ConsoleError, PayloadInvalid
from ravi_console.core.pages import notice, posted_choice
from ravi_console.core.text import label


@transaction.atomic
def _save(admin: Membership, *, name: str, require_second_factor: bool, require_passkey: bool) -> None:
    organization = admin.organization
    if not name:
        raise PayloadInvalid("An organization needs a name.")
    if require_second_factor and not is_mfa_enabled(admin.user):
        raise Conflict("Set up your own second factor first, under Security.")
    if require_passkey and not organization.require_passkey and not passkeys.of(admin.user).exists():
        raise Conflict("Add your own passkey first, under Security.")
    need = {True: "required", False: "optional"}
    for field, value, in_words in (
        ("name", name, f"Renamed from {organization.name}"),
        ("require_second_factor", require_second_factor, f"A second factor is {need[require_second_factor]}"),
        (
            "require_passkey",
            require_passkey,
            f"A passkey is {need[require_passkey]} to approve and widen access",
        ),
    ):
        if getattr(organization, field) != value:
            setattr(organization, field, value)
            organization.save(update_fields=[field])
            audit.record(Event.ORGANIZATION_CHANGED, admin, subject=name, reason=in_words)


@require_http_methods(["GET", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    me = posted_membership(request)
    if request.method == "POST":
        name = label(request.POST.get("name", ""))
        _save(
            require_admin(me),
            name=name,
            require_second_factor="require_second_factor" in request.POST,
            require_passkey="require_passkey" in request.POST,
        )
        messages.success(request, "Settings saved.")
        return redirect("organization")
    try:
        domain, obstacle = joining.require_own_domain(me), ""
    except ConsoleError as error:
        domain, obstacle = "", error.message
    names = dict(providers.choices())
    rules = [
        (rule, names.get(rule.provider, "a provider that is no longer set up"))
        for rule in me.organization.join_rules.all()
    ]
    context = {
        "domain": domain,
        "obstacle": obstacle,
        "providers": names,
        "rules": rules,
        "roles": joining.ROLES,
        "without_passkey": me.is_admin
        and me.organization.require_passkey
        and passkeys.members_without(me.organization),
    }
    return render(request, "organizations/organization.html", context)


@require_POST
def domains(request: HttpRequest) -> HttpResponse:
    admin = require_admin(posted_membership(request))
    if "close" in request.POST:
        joining.close_domain(admin, label(request.POST.get("close", "")))
    else:
        provider_id = posted_choice(request, "provider", dict(providers.choices()))
        joining.open_domain(
            admin, provider_id=provider_id, role=posted_choice(request, "role", joining.ROLES)
        )
    messages.success(request, "Settings saved.")
    return redirect("organization")


@require_http_methods(["GET", "POST"])
def leave(request: HttpRequest) -> HttpResponse:
    me = posted_membership(request)
    if request.method == "GET":
        return render(request, "organizations/leave.html")
    roles.remove(me, me)
    return notice(
        request,
        "You have left",
        f"You are no longer a member of {me.organization.name}.",
        offers_nothing=True,
    )
