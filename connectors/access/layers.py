"""The three layers of rules on an action: the organization's limits, the connection's rules and the agent's."""

from dataclasses import dataclass

from agents_directory.agents.models import Agent
from connectors.errors import ConnectionUnavailable
from connectors.models import AccessMode, AgentRules, Connection, Limits, Rules
from connectors.policy.permission import Facts
from connectors.tools.base import Tool
from connectors.tools.settings import Defaults, ToolSettings, strictest
from organizations.models import Membership
from ravi_console.core.db import rows_with


def limits_of(member: Membership) -> Limits:
    """Read the limits of the member's organization. One that has set none gets an unsaved row of defaults."""
    stored = rows_with(Limits, organization_id=member.organization_id)
    return stored[0] if stored else Limits(organization_id=member.organization_id)


def tool_settings(layer: Rules) -> ToolSettings:
    """A connection's or an agent's tool settings, with the defaults that fit it."""
    if isinstance(layer, Connection):
        return ToolSettings(layer.tools, Defaults.SHARED_ACCOUNT if layer.is_shared else Defaults.OWN_ACCOUNT)
    return ToolSettings(layer.tools)


def has_google_permission(tool: Tool, connection: Connection) -> bool:
    """Whether the holder allowed what this tool needs when they connected the account at Google."""
    is_read_only = connection.access_mode == AccessMode.READ_ONLY
    return tool.scope in connection.scopes and not (tool.writes and is_read_only)


@dataclass(frozen=True)
class Layers:
    """All the rules that apply when one agent, or a person with no agent, uses one connection."""

    limits: Limits
    connection: Connection
    agent_rules: AgentRules | None = None
    # The account is shared, or belongs to someone other than the agent's operator.
    on_behalf: bool = False

    @classmethod
    def load(cls, limits: Limits, connection: Connection, agent: Agent | None) -> "Layers":
        """Read the agent's rules for this connection, and put them with the two other layers."""
        rules = AgentRules.objects.filter(connection=connection.pk, agent=agent.pk).first() if agent else None
        if agent and not agent.machine_id and not rules:
            # An MCP assistant's rules are also its permission. Without them it has no access, not full access.
            raise ConnectionUnavailable
        is_anothers = agent is not None and agent.membership_id != connection.membership_id
        return cls(limits, connection, rules, is_anothers or connection.is_shared)

    @classmethod
    def of(cls, connection: Connection, agent: Agent | None = None) -> "Layers":
        """Read all the layers for a connection that the caller has already chosen."""
        return cls.load(limits_of(connection.membership), connection, agent)

    @property
    def rules(self) -> list[Rules]:
        """The layers that have label and recipient rules: the connection, and the agent's if there are any."""
        return [self.connection, self.agent_rules] if self.agent_rules else [self.connection]

    @property
    def allows_sign_in_mail(self) -> bool:
        """The holder's choice for this agent if there is one, and otherwise for the connection."""
        for_agent = self.agent_rules.allows_sign_in_mail if self.agent_rules else None
        return bool(self.connection.allows_sign_in_mail if for_agent is None else for_agent)

    def facts(self, *tools: Tool) -> Facts:
        """What `decide` needs to know of these layers, for an action that counts as each of the tools."""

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
