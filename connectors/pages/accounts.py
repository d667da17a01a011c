"""The Connectors page, and connecting, choosing and disconnecting a person's accounts."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from approvals.models import Approval
from approvals.views import waiting_context
from connectors.access.layers import limits_of
from connectors.accounts import connect_flow, connections, defaults, sharing
from connectors.errors import ConnectLinkNotYours
from connectors.execution import ledger
from connectors.google import client, scopes
from connectors.mcp import grants
from connectors.models import LIVE, AccessMode, Connection, id_or_empty, named
from organizations.access import (
    current_membership,
    held_by,
    membership_in,
    memberships,
    posted_membership,
    signed_in_user,
    work_in,
)
from ravi_console.core.errors import NotFound
from ravi_console.core.pages import notice, posted_choice

# In the browser session: the consent request to return to once an account is connected.
_CONSENT_WAITING = "consent_waiting"


def managed_connection(request: HttpRequest, connection_id: str) -> Connection:
    """The connection whose settings the signed-in person may change: their own, or as an admin a shared one.

    Another member's connection is not found, even for an admin.
    """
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
    """Who to name as the actor in the audit log. It is empty on a person's own account, where the entry is theirs."""
    return signed_in_user(request).email if connection.is_shared else ""


def outcome_of(approval: Approval) -> tuple[str, str] | None:
    """How the write that spent this approval stands, for the approval's page. None if there was no write."""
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
    """Ask for confirmation, and for the account that agents should use instead. Then disconnect."""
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


# Connecting an account


@require_POST
def start_connecting(request: HttpRequest) -> HttpResponse:
    """Send the person to Google's consent page."""
    started, _ = connect_flow.start(
        posted_membership(request),
        access_mode=posted_choice(request, "access_mode", AccessMode.values),
        reconnect=request.POST.get("reconnect", ""),
    )
    request.session[_CONSENT_WAITING] = id_or_empty(request.POST.get("consent", ""))
    return redirect(connect_flow.authorization_url(started))


@require_http_methods(["GET", "POST"])
def connect_link(request: HttpRequest, token: str) -> HttpResponse:
    """The page behind the link that `ravi connectors connect` prints. It leads on to Google."""
    try:
        started = connect_flow.open_link(signed_in_user(request), token)
    except ConnectLinkNotYours as error:
        return notice(
            request, "This link is not yours", error.message, status=error.status, offers_nothing=True
        )
    if request.method == "POST":
        return redirect(connect_flow.authorization_url(started))
    asked = [words for scope, words in scopes.WORDS.items() if scope in scopes.for_mode(started.access_mode)]
    return render(request, "connectors/connect.html", {"started": started, "asked": asked})


@require_GET
def google_callback(request: HttpRequest) -> HttpResponse:
    """Finish connecting when Google sends the person back."""
    answer = {name: request.GET.get(name, "") for name in ("state", "code", "error")}
    connection = connect_flow.finish(signed_in_user(request), **answer)
    work_in(request, membership_in(request, connection.membership.organization_id))
    messages.success(request, f"{connection.email} is connected.")
    if left_out := connect_flow.unticked(connection):
        messages.warning(request, left_out)
    if connection.is_shared:
        return redirect("shared_accounts")
    waiting = request.session.pop(_CONSENT_WAITING, "")
    if not waiting:
        # That page says which account agents use, and offers the choice.
        return redirect("connectors")
    member = connection.membership
    if len(Connection.objects.in_order_of_choice(member)) > 1 and (in_use := defaults.in_use(member)):
        messages.info(request, in_use.notice)
    return redirect("consent", waiting)
