"""Erases what hung on a membership that has ended. Its access ended with the row."""

from django.db.models import Q

from approvals import lifecycle
from connectors import connections
from connectors.mcp import grants
from connectors.models import LIVE, Consent, Grant, Share
from organizations.models import Membership

_ACTOR = "The Console, as the membership ended"


def clear() -> None:
    for member in Membership.objects.filter(needs_clearing=True):
        lifecycle.withdraw(Q(holder=member) | Q(agent_id__in=member.agents.values("pk")))
        for grant in Grant.objects.filter(agent__membership=member):
            grants.remove(grant, actor=_ACTOR)
        # What they managed for the organization stays, paused until it has a new manager.
        member.connections.filter(is_shared=True).update(paused=True)
        Consent.objects.filter(agent__membership=member).delete()
        Share.objects.filter(agent__membership=member).delete()
        # Another sweep then revokes them at Google, so that a slow Google holds nobody up here.
        for connection in member.connections.filter(status__in=LIVE, is_shared=False):
            connections.stop(connection, actor=_ACTOR, forget_rules=True)
        Membership.objects.filter(pk=member.pk).update(needs_clearing=False)
