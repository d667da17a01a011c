"""The pages on which owners and admins connect shared accounts and share them with agents."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from agents_directory.agents.mentions import mentioned
from agents_directory.machines.models import Machine
from connectors.access.layers import limits_of
from connectors.accounts import connect_flow, sharing
from connectors.models import LIVE, AccessMode, Connection
from connectors.pages.accounts import managed_connection
from organizations.access import held_in, posted_membership, require_admin
from organizations.members import clean_email
from organizations.models import Membership
from ravi_console.core.errors import NotFound, PayloadInvalid
from ravi_console.core.pages import posted_choice
from ravi_console.core.settings_forms import SettingsForm, Values
from ravi_console.core.text import label


def _members(admin: Membership) -> dict[str, Membership]:
    rows = admin.organization.memberships.filter(ended_at=None).select_related("user").order_by("user__email")
    return {member.pk: member for member in rows}


def _machines(admin: Membership) -> QuerySet[Machine]:
    theirs = Machine.objects.filter(
        membership__organization=admin.organization_id, membership__ended_at=None, state=Machine.State.ACTIVE
    )
    return theirs.order_by("name")


def _manager_form(request: HttpRequest, connection: Connection) -> SettingsForm:
    return SettingsForm(
        request,
        stored=lambda: Connection.objects.values("membership").get(pk=connection.pk),
        titles={"membership": "The manager"},
        words=lambda _, pk: (
            Membership.objects.filter(pk=pk).values_list("user__email", flat=True).first() or ""
        ),
    )


def _save_manager(request: HttpRequest, admin: Membership, connection: Connection) -> None:
    members, form = _members(admin), _manager_form(request, connection)
    chosen = posted_choice(request, "manager", members)

    def write(changes: Values) -> None:
        if changes:
            connection.refresh_from_db()
            sharing.set_manager(admin, connection, members[chosen])

    if not form.save({"membership": chosen}, lock=connection.lock_name, write=write):
        raise form.refusal()


@require_http_methods(["GET", "POST"])
def overview(request: HttpRequest) -> HttpResponse:
    """List the shared accounts. A POST starts connecting another."""
    admin = require_admin(posted_membership(request))
    members = _members(admin)
    if request.method == "POST":
        started, _ = connect_flow.start(
            admin,
            access_mode=posted_choice(request, "access_mode", AccessMode.values),
            shared_address=clean_email(request.POST.get("address", "")),
            manager=members[posted_choice(request, "manager", members)],
        )
        return redirect(connect_flow.authorization_url(started))
    accounts = (
        sharing.accounts_of(admin.organization_id).filter(status__in=LIVE).select_related("membership__user")
    )
    listed = list(accounts.prefetch_related("shares__agent__machine__membership__user").order_by("email"))
    wanted = request.GET.get("account")
    # The forms list every machine and member, so only one account has them: the one asked for, or the newest.
    opened = max(listed, key=lambda each: (each.pk == wanted, each.created_at), default=None)
    context = {
        "accounts": listed,
        "opened": opened,
        "manager_form": opened and _manager_form(request, opened),
        "allowed": limits_of(admin).shared_allowed,
        "members": members.values(),
        "machines": _machines(admin).values_list("pk", "name", "membership__user__email"),
    }
    return render(request, "connectors/shared.html", context)


@require_POST
def change(request: HttpRequest, connection_id: str) -> HttpResponse:
    """Handle one of an account's forms: pause, resume, change its manager, share it or stop sharing it."""
    connection = managed_connection(request, connection_id)
    if not connection.is_shared:
        raise NotFound
    admin = held_in(request, connection.membership.organization_id)
    saved = "Settings saved."
    match posted_choice(request, "action", {"pause", "resume", "manager", "share", "unshare"}):
        case "manager":
            _save_manager(request, admin, connection)
        case "share":
            # Typed, not listed: an agent is its operator's to reveal.
            machine = _machines(admin).filter(pk=label(request.POST.get("machine", ""))).first()
            if not machine or not (local_id := label(request.POST.get("agent", ""))):
                raise PayloadInvalid("Choose a machine, and type the id that the agent has there.")
            places = {place: place in request.POST for place in ("private_chats", "groups")}
            agent, replacing = mentioned(machine, local_id), request.POST.get("replacing", "")
            try:
                done = sharing.share(admin, connection, agent, replacing=replacing, **places)
            except sharing.AgentHasAnotherAccount as conflict:
                context = {"connection": connection, "earlier": conflict.earlier, "places": places}
                return render(request, "connectors/replace_share.html", context)
            saved += f" {done}."
        case "unshare":
            sharing.unshare(admin, connection, label(request.POST.get("agent", "")))
        case action:
            sharing.set_paused(admin, connection, paused=action == "pause")
    messages.success(request, saved)
    return redirect(reverse("shared_accounts", query={"account": connection.pk}))
