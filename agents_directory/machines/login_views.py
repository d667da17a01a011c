"""A person's own machine logins."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from agents_directory.machines import logins
from agents_directory.machines.models import Login, Machine
from organizations.access import held_by
from ravi_console.core.errors import NotFound


def _own_logins(request: HttpRequest) -> QuerySet[Login]:
    mine = Login.objects.filter(
        held_by(request, "machine__membership"), refresh_expires_at__gt=timezone.now()
    ).exclude(machine__state=Machine.State.REMOVED)
    return mine.select_related("machine__membership__organization").order_by("-created_at")


@require_GET
def own_logins(request: HttpRequest) -> HttpResponse:
    rows = [(login, login.access_expires_at - logins.ACCESS_LIFETIME) for login in _own_logins(request)]
    return render(request, "machines/logins.html", {"logins": rows})


@require_POST
def end_login(request: HttpRequest, login_id: str) -> HttpResponse:
    if not (login := _own_logins(request).filter(pk=login_id).first()):
        raise NotFound
    logins.end(login, actor="")
    messages.success(request, f"{login.machine.name} is logged out.")
    return redirect("machine_logins")
