"""The pages for an organization's settings and join rules, for leaving it, and for switching to another."""

from functools import partial

from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from organizations import audit, join_rules, roles
from organizations.access import posted_membership, require_admin, work_in
from organizations.models import Event, Membership, Organization
from organizations.sign_in import passkeys, providers
from ravi_console.core.errors import Conflict, ConsoleError, PayloadInvalid
from ravi_console.core.pages import notice, posted_choice
from ravi_console.core.settings_forms import SettingsForm, Values
from ravi_console.core.text import label

_TITLES = {
    "name": "Name",
    "require_second_factor": "Require a second factor",
    "require_passkey": "Require a passkey",
}


def _save(admin: Membership, changes: Values) -> None:
    """Save and audit each changed setting.

    An admin must meet a requirement themselves before turning it on.
    """
    organization = admin.organization
    organization.refresh_from_db(fields=list(_TITLES))
    if changes.get("name") == "":
        raise PayloadInvalid("An organization needs a name.")
    if changes.get("require_second_factor") and not is_mfa_enabled(admin.user):
        raise Conflict("Set up your own second factor first, under Security.")
    if changes.get("require_passkey") and not passkeys.for_user(admin.user).exists():
        raise Conflict("Add your own passkey first, under Security.")
    for field, value in changes.items():
        need = "required" if value else "optional"
        reason = {
            "name": f"Renamed from {organization.name}",
            "require_second_factor": f"A second factor is {need}",
            "require_passkey": f"A passkey is {need} to approve and widen access",
        }[field]
        setattr(organization, field, value)
        organization.save(update_fields=[field])
        audit.record(Event.ORGANIZATION_CHANGED, admin, subject=organization.name, reason=reason)


def _join_rules_form(request: HttpRequest, member: Membership) -> SettingsForm:
    """Return the form that holds, for each provider, the role that people at the member's domain join as."""
    names = dict(providers.choices())
    rules = member.organization.join_rules.filter(domain=join_rules.domain_of(member.user.email))
    return SettingsForm(
        request,
        stored=lambda: dict.fromkeys(names) | dict(rules.values_list("provider", "role")),
        titles={provider_id: f"Joining through {name}" for provider_id, name in names.items()},
        words=lambda _, role: f"open, as {role}" if role else "closed",
    )


@require_http_methods(["GET", "POST"])
def page(request: HttpRequest) -> HttpResponse:
    me = posted_membership(request)
    form = SettingsForm(
        request,
        stored=lambda: Organization.objects.values(*_TITLES).get(pk=me.organization_id),
        titles=_TITLES,
    )
    if request.method == "POST":
        admin = require_admin(me)
        posted = {
            "name": label(request.POST.get("name", "")),
            "require_second_factor": "require_second_factor" in request.POST,
            "require_passkey": "require_passkey" in request.POST,
        }
        if form.save(posted, lock=f"organization:{me.organization_id}", write=partial(_save, admin)):
            messages.success(request, "Settings saved.")
            return redirect("organization")
    try:
        domain, obstacle = join_rules.require_own_domain(me), ""
    except ConsoleError as error:
        domain, obstacle = "", error.message
    names = dict(providers.choices())
    rules = [
        (rule, names.get(rule.provider, "a provider that is no longer set up"))
        for rule in me.organization.join_rules.all()
    ]
    context = {
        # A form that comes back unsaved stays with its organization, even if another tab has switched.
        "membership": me,
        "form": form,
        "joining_form": _join_rules_form(request, me),
        "domain": domain,
        "obstacle": obstacle,
        "providers": names,
        "rules": rules,
        "roles": join_rules.ROLES,
        "without_passkey": me.is_admin
        and me.organization.require_passkey
        and passkeys.count_members_without(me.organization),
    }
    return render(request, "organizations/organization.html", context, status=form.status)


@require_POST
def domains(request: HttpRequest) -> HttpResponse:
    """Open the admin's domain with a join rule, or close one."""
    admin = require_admin(posted_membership(request))
    if "close" in request.POST:
        join_rules.close_domain(admin, label(request.POST.get("close", "")))
    else:
        provider_id = posted_choice(request, "provider", dict(providers.choices()))
        role, form = posted_choice(request, "role", join_rules.ROLES), _join_rules_form(request, admin)
        join_rules.require_own_domain(admin)

        def write(changes: Values) -> None:
            if changes:
                join_rules.open_domain(admin, provider_id=provider_id, role=role)

        if not form.save({provider_id: role}, lock=f"organization:{admin.organization_id}", write=write):
            raise form.refusal()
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


@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    """Make the posted organization the current one."""
    work_in(request, posted_membership(request))
    return redirect("home")
