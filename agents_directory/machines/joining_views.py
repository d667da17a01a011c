"""How machines join: install codes, and the admins' approval."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from agents_directory.machines import admission, install_codes
from agents_directory.machines.access import machine_seen_by
from agents_directory.machines.models import InstallCode
from organizations.access import held_in, posted_membership, require_admin
from organizations.models import Membership
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import posted_choice
from ravi_console.core.text import label

_LIFETIMES = {1: "1 hour", 24: "1 day", 7 * 24: "7 days", 30 * 24: "30 days"}


class OperatorField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, admin: Membership) -> None:
        errors = {"invalid_choice": "Choose a member. Only an owner can name an owner."}
        super().__init__(install_codes.possible_operators(admin), empty_label="", error_messages=errors)

    def label_from_instance(self, obj: Any) -> str:
        return str(obj.user.email)


class CodeForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=120)
    uses = forms.IntegerField(label="Logins", min_value=1, max_value=install_codes.MOST_USES, initial=1)
    hours = forms.TypedChoiceField(
        label="Expires in", choices=list(_LIFETIMES.items()), coerce=int, initial=24
    )

    def __init__(self, admin: Membership, data: Any) -> None:
        super().__init__(data)
        self.fields["operator"] = OperatorField(admin)
        self.order_fields(["name", "operator"])


@require_http_methods(["GET", "POST"])
def joining(request: HttpRequest) -> HttpResponse:
    admin = require_admin(posted_membership(request))
    form = CodeForm(admin, request.POST if request.method == "POST" else None)
    if form.is_valid():
        terms = form.cleaned_data
        secret = install_codes.make(
            admin,
            terms["operator"],
            name=label(terms["name"]),
            uses=terms["uses"],
            lifetime=timedelta(hours=terms["hours"]),
        )
        return render(request, "machines/install_code.html", {"secret": secret, **terms})
    codes = install_codes.usable().filter(operator__organization=admin.organization_id)
    members = Membership.objects.filter(organization=admin.organization_id)
    held = members.filter(ended_at=None, user__in=members.filter(machines_held=True).values("user"))
    context = {
        "form": form,
        "organization": admin.organization,
        "codes": codes.select_related("operator__user", "made_by__user").order_by("-created_at"),
        "held": held.select_related("user").order_by("user__email"),
    }
    return render(request, "machines/joining.html", context, status=400 if form.errors else 200)


@require_POST
def revoke_code(request: HttpRequest, code_id: str) -> HttpResponse:
    if not (code := InstallCode.objects.filter(pk=code_id).first()):
        raise NotFound
    install_codes.revoke(held_in(request, code.operator.organization_id), code)
    messages.success(request, "The code is revoked. Machines that have used it stay logged in.")
    return redirect("machine_joining")


@require_POST
def set_approval(request: HttpRequest) -> HttpResponse:
    required = posted_choice(request, "approval", {"on", "off"}) == "on"
    admission.require_approval(posted_membership(request), required=required)
    messages.success(request, "New machines now wait for an admin." if required else "Approval is off.")
    return redirect("machine_joining")


@require_POST
def lift_hold(request: HttpRequest, membership_id: str) -> HttpResponse:
    if not (member := Membership.objects.filter(pk=membership_id).first()):
        raise NotFound
    admission.lift_hold(held_in(request, member.organization_id), member)
    messages.success(request, f"New machines of {member.user.email} are treated like anyone else's.")
    return redirect("machine_joining")


@require_POST
def approve(request: HttpRequest, machine_id: str) -> HttpResponse:
    machine, member = machine_seen_by(request, machine_id)
    admission.approve(member, machine)
    messages.success(request, f"{machine.name} is approved, and its login works now.")
    return redirect("machine", machine.pk)
