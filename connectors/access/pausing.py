"""One button that stops all use of a person's accounts, and one for the organization's. No setting is lost."""

from django.db import transaction
from django.db.models import Q

from approvals import lifecycle
from connectors.access.layers import limits_of
from connectors.errors import ToolBlocked
from connectors.models import Connection, Limits
from organizations import audit
from organizations.models import Event, Membership
from ravi_console.core.pages import absolute
from ravi_console.core.prepared import Select, Slot

_WITH_HOLDER = Select(
    Connection.objects.filter(pk=Slot("id"))
    .select_related("membership")
    .only("is_shared", "membership__paused", "membership__organization")
)


class Paused(ToolBlocked):
    private = False
    message = "The account's holder has paused all use of their accounts."
    hint = "Do not try it again until they resume it at {settingsLink}"
    chat_line = "You have paused your accounts. You can resume them at {settingsLink}"
    chat_line_pt = "Você pausou as suas contas. Retome em {settingsLink}"


class OrganizationPaused(Paused):
    message = "The organization has paused all use of its members' accounts."
    hint = "Do not try it again until an owner or admin resumes it."
    chat_line = "Your organization has paused Gmail and Calendar for agents. An admin can resume them."
    chat_line_pt = "A sua organização pausou o Gmail e a Agenda para agentes. Um admin pode retomar."


def require_running(limits: Limits, connection: Connection) -> None:
    """A shared account is the organization's, so its manager's own pause leaves it alone."""
    if limits.paused:
        raise OrganizationPaused(reason="paused_by_org")
    if not connection.is_shared and connection.membership.paused:
        raise Paused(reason="paused", settingsLink=absolute("/"))


def require_still_running(connection_id: str) -> None:
    """As it stands now, which a call that began earlier does not know."""
    [connection] = _WITH_HOLDER.all(id=connection_id)
    require_running(limits_of(connection.membership), connection)


@transaction.atomic
def set_own(members: list[Membership], *, paused: bool) -> None:
    """What was waiting or approved ends too, so that resuming sends nothing by surprise."""
    for member in members:
        if Membership.objects.filter(pk=member.pk, paused=not paused).update(paused=paused):
            audit.record(Event.PAUSE_CHANGED, member, subject="Their own accounts", reason=_words(paused))
        if paused:
            lifecycle.withdraw(Q(target_id__in=member.connections.filter(is_shared=False).values("pk")))


@transaction.atomic
def set_for_organization(admin: Membership, *, paused: bool) -> None:
    Limits.objects.get_or_create(organization_id=admin.organization_id)
    if Limits.objects.filter(pk=admin.organization_id, paused=not paused).update(paused=paused):
        audit.record(Event.PAUSE_CHANGED, admin, subject="Every account", reason=_words(paused))
    if paused:
        lifecycle.withdraw(Q(holder__organization=admin.organization_id))


def _words(paused: bool) -> str:
    return "Paused" if paused else "Resumed"
