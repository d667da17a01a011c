"""The Why? page: what would happen if a chosen agent and speaker used a tool on this account."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from connectors.access import explanations
from connectors.pages.accounts import managed_connection
from connectors.tools.registry import TOOLS
from organizations.access import membership_in

_MOST_OFFERED = 500


@require_GET
def page(request: HttpRequest, connection_id: str) -> HttpResponse:
    connection = managed_connection(request, connection_id)
    member = membership_in(request, connection.membership.organization_id)
    own = Q(membership=member, machine__state=Machine.State.ACTIVE) | Q(
        pk__in=connection.agent_rules.values("agent")
    )
    relevant = Q(pk__in=connection.shares.values("agent"))
    if not connection.is_shared:
        relevant = own | Q(pk__in=connection.consents.values("agent"))
    agents = (
        Agent.objects.filter(relevant)
        .select_related("machine", "membership")
        .order_by("local_id")[:_MOST_OFFERED]
    )
    agent = next((each for each in agents if each.pk == request.GET.get("agent")), None)
    if connection.is_shared and not agent:
        agent = next(iter(agents), None)
    speaker = request.GET.get("speaker", "") if request.GET.get("speaker") in explanations.SPEAKERS else "me"
    tool, after_read = (
        TOOLS.get(request.GET.get("tool", ""), TOOLS["gmail.message.send"]),
        "after_read" in request.GET,
    )
    # Any machine of the member's own stands for their terminal.
    machine = agent.machine if agent else Machine(membership=member)
    found = explanations.explain(member, machine, agent, speaker, tool, connection, after_read=after_read)
    asked = {"agent": agent, "speaker": speaker, "tool": tool, "after_read": after_read}
    choices = {"agents": agents, "speakers": explanations.SPEAKERS, "tools": TOOLS.values()}
    return render(
        request, "connectors/why.html", {"connection": connection, "found": found, **asked, **choices}
    )
