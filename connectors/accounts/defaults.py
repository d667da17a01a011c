"""Which of a person's accounts an agent uses when it names none.

The first choice is the account marked as the default, or else the newest. While that one cannot be
used, the newest active account stands in for it, but only for agents that it gives nothing more.
Every list of connections here is in the order of `Connection.objects.in_order_of_choice`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from django.urls import reverse

from agents_directory.agents.models import Agent
from connectors.access.layers import Layers, has_google_permission, limits_of
from connectors.models import LIVE, AgentRules, Connection, Limits, Status
from connectors.policy.permission import Level, decide
from connectors.policy.reach import Reach, is_wider
from connectors.tools.base import WriteTool
from connectors.tools.registry import TOOLS
from organizations.models import Membership
from ravi_console.core.pages import absolute

LayersOf = Callable[[Connection], Layers]
_MOST_AGENTS_NAMED = 5


def _reach(layers: Layers) -> Reach:
    """What these layers let an agent do. A pause is left out, because it stops all of a person's accounts alike."""
    levels = {
        tool.id: decide(layers.facts(tool)).level
        for tool in TOOLS.values()
        if has_google_permission(tool, layers.connection)
    }
    sending = (
        tool.id for tool in TOOLS.values() if isinstance(tool, WriteTool) and tool.kind.reaches_recipients
    )
    return Reach(
        tools=levels,
        labels=[layer.label_rule for layer in layers.rules],
        recipients=[layer.recipients for layer in layers.rules],
        can_send=any(levels.get(tool_id, Level.BLOCK) != Level.BLOCK for tool_id in sending),
        sign_in_mail=layers.allows_sign_in_mail,
    )


def first_active(connections: Sequence[Connection]) -> Connection | None:
    return next((one for one in connections if one.status == Status.ACTIVE), None)


def choose(connections: Sequence[Connection], layers_of: LayersOf) -> Layers:
    """The layers of the account to use: the first choice, or an active one that may stand in for it.

    If none may stand in, this is the first choice even though it is unusable.
    """
    first, active = layers_of(connections[0]), first_active(connections)
    if not active or active == first.connection:
        return first
    stand_in = layers_of(active)
    return first if is_wider(_reach(stand_in), _reach(first)) else stand_in


@dataclass(frozen=True)
class _AgentAccess:
    """One agent's rules on a person's accounts. With no agent, it stands for all that have no rules of their own."""

    agent: Agent | None
    limits: Limits
    rules: dict[str, AgentRules]

    def among(self, connections: Sequence[Connection]) -> list[Connection]:
        """Those of the connections that this agent may use. An MCP grant has only the ones that it has rules for."""
        is_grant = self.agent is not None and not self.agent.machine_id
        return [one for one in connections if not is_grant or one.pk in self.rules]

    def layers(self, connection: Connection) -> Layers:
        return Layers(self.limits, connection, self.rules.get(connection.pk))


def _each_agent(member: Membership, limits: Limits) -> Iterator[_AgentAccess]:
    """The access of each of the member's own agents, after one that stands for agents without rules.

    Other people's agents are left out, because a consent is for one account and never moves.
    """
    by_agent: dict[tuple[Agent, str], dict[str, AgentRules]] = defaultdict(dict)
    rows = AgentRules.objects.filter(connection__membership=member, agent__membership=member)
    for rules in rows.select_related("agent__machine").prefetch_related("grants").order_by("agent__local_id"):
        # Each of an MCP assistant's grants has its own choice of accounts.
        for grant_id in [""] if rules.agent.machine_id else [grant.pk for grant in rules.grants.all()]:
            by_agent[rules.agent, grant_id][rules.connection_id] = rules
    yield _AgentAccess(None, limits, {})
    for (agent, _), own in by_agent.items():
        yield _AgentAccess(agent, limits, own)


def would_widen(member: Membership, before: Sequence[Connection], after: Sequence[Connection]) -> bool:
    """Whether this change to a person's accounts gives some agent a first choice with wider rules."""
    # Without the organization's limits, which could hide a difference today and be lifted tomorrow.
    for access in _each_agent(member, Limits(organization_id=member.organization_id)):
        old, new = access.among(before), access.among(after)
        moves = old and new and old[0] != new[0]
        if moves and is_wider(_reach(access.layers(new[0])), _reach(access.layers(old[0]))):
            return True
    return False


@dataclass(frozen=True)
class InUse:
    """What to tell a person about which account their agents use."""

    # None while agents are told to reconnect.
    connection: Connection | None
    sentence: str
    # A disconnected account is holding agents back until the person chooses a default.
    awaits_choice: bool

    @property
    def notice(self) -> str:
        """The sentence with a link to the Connectors page, for use anywhere else."""
        return f"{self.sentence} To choose, use Make default at {absolute(reverse('connectors'))}"


def in_use(member: Membership) -> InUse | None:
    """Work out which account the member's agents use, and say why. None if the member has no account."""
    if not (connections := Connection.objects.in_order_of_choice(member)):
        return None
    everyone, *agents = _each_agent(member, limits_of(member))
    first, active = connections[0], first_active(connections)
    used = choose(connections, everyone.layers).connection
    works = used.status == Status.ACTIVE
    state = f"{first.email} {'needs reconnecting' if first.status in LIVE else 'was disconnected'}"
    if first == active:
        why = "default" if first.is_default else "newest" if len(connections) > 1 else "only"
        sentence = f"Agents use {first.email}, your {why} account."
    elif works:
        sentence = f"{state}, so agents use {used.email}."
    elif active:
        sentence = (
            f"{state}. Agents will not move to {active.email} by themselves, because its rules are wider. "
            "They will ask you to reconnect."
        )
    else:
        sentence = f"{state}, and agents will ask you to do that." if first.status in LIVE else f"{state}."

    exceptions = []
    for access in agents:
        if theirs := access.among(connections):
            chosen = choose(theirs, access.layers).connection
            if chosen.status == Status.ACTIVE and not works:
                exceptions.append(f"Agent {access.agent} uses {chosen.email}.")
            elif chosen.status != Status.ACTIVE and works:
                exceptions.append(f"Agent {access.agent} will ask you to reconnect {chosen.email}.")
    exceptions = list(dict.fromkeys(exceptions))
    if (unnamed := len(exceptions) - _MOST_AGENTS_NAMED) > 0:
        exceptions[_MOST_AGENTS_NAMED:] = [f"The same goes for {unnamed} more."]
    return InUse(
        used if works else None,
        " ".join([sentence, *exceptions]),
        awaits_choice=any(one.keeps_place for one in connections),
    )
