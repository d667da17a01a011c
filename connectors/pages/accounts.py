"""The Connectors page."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from approvals.models import Approval
from approvals.views import waiting_context
from connectors.access.layers import limits_of
from connectors.accounts import connections, defaults, sharing
from connectors.execution import ledger
from connectors.google import client
from connectors.mcp import grants
from connectors.models import LIVE, Connection, named
from organizations.access import (
    current_membership,
    held_by,
    membership_in,
    memberships,
    signed_in_user,
    work_in,
)
from ravi_console.core.errors import NotFound


def managed_connection(request: HttpRequest, connection_id: str) -> Connection:
    """A person's own, or as an admin the organization's. Another member's is not there, even for an admin."""
    administered = [one.organization_id for one in memberships(request) if one.is_admin]
    theirs = (held_by(request) & Q(is_shared=False)) | Q(
        is_shared=True, membership__organization__in=administered
    )
    rows = Connection.objects.filter(theirs, pk=connection_id, status__in=LIVE)
    if not (connection := rows.select_related("membership").first()):
        raise NotFound
    work_in(request, membership_in(request, connection.membership.organization_id))
    return connection


def actor_for(request: HttpRequest, connection: Connection) -> str:
    """For the audit log, whose row is the holder's: who it was, if not them."""
    return signed_in_user(request).email if connection.is_shared else ""


def outcome_of(approval: Approval) -> tuple[str, str] | None:
    write = ledger.last_attempt(approval)
    return ledger.describe(write) if write else None


@require_GET
def overview(request: HttpRequest) -> HttpResponse:
    member = current_membership(request)
    context = {
        "grants": grants.listed_for(member),
        "consents": member.consents.select_related(
            "agent__machine", "agent__membership__user", "connection"
        ).order_by("created_at"),
        "ended_shares": sharing.recently_ended(member),
        "managed": member.connections.filter(is_shared=True, status__in=LIVE),
        "connections": Connection.objects.live(member),
        "in_use": defaults.in_use(member),
        "limits": limits_of(member),
        "has_client": client.current() is not None,
        "has_machine": member.machines.exists(),
    }
    return render(request, "connectors/overview.html", context | waiting_context(request))


@require_POST
def make_default(request: HttpRequest, connection_id: str) -> HttpResponse:
    connection = managed_connection(request, connection_id)
    if connection.is_shared:
        raise NotFound
    connections.make_default(connection)
    messages.success(request, f"{connection.email} is now your default account.")
    return redirect("connectors")


def _successors(connection: Connection) -> list[Connection]:
    """The accounts to choose from if disconnecting this one moves agents. Otherwise none."""
    order = [] if connection.is_shared else Connection.objects.in_order_of_choice(connection.membership)
    if connection in order[:1] or connections.leaving_would_widen(connection):
        return [other for other in Connection.objects.live(connection.membership) if other != connection]
    return []


@require_http_methods(["GET", "POST"])
def disconnect(request: HttpRequest, connection_id: str) -> HttpResponse:
    connection = managed_connection(request, connection_id)
    member, successors = connection.membership, _successors(connection)
    if request.method == "GET":
        before = Connection.objects.in_order_of_choice(member)
        others = [other for other in before if other != connection]
        choices = [(one, defaults.would_widen(member, before, [one, *others])) for one in successors]
        # An account with wider rules is never chosen for the person.
        suggested = next((one for one, is_wider in choices if not is_wider), None)
        context = {"connection": connection, "choices": choices, "suggested": suggested}
        return render(request, "connectors/disconnect.html", context)
    chosen = named(successors, request.POST.get("default", ""))
    # With no account chosen, the rules stay, to hold agents back until one is.
    undecided = not chosen and connections.leaving_would_widen(connection)
    if chosen:
        connections.make_default(chosen)
    connections.revoke(connection, actor=actor_for(request, connection), forget_rules=not undecided)
    said = [f"{connection.email} is disconnected."]
    if undecided:
        said.append("Its rules were kept, because you have not chosen which account agents use instead.")
    elif not connection.is_shared and (in_use := defaults.in_use(member)):
        said.append(in_use.sentence)
    messages.success(request, " ".join(said))
    return redirect("shared_accounts" if connection.is_shared else "connectors")
