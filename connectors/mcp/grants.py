"""MCP grants: giving, checking and ending them.

In a grant, one member lets one MCP client use some of their connections, as an assistant's agent.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from allauth.idp.oidc.models import Client, Token
from django.conf import settings
from django.db import transaction
from django.db.models import Prefetch, Q
from django.utils import timezone

from agents_directory.agents.models import Agent
from agents_directory.machines.errors import AuthRequired
from agents_directory.turns.kinds import Speaker
from agents_directory.turns.turn import Turn
from approvals import lifecycle
from connectors.access.layers import limits_of
from connectors.execution.actions import LAST_USED_PRECISION
from connectors.mcp import addresses
from connectors.mcp.assistants import Assistant, Choice, tool_limits_in_words
from connectors.models import LIVE, AgentRules, Connection, Grant, SpentRefreshToken
from organizations import audit
from organizations.models import Event, Membership, User
from ravi_console.core import rates
from ravi_console.core.crypto import secret_hash
from ravi_console.core.db import get_or_none, one_at_a_time
from ravi_console.core.errors import AccessDenied

# Hosts run several sessions on one stored refresh token, so a token works for this long after its first use.
REFRESH_GRACE = timedelta(hours=1)
_TIME_TO_COLLECT = timedelta(minutes=10)
_REFRESH_LIFETIME = timedelta(seconds=settings.IDP_OIDC_REFRESH_TOKEN_EXPIRES_IN)
_UNUSED_CLIENT_KEPT = timedelta(days=7)


def require_allowed_host(member: Membership, host: str) -> None:
    """Raise unless the member's organization allows assistants whose OAuth codes go to this host."""
    allowed = limits_of(member).redirect_hosts
    if allowed is not None and host not in allowed:
        raise AccessDenied(
            f"This organization does not allow assistants that return to {host}. An admin can add it under Limits."
        )


def _record(event: Event, agent: Agent, *, actor: str = "", reason: str = "") -> None:
    audit.record(event, agent.membership, actor=actor, subject=str(agent), target_id=agent.pk, reason=reason)


def _locked(member_id: str) -> AbstractContextManager[None]:
    """Return a transaction in which no other consent, refresh or ending changes this member's grants."""
    return one_at_a_time(f"grants:{member_id}")


def _turn(grant: Grant) -> Turn:
    return Turn(grant.agent.membership, None, grant.agent, Speaker.OPERATOR, grant_id=grant.pk)


def _delete_tokens(grant: Grant) -> None:
    Token.objects.filter(client=grant.client_id, data__grant_id=grant.oauth_grant_id).delete()
    grant.spent_tokens.all().delete()


def _withdraw_approvals(grant: Grant) -> None:
    lifecycle.withdraw(Q(agent_id=grant.agent_id, asker_key=_turn(grant).asker))


def give(member: Membership, client: Client, *, host: str, code: str, choice: Choice) -> None:
    """Give a client its grant, in place of any that it had. Other clients keep their access and their rules."""
    with _locked(member.pk):
        assistant = Assistant(member, client, host)
        agent, rules = assistant.save(choice)
        if earlier := assistant.own_grant:
            _delete_tokens(earlier)
            if earlier.agent_id != agent.pk:
                _withdraw_approvals(earlier)
                earlier.delete()
        terms = {
            "oauth_grant_id": Token.objects.lookup(Token.Type.AUTHORIZATION_CODE, code).get_grant_id(),
            "given_at": timezone.now(),
            "expires_at": timezone.now() + _TIME_TO_COLLECT,
        }
        grant, _ = Grant.objects.update_or_create(agent=agent, client=client, defaults=terms)
        grant.rules.set(rules)
        agent.grants.filter(expires_at=None).delete()
        Client.objects.filter(pk=client.pk).update(owner=member.user_id)
        accounts = ", ".join(connection.email for connection in choice.connections)
        reason = f"{choice.preset.title if choice.preset else 'As before'}, for {accounts}"
        carried = ". Its earlier rules were carried over" if assistant.rules else ""
        _record(Event.GRANT_GIVEN, agent, reason=reason + carried)


def end(grant: Grant, *, actor: str = "", reason: str = "") -> None:
    """End one client's tokens and approvals. The assistant's rules stay for its next sign-in."""
    with _locked(grant.agent.membership_id):
        # It may have been given again since it was read.
        if not (current := Grant.objects.filter(oauth_grant_id=grant.oauth_grant_id).first()):
            return
        _delete_tokens(current)
        _withdraw_approvals(current)
        if Grant.objects.filter(pk=current.pk, expires_at__isnull=False).update(expires_at=None):
            _record(Event.GRANT_REMOVED, current.agent, actor=actor, reason=reason)


def remove(agent: Agent, *, actor: str = "") -> None:
    """End all of an assistant's grants and delete its rules. Only a person may do this, never a client."""
    with _locked(agent.membership_id):
        for grant in agent.grants.all():
            end(grant, actor=actor)
        agent.delete()


def end_all(user: User, *, reason: str) -> None:
    for grant in Grant.objects.filter(agent__membership__user=user):
        end(grant, actor="The Console", reason=reason)


def grant_of(token: str, kind: str) -> Grant | None:
    """Return the live grant that this OAuth token belongs to, if there is one. `kind` is a `Token.Type`."""
    found = get_or_none(Token.objects.select_related("user"), type=kind, hash=secret_hash(token))
    if not found or not found.is_valid() or not set(found.get_resources()) & set(addresses.resources()):
        return None
    grants = Grant.objects.select_related("agent__membership")
    grant = get_or_none(grants, oauth_grant_id=found.get_grant_id() or "")
    return grant if grant and grant.expires_at and not grant.agent.membership.ended_at else None


def turn_of(access_token: str) -> Turn:
    """Return the turn for a grant's access token, and count the call against the grant's rate limit."""
    if not (grant := grant_of(access_token, Token.Type.ACCESS_TOKEN)):
        raise AuthRequired("This token is unknown, has expired or was removed.")
    agent, now = grant.agent, timezone.now()
    require_allowed_host(agent.membership, agent.redirect_host)
    rates.limit(grant.pk, settings.RATE_LIMIT_PER_MINUTE, what="calls with this grant")
    if not grant.last_used_at or now - grant.last_used_at > LAST_USED_PRECISION:
        Grant.objects.filter(pk=grant.pk).update(last_used_at=now)
    return _turn(grant)


def renew(grant: Grant) -> None:
    """Extend a live grant by a refresh token's lifetime."""
    live = Grant.objects.filter(oauth_grant_id=grant.oauth_grant_id, expires_at__isnull=False)
    live.update(expires_at=timezone.now() + _REFRESH_LIFETIME)


def _report_late_use(refresh_token: str) -> None:
    """Audit the use of a refresh token after its grace, once for each token.

    The grant is not ended, because the sender is usually a client session that sat idle.
    """
    for spent in SpentRefreshToken.objects.filter(pk=secret_hash(refresh_token)):
        if spent.delete()[0]:
            reason = (
                "A refresh token was used again after it had been replaced. An idle session does that, and "
                "so would someone with a copy. The assistant is still signed in"
            )
            _record(Event.GRANT_TOKEN_REFUSED, spent.grant.agent, actor="The Console", reason=reason)


@contextmanager
def issuing_tokens(refresh_token: str) -> Iterator[None]:
    """A transaction for allauth to issue tokens in. A refresh token that it exchanges lives out its grace.

    allauth deletes that token. Storing it again lets a second session exchange it too, and from there each
    session has a chain of tokens of its own.
    """
    if not (grant := grant_of(refresh_token, Token.Type.REFRESH_TOKEN)):
        with transaction.atomic():
            _report_late_use(refresh_token)
            yield
        return
    with _locked(grant.agent.membership_id):
        token = Token.objects.lookup(Token.Type.REFRESH_TOKEN, refresh_token)
        yield
        if token and not transaction.get_rollback() and not Token.objects.filter(pk=token.pk).exists():
            # A further use does not extend the grace.
            token.expires_at = min(token.expires_at, timezone.now() + REFRESH_GRACE)
            token.save(force_insert=True)
            SpentRefreshToken.objects.get_or_create(token_hash=token.hash, grant=grant)


@contextmanager
def revoking(token: str) -> Iterator[None]:
    """Wrap allauth's revoking of a token. If that is a refresh token, its whole grant ends."""
    if not (grant := grant_of(token, Token.Type.REFRESH_TOKEN)):
        yield
        return
    # Under the lock, or a refresh at the same moment could store the token again.
    with _locked(grant.agent.membership_id):
        yield
        if not grant_of(token, Token.Type.REFRESH_TOKEN):
            end(grant, actor=str(grant.agent), reason="It signed out")


@dataclass
class Listed:
    """An assistant on the Connectors page: its agent and that agent's live grants, newest first."""

    agent: Agent
    grants: list[Grant] = field(default_factory=list)
    # The grants' connected accounts, each with the agent's tool limits in words, which tell namesakes apart.
    accounts: dict[Connection, str] = field(default_factory=dict)

    @property
    def last_used_at(self) -> datetime | None:
        return max((grant.last_used_at for grant in self.grants if grant.last_used_at), default=None)


def listed_for(member: Membership) -> list[Listed]:
    """Return the member's signed-in assistants, for the Connectors page."""
    connected = AgentRules.objects.filter(connection__status__in=LIVE).select_related("connection")
    live = (
        Grant.objects.filter(agent__membership=member, expires_at__isnull=False)
        .select_related("agent")
        .prefetch_related(Prefetch("rules", connected.order_by("pk"), to_attr="live_rules"))
    )
    listed: dict[str, Listed] = {}
    for grant in live.order_by("agent__created_at", "-given_at"):
        row = listed.setdefault(grant.agent_id, Listed(grant.agent))
        row.grants.append(grant)
        for rules in grant.live_rules:
            row.accounts[rules.connection] = " ".join(tool_limits_in_words(rules.tools))
    return list(listed.values())


def forget_expired() -> None:
    """End unused grants, and delete expired tokens and clients that nobody approved."""
    now = timezone.now()
    for grant in Grant.objects.filter(expires_at__lt=now):
        end(grant, actor="The Console", reason="No longer in use")
    SpentRefreshToken.objects.filter(at__lt=now - _REFRESH_LIFETIME).delete()
    Token.objects.expired().delete()
    # Anyone can register a client. One that nobody ever approved is not kept.
    Client.objects.filter(owner=None, created_at__lt=now - _UNUSED_CLIENT_KEPT).delete()
