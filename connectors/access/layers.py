"""The settings that apply to one connection for one agent, gathered for the decisions."""

import time
from dataclasses import dataclass
from typing import Any

from agents_directory.agents.models import Agent
from agents_directory.turns.turn import Turn
from connectors.errors import ConnectionUnavailable
from connectors.models import AgentRules, Connection, Limits, Rules
from connectors.policy.permission import Facts
from connectors.tools.base import Tool
from connectors.tools.settings import Defaults, ToolSettings, strictest
from organizations.models import Membership
from ravi_console.core.prepared import Select, Slot

# Clients give up after 30 seconds, and must hear from us before they do.
CALL_SECONDS = 25

Job = dict[str, Any]
_LIMITS = Select(Limits.objects.filter(pk=Slot("organization")))
_AGENT_RULES = Select(AgentRules.objects.filter(connection=Slot("connection"), agent=Slot("agent")))


def limits_of(member: Membership) -> Limits:
    return _LIMITS.first(organization=member.organization_id) or Limits(
        organization_id=member.organization_id
    )


def tool_settings(layer: Rules) -> ToolSettings:
    """A connection's or an agent's tool settings, with the defaults that fit it."""
    if isinstance(layer, Connection):
        return ToolSettings(layer.tools, Defaults.SHARED_ACCOUNT if layer.is_shared else Defaults.OWN_ACCOUNT)
    return ToolSettings(layer.tools)


def job_for(connection: Connection, *layers: Rules, allows_sign_in_mail: bool = False) -> Job:
    """What a task needs to work on this connection under these label rules."""
    return {
        "connection": connection.pk,
        "account": connection.account_id,
        "email": connection.email,
        "deadline": time.time() + CALL_SECONDS,
        "allows_sign_in_mail": allows_sign_in_mail,
        "rules": [
            {
                "model": type(layer).__name__,
                "pk": layer.pk,
                "version": layer.labels_version,
                "labels": layer.labels,
            }
            for layer in layers
            if layer.labels
        ],
    }


@dataclass(frozen=True)
class Layers:
    limits: Limits
    connection: Connection
    agent_rules: AgentRules | None = None
    # The account is not that of the agent's operator.
    on_behalf: bool = False

    @classmethod
    def load(cls, limits: Limits, connection: Connection, agent: Agent | None) -> "Layers":
        rules = _AGENT_RULES.first(connection=connection.pk, agent=agent.pk) if agent else None
        if agent and not agent.machine_id and not rules:
            # For an MCP grant the row is the permission itself, so one removed a moment ago is no "no limits".
            raise ConnectionUnavailable
        anothers = agent is not None and agent.membership_id != connection.membership_id
        return cls(limits, connection, rules, anothers or connection.is_shared)

    @classmethod
    def for_turn(cls, turn: Turn, connection: Connection) -> "Layers":
        return cls.load(limits_of(turn.membership), connection, turn.agent)

    @property
    def rules(self) -> list[Rules]:
        return [self.connection, self.agent_rules] if self.agent_rules else [self.connection]

    @property
    def allows_sign_in_mail(self) -> bool:
        """The holder's choice for this agent if there is one, and otherwise for the connection."""
        for_agent = self.agent_rules.allows_sign_in_mail if self.agent_rules else None
        return bool(self.connection.allows_sign_in_mail if for_agent is None else for_agent)

    def job(self) -> Job:
        return job_for(self.connection, *self.rules, allows_sign_in_mail=self.allows_sign_in_mail)

    def facts(self, *tools: Tool) -> Facts:
        """For one action that counts as each of these tools."""

        def setting(settings: ToolSettings) -> str:
            return strictest(map(settings.of_tool, tools))

        return Facts(
            writes=any(tool.writes for tool in tools),
            google_enabled=self.limits.google_enabled,
            writes_allowed=self.limits.writes_allowed,
            on_behalf=self.on_behalf,
            organization=setting(ToolSettings(self.limits.ceilings)),
            connection=setting(tool_settings(self.connection)),
            agent=setting(ToolSettings(self.agent_rules.tools if self.agent_rules else {})),
        )
