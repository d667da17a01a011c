"""Consents: a member allows someone else's agent to use one of their accounts, for their own requests."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from agents_directory.turns.turn import Turn
from approvals import lifecycle
from connectors.access.errors import AskerHasNoConnection, ConsentRequired, NotAMember, NotLinked
from connectors.models import LIVE, Connection, Consent, ConsentRequest, named
from organizations import audit
from organizations.models import Event, Membership, User
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import Conflict, NotFound
from ravi_console.core.pages import absolute
from ravi_console.core.text import iso

LIFETIME = timedelta(hours=24)


def _ask(agent: Agent, person: Membership, title: str) -> ConsentRequired:
    """Find or create the person's open consent request, and return the error that carries its link."""
    with one_at_a_time(f"consent:{agent.pk}"):
        theirs = ConsentRequest.objects.filter(agent=agent, membership=person)
        theirs.filter(expires_at__lte=timezone.now()).delete()
        asked = theirs.first() or ConsentRequest.objects.create(
            agent=agent, membership=person, agent_title=title, expires_at=timezone.now() + LIFETIME
        )
    link = absolute(reverse("consent", args=[asked.pk]))
    return ConsentRequired(
        consentUrl=link, consentLink=link, consentRequestId=asked.pk, expiresAt=iso(asked.expires_at)
    )


def askers_connection(turn: Turn) -> tuple[Connection, list[Connection]]:
    """Return the connection that the person asking has allowed this agent to use, and all of their connections.

    Without a consent, this raises an error with a link to give one. No other account ever stands in.
    """
    if not turn.person or not turn.agent:
        raise NotLinked
    if turn.person.ended_at:
        raise NotAMember(reason="speaker_not_member")
    if not (connections := Connection.objects.live(turn.person)):
        raise AskerHasNoConnection(connectorsUrl=absolute(reverse("connectors")))
    consent = Consent.objects.filter(agent=turn.agent.pk, membership=turn.person).first()
    if chosen := consent and named(connections, consent.connection_id):
        return chosen, connections
    raise _ask(turn.agent, turn.person, turn.agent_title)


def give(asked: ConsentRequest, connection: Connection) -> None:
    """Answer a consent request by letting its agent use this connection."""
    with one_at_a_time(f"consent:{asked.agent_id}"):
        if not ConsentRequest.objects.filter(pk=asked.pk).delete()[0]:
            raise NotFound
        given = Consent.objects.filter(agent=asked.agent, membership=asked.membership)
        if other := given.filter(connection__status__in=LIVE).exclude(connection=connection).first():
            raise Conflict(
                f"This agent may already use {other.connection.email}, and it can have only one of your "
                "accounts. To change the account, remove the agent under Connectors and ask it again."
            )
        Consent.objects.update_or_create(
            agent=asked.agent, membership=asked.membership, defaults={"connection": connection}
        )
        reason = f"For {connection.email}. It is run by {asked.agent.membership.user.email}"
        audit.record(
            Event.CONSENT_GIVEN,
            asked.membership,
            subject=str(asked.agent),
            target_id=asked.agent_id,
            reason=reason,
        )


@transaction.atomic
def withdraw(consent: Consent, *, actor: str = "", reason: str = "") -> None:
    """Delete a consent, and end the agent's open approvals on that connection."""
    lifecycle.withdraw(Q(agent_id=consent.agent_id, target_id=consent.connection_id))
    audit.record(
        Event.CONSENT_WITHDRAWN,
        consent.membership,
        actor=actor,
        subject=str(consent.agent),
        target_id=consent.agent_id,
        reason=reason,
    )
    consent.delete()


def withdraw_all(user: User, *, reason: str) -> None:
    for consent in Consent.objects.filter(membership__user=user):
        withdraw(consent, actor="The Console", reason=reason)


def withdraw_for_machine(machine: Machine, *, actor: str, reason: str) -> None:
    """Withdraw every consent given to the machine's agents, and delete their requests for consent."""
    given = Consent.objects.filter(agent__machine=machine)
    for consent in given.select_related("membership", "agent__machine"):
        withdraw(consent, actor=actor, reason=reason)
    ConsentRequest.objects.filter(agent__machine=machine).delete()


def forget_expired() -> None:
    ConsentRequest.objects.filter(expires_at__lt=timezone.now()).delete()
