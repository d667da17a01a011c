"""The sweep that erases what depended on a membership, after it has ended.

The member's access ended at once.
"""

from django.db.models import Q

from agents_directory.requests import lifecycle as requests
from approvals import lifecycle
from approvals.notifications import devices
from connectors.access import consents
from connectors.accounts import connections, sharing
from connectors.mcp import grants
from connectors.models import LIVE, Connection, Consent, Share
from crons import jobs
from organizations.models import Membership

_ACTOR = "The Console, as the membership ended"


def clear() -> None:
    """End each former member's approvals, grants, consents, shares, requests, jobs, devices and connections."""
    for member in Membership.objects.filter(needs_clearing=True):
        lifecycle.withdraw(Q(holder=member) | Q(agent_id__in=member.agents.values("pk")))
        for assistant in member.agents.filter(machine=None):
            grants.remove(assistant, actor=_ACTOR)
        # Shared accounts that they managed stay connected, but paused until they have a new manager.
        for connection in member.connections.filter(is_shared=True, status__in=LIVE, paused=False):
            sharing.set_paused(member, connection, paused=True, actor=_ACTOR)
        for consent in Consent.objects.filter(agent__membership=member):
            consents.withdraw(consent, actor=_ACTOR)
        for share in Share.objects.filter(agent__membership=member):
            sharing.unshare(member, share.connection, share.agent_id, actor=_ACTOR)
        for machine in member.machines.all():
            requests.end_for_machine(machine, "One of the two people has left the organization.")
        jobs.remove_all_of(member, actor=_ACTOR)
        devices.forget(member)
        Membership.objects.filter(pk=member.pk).update(needs_clearing=False)
    # Checked on every run, because someone may finish connecting an account just after they are removed.
    # Another sweep revokes the tokens at Google, so that a slow Google does not hold this one up.
    personal = Connection.objects.filter(status__in=LIVE, is_shared=False)
    for connection in personal.filter(membership__ended_at__isnull=False):
        connections.stop(connection, actor=_ACTOR, forget_rules=True)
