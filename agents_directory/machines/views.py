"""The pages about machines: approving `ravi login`, one's own logins, the list of machines, and enrollment.

None of them shows a request's text, an unlisted agent or a cron job.
"""

from collections import Counter
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from agents_directory.machines import device_codes, enrollment, health, install_codes, logins, removal
from agents_directory.machines.health import Health
from agents_directory.machines.models import InstallCode, Login, Machine
from approvals import lifecycle as approvals
from connectors.access import consents
from connectors.accounts import sharing
from crons import jobs
from organizations.access import (
    current_membership,
    held_by,
    held_in,
    membership_in,
    memberships,
    posted_membership,
    require_admin,
    work_in,
)
from organizations.models import Membership
from ravi_console.core import rates
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import notice, posted_choice
from ravi_console.core.text import label

PER_PAGE = 50


_LIFETIMES = {1: "1 hour", 24: "1 day", 7 * 24: "7 days", 30 * 24: "30 days"}


@require_http_methods(["GET", "POST"])
def authorize(request: HttpRequest) -> HttpResponse:
    """Show the login that a user code stands for, and let the person approve or deny it."""
    typed = request.POST.get("user_code") or request.GET.get("user_code", "")
    if not typed.strip():
        return render(request, "machines/enter_code.html")
    rates.limit(f"user-code:{request.user.pk}", 60, what="login codes tried")
    code = device_codes.find_pending(typed)
    if not code:
        return render(request, "machines/enter_code.html", {"wrong": typed[:40]}, status=404)
    if request.method == "GET":
        waits = {
            reason: None for one in memberships(request) if (reason := enrollment.why_new_machines_wait(one))
        }
        return render(request, "machines/authorize.html", {"code": code, "waits": waits})

    membership = posted_membership(request)
    approve = posted_choice(request, "decision", {"approve", "deny"}) == "approve"
    device_codes.decide(code, membership, approve=approve)
    if not approve:
        return notice(request, "Login denied", "The machine got no access.")
    work_in(request, membership)
    if reason := enrollment.why_new_machines_wait(membership):
        text = f"{reason} Return to your terminal, which says whether this one has to wait."
        return notice(request, "Approved by you", text)
    return notice(
        request,
        "Machine approved",
        f"It now works in {membership.organization.name}. Return to your terminal.",
    )


def _logins_of_user(request: HttpRequest) -> QuerySet[Login]:
    """Return the unexpired logins of the signed-in person's machines, newest first."""
    mine = Login.objects.filter(
        held_by(request, "machine__membership"), refresh_expires_at__gt=timezone.now()
    ).exclude(machine__state=Machine.State.REMOVED)
    return mine.select_related("machine__membership__organization").order_by("-created_at")


@require_GET
def own_logins(request: HttpRequest) -> HttpResponse:
    """List the person's machine logins, each with the time at which it last got new tokens."""
    rows = [(login, login.access_expires_at - logins.ACCESS_LIFETIME) for login in _logins_of_user(request)]
    return render(request, "machines/logins.html", {"logins": rows})


@require_POST
def end_login(request: HttpRequest, login_id: str) -> HttpResponse:
    """Log one of the person's machines out."""
    if not (login := _logins_of_user(request).filter(pk=login_id).first()):
        raise NotFound
    logins.end(login, actor="")
    messages.success(request, f"{login.machine.name} is logged out.")
    return redirect("machine_logins")


def _visible_machine(request: HttpRequest, machine_id: str) -> tuple[Machine, Membership]:
    """Return the machine and the viewer's membership. Raise NotFound unless they are its operator or an admin."""
    if machine := Machine.objects.select_related("membership__user").filter(pk=machine_id).first():
        member = held_in(request, machine.membership.organization_id)
        if member.is_admin or member == machine.membership:
            return machine, member
    raise NotFound


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    """List the machines that the member may see, with search and a filter by health.

    An htmx poll sends the ids of the rows on its page and gets those same rows back, so that no link moves.
    """
    polled = "HX-Request" in request.headers
    # Another tab may have switched organization since the page was shown.
    named = request.GET.get("organization") if polled else None
    member = membership_in(request, named) if named else current_membership(request)
    search, show = label(request.GET.get("q", "")), request.GET.get("show", "")
    found = health.search(health.visible_to(member), member, search).order_by(Lower("name"), "pk")
    healths: dict[str, str] = dict(found.values_list("pk", "health"))  # type: ignore[misc]
    wanted = {show} if show in Health.values else set(Health.values) - {Health.REMOVED}
    ids = [machine_id for machine_id, each in healths.items() if each in wanted]
    page = Paginator(ids, PER_PAGE).get_page(request.GET.get("page"))
    shown = request.GET.get("shown", "").split()[:PER_PAGE] if polled else list(page)
    counts = Counter(healths.values())
    context = {
        "page": page,
        "rows": health.summaries(member, shown),
        "shown": " ".join(shown),
        "outdated": shown != list(page),
        "polled": polled,
        "search": search,
        "show": show,
        "choices": Health.choices,
        "total": len(healths) - counts[Health.REMOVED],
        "online": counts[Health.ONLINE] + counts[Health.FAILING],
        "waiting": counts[Health.WAITING],
    }
    return render(request, "machines/refreshed.html" if polled else "machines/machines.html", context)


@require_GET
def detail(request: HttpRequest, machine_id: str) -> HttpResponse:
    """Show one machine with its health and listed agents. An htmx poll gets only that part of the page."""
    machine, member = _visible_machine(request, machine_id)
    [row] = health.summaries(member, [machine.pk])
    listings = machine.listings.defer("words").order_by("local_id")
    context = {
        "machine": machine,
        "row": row,
        "agents": [(listing, row.failures[listing.local_id]) for listing in listings],
    }
    if "HX-Request" in request.headers:
        return render(request, "machines/condition.html", context)
    work_in(request, member)
    was_removed = row.health == Health.WAITING and enrollment.was_removed(
        member.organization_id, machine.key_hash
    )
    return render(request, "machines/machine.html", {**context, "was_removed": was_removed})


def _end_approvals_consents_and_jobs(machine: Machine, actor: Membership, reason: str) -> None:
    """End what the apps above this one gave the machine in its operator's name."""
    approvals.withdraw_for_machine(machine)
    consents.withdraw_for_machine(machine, actor=actor.user.email, reason=reason)
    jobs.remove_for_machine(machine)


@require_http_methods(["GET", "POST"])
def remove(request: HttpRequest, machine_id: str) -> HttpResponse:
    """Ask for confirmation, then remove the machine and everything given to it, in one transaction."""
    machine, member = _visible_machine(request, machine_id)
    if request.method == "GET":
        return render(request, "machines/remove.html", {"machine": machine})
    with removal.remove(member, machine):
        _end_approvals_consents_and_jobs(machine, member, removal.REMOVED)
        sharing.unshare_for_machine(member, machine)
    messages.success(request, f"{machine.name} is removed.")
    return redirect("machines")


@require_http_methods(["GET", "POST"])
def hand_over(request: HttpRequest, machine_id: str) -> HttpResponse:
    """Let an admin give the machine to another operator, ending in one transaction what it had from the old one."""
    machine, member = _visible_machine(request, machine_id)
    others = install_codes.possible_operators(require_admin(member)).exclude(pk=machine.membership_id)
    candidates = {operator.pk: operator for operator in others}
    if request.method == "GET":
        return render(
            request, "machines/hand_over.html", {"machine": machine, "candidates": candidates.values()}
        )
    operator = candidates[posted_choice(request, "operator", candidates)]
    with removal.hand_over(member, machine, operator):
        _end_approvals_consents_and_jobs(machine, member, removal.HANDED_OVER)
    messages.success(request, f"{operator.user.email} now operates {machine.name}.")
    return redirect("machine", machine.pk)


class OperatorField(forms.ModelChoiceField):  # type: ignore[type-arg]
    """A choice among the members whom this admin may make a machine's operator."""

    def __init__(self, admin: Membership) -> None:
        errors = {"invalid_choice": "Choose a member. Only an owner can name an owner."}
        super().__init__(install_codes.possible_operators(admin), empty_label="", error_messages=errors)

    def label_from_instance(self, obj: Any) -> str:
        return str(obj.user.email)


class InstallCodeForm(forms.Form):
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
def enrollment_page(request: HttpRequest) -> HttpResponse:
    """Show admins the install codes and the members on hold, and make a new code on POST."""
    admin = require_admin(posted_membership(request))
    form = InstallCodeForm(admin, request.POST if request.method == "POST" else None)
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
    """Turn on or off the rule that admins approve every new machine."""
    required = posted_choice(request, "approval", {"on", "off"}) == "on"
    enrollment.set_approval_required(posted_membership(request), required=required)
    messages.success(request, "New machines now wait for an admin." if required else "Approval is off.")
    return redirect("machine_joining")


@require_POST
def lift_hold(request: HttpRequest, membership_id: str) -> HttpResponse:
    """Take a member off hold, so that an earlier removal no longer makes their new machines wait."""
    if not (member := Membership.objects.filter(pk=membership_id).first()):
        raise NotFound
    enrollment.lift_hold(held_in(request, member.organization_id), member)
    messages.success(request, f"New machines of {member.user.email} are treated like anyone else's.")
    return redirect("machine_joining")


@require_POST
def approve(request: HttpRequest, machine_id: str) -> HttpResponse:
    """Let an admin approve a machine that is waiting."""
    machine, member = _visible_machine(request, machine_id)
    enrollment.approve(member, machine)
    messages.success(request, f"{machine.name} is approved, and its login works now.")
    return redirect("machine", machine.pk)
