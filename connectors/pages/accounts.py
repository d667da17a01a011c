"""The Connectors page."""

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from approvals.models import Approval
from approvals.views import waiting_context
from connectors import connections, gates, ledger
from connectors.google import client
from connectors.layers import limits_of
from connectors.models import LIVE, AgentRules, Connection, Grant
from organizations.access import current_membership, held_by, work_in
from ravi_console.core.errors import NotFound


def own_connection(request: HttpRequest, connection_id: str) -> Connection:
    """Anyone else's, an admin's view included, is not there."""
    rows = Connection.objects.filter(held_by(request), pk=connection_id, status__in=LIVE)
    if not (connection := rows.select_related("membership").first()):
        raise NotFound
    work_in(request, connection.membership)
    return connection


def outcome_of(approval: Approval) -> tuple[str, str] | None:
    ended = ledger.describe(approval)
    return ended[1:] if ended else None


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    member = current_membership(request)
    live = AgentRules.objects.filter(connection__status__in=LIVE).select_related("connection")
    grants = (
        Grant.objects.filter(agent__membership=member, expires_at__isnull=False)
        .select_related("agent")
        .order_by("agent__created_at")
    )
    context = {
        "grants": grants.prefetch_related(Prefetch("agent__rules", live, to_attr="live_rules")),
        "connections": gates.live_connections(member),
        "limits": limits_of(member),
        "has_client": client.current() is not None,
        "has_machine": member.machines.exists(),
    }
    return render(request, "connectors/overview.html", context | waiting_context(request))


@require_POST
def make_default(request: HttpRequest, connection_id: str) -> HttpResponse:
    connection = own_connection(request, connection_id)
    connections.make_default(connection)
    messages.success(request, f"{connection.email} is now your default account.")
    return redirect("connectors")


@require_http_methods(["GET", "POST"])
def disconnect(request: HttpRequest, connection_id: str) -> HttpResponse:
    connection = own_connection(request, connection_id)
    if request.method == "GET":
        return render(request, "connectors/disconnect.html", {"connection": connection})
    connections.revoke(connection, forget_rules=True)
    messages.success(request, f"{connection.email} is disconnected.")
    return redirect("connectors")
