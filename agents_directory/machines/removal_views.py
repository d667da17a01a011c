from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from agents_directory.machines import install_codes, removal
from agents_directory.machines.access import machine_seen_by
from organizations.access import require_admin
from ravi_console.core.pages import posted_choice


@require_http_methods(["GET", "POST"])
def remove(request: HttpRequest, machine_id: str) -> HttpResponse:
    machine, member = machine_seen_by(request, machine_id)
    if request.method == "GET":
        return render(request, "machines/remove.html", {"machine": machine})
    removal.remove(member, machine)
    messages.success(request, f"{machine.name} is removed.")
    return redirect("machines")


@require_http_methods(["GET", "POST"])
def hand_over(request: HttpRequest, machine_id: str) -> HttpResponse:
    machine, member = machine_seen_by(request, machine_id)
    others = install_codes.possible_operators(require_admin(member)).exclude(pk=machine.membership_id)
    heirs = {heir.pk: heir for heir in others}
    if request.method == "GET":
        return render(request, "machines/hand_over.html", {"machine": machine, "heirs": heirs.values()})
    heir = heirs[posted_choice(request, "operator", heirs)]
    removal.hand_over(member, machine, heir)
    messages.success(request, f"{heir.user.email} now operates {machine.name}.")
    return redirect("machine", machine.pk)
