"""A grant: one member lets one MCP client use some of their connections. It acts as an agent of its own."""

from collections.abc import Sequence
from datetime import timedelta

from allauth.idp.oidc.models import Client, Token
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agents_directory.agents.models import Agent
from agents_directory.machines.errors import AuthRequired
from agents_directory.machines.logins import REUSE_GRACE
from agents_directory.turns.kinds import Speaker
from agents_directory.turns.turn import Turn
from approvals import lifecycle
from connectors.executor import LAST_USED_PRECISION
from connectors.layers import limits_of
from connectors.mcp import addresses
from connectors.models import AgentRules, Connection, Grant, SpentRefreshToken
from connectors.tools.registry import Preset
from organizations import audit
from organizations.models import Event, Membership, User
from ravi_console.core import rates
from ravi_console.core.crypto import secret_hash
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import AccessDenied
from ravi_console.core.prepared import Select, Slot
from ravi_console.core.text import label

_TIME_TO_COLLECT = timedelta(minutes=10)
_REFRESH_LIFETIME = timedelta(seconds=settings.IDP_OIDC_REFRESH_TOKEN_EXPIRES_IN)
_UNUSED_CLIENT_KEPT = timedelta(days=7)
_TOKEN = Select(Token.objects.filter(type=Slot("type"), hash=Slot("hash")).select_related("user"))
_GRANT = Select(Grant.objects.filter(oauth_grant_id=Slot("id")).select_related("agent__membership"))


def require_allowed_host(member: Membership, host: str) -> None:
    allowed = limits_of(member).redirect_hosts
    if allowed is not None and host not in allowed:
        raise AccessDenied(
            f"This organization does not allow assistants that return to {host}. An admin can add it under Limits."
        )


def _record(event: Event, agent: Agent, *, actor: str = "", reason: str = "") -> None:
    audit.record(event, agent.membership, actor=actor, subject=str(agent), target_id=agent.pk, reason=reason)


def give(
    member: Membership,
    client: Client,
    *,
    host: str,
    code: str,
    connections: Sequence[Connection],
    preset: Preset,
) -> None:
    """A client that asks again stays the same agent, and so keeps its label and recipient rules."""
    with one_at_a_time(f"grants:{member.pk}"):
        earlier = Grant.objects.filter(
            client=client, agent__membership=member, agent__redirect_host=host
        ).first()
        name = label(client.name) or "Unnamed"
        agent = (
            earlier.agent
            if earlier
            else Agent.objects.create(membership=member, local_id=name, redirect_host=host)
        )
        terms = {
            "oauth_grant_id": Token.objects.lookup(Token.Type.AUTHORIZATION_CODE, code).get_grant_id(),
            "expires_at": timezone.now() + _TIME_TO_COLLECT,
        }
        grant, _ = Grant.objects.update_or_create(agent=agent, client=client, defaults=terms)
        grant.spent_tokens.all().delete()
        agent.rules.exclude(connection__in=connections).delete()
        for connection in connections:
            rules, _ = AgentRules.objects.get_or_create(agent=agent, connection=connection)
            AgentRules.objects.filter(pk=rules.pk).update(tools={**rules.tools, **preset.settings})
        Client.objects.filter(pk=client.pk).update(owner=member.user_id)
        accounts = ", ".join(connection.email for connection in connections)
        _record(Event.GRANT_GIVEN, agent, reason=f"{preset.title}, for {accounts}")


@transaction.atomic
def end(grant: Grant, *, actor: str = "", reason: str = "") -> None:
    Token.objects.filter(client=grant.client_id, data__grant_id=grant.oauth_grant_id).delete()
    grant.spent_tokens.all().delete()
    lifecycle.withdraw(Q(agent_id=grant.agent_id))
    if Grant.objects.filter(pk=grant.pk, expires_at__isnull=False).update(expires_at=None):
        _record(Event.GRANT_REMOVED, grant.agent, actor=actor, reason=reason)


@transaction.atomic
def remove(grant: Grant, *, actor: str = "") -> None:
    """With its rules, which is why a client cannot bring this about."""
    end(grant, actor=actor)
    grant.agent.delete()


def end_all(user: User, *, reason: str) -> None:
    for grant in Grant.objects.filter(agent__membership__user=user):
        end(grant, actor="The Console", reason=reason)


def holding(token: str, kind: str) -> Grant | None:
    """The live grant that an OAuth token belongs to."""
    found = _TOKEN.first(type=kind, hash=secret_hash(token))
    if not found or not found.is_valid() or not set(found.get_resources()) & set(addresses.resources()):
        return None
    grant = _GRANT.first(id=found.get_grant_id() or "")
    return grant if grant and grant.expires_at and not grant.agent.membership.ended_at else None


def turn_of(access_token: str) -> Turn:
    if not (grant := holding(access_token, Token.Type.ACCESS_TOKEN)):
        raise AuthRequired("This token is unknown, has expired or was removed.")
    agent, now = grant.agent, timezone.now()
    require_allowed_host(agent.membership, agent.redirect_host)
    rates.limit(grant.pk, settings.RATE_LIMIT_PER_MINUTE, what="calls with this grant")
    if not grant.last_used_at or now - grant.last_used_at > LAST_USED_PRECISION:
        Grant.objects.filter(pk=grant.pk).update(last_used_at=now)
    return Turn(agent.membership, None, agent, Speaker.OPERATOR)


def renew(grant: Grant, *, spent_refresh_token: str) -> None:
    Grant.objects.filter(pk=grant.pk).update(expires_at=timezone.now() + _REFRESH_LIFETIME)
    if spent_refresh_token:
        grant.spent_tokens.get_or_create(token_hash=secret_hash(spent_refresh_token))


def notice_reuse(refresh_token: str) -> None:
    """allauth refuses a spent refresh token but lets its successor live, which may be a thief's."""
    for spent in SpentRefreshToken.objects.filter(
        pk=secret_hash(refresh_token), at__lt=timezone.now() - REUSE_GRACE
    ):
        end(
            spent.grant,
            actor="The Console",
            reason="An old refresh token was used again, so it may have been copied",
        )


def forget_expired() -> None:
    now = timezone.now()
    for grant in Grant.objects.filter(expires_at__lt=now):
        end(grant, actor="The Console", reason="No longer in use")
    SpentRefreshToken.objects.filter(at__lt=now - _REFRESH_LIFETIME).delete()
    Token.objects.expired().delete()
    # Anyone can register a client. One that nobody ever approved is not kept.
    Client.objects.filter(owner=None, created_at__lt=now - _UNUSED_CLIENT_KEPT).delete()
