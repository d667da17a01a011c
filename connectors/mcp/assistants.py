"""An assistant: all of a member's MCP clients that have the same name and redirect host.

Hosts such as claude.ai and Codex register a new OAuth client at each sign-in. Rules therefore belong to an
agent, which outlasts a client and which the assistant's sign-ins share. A sign-in never changes the rules of
another that is still live: if it needs different ones, it gets an agent of its own.

A name proves nothing, so what gives access (tokens, accounts and approvals) belongs to each client's own grant.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from allauth.idp.oidc.models import Client
from django.db.models import Q
from django.utils.functional import cached_property

from agents_directory.agents.models import Agent
from agents_directory.turns import reads
from approvals import lifecycle
from connectors.models import AgentRules, Connection, Grant
from connectors.policy.labels import LabelRule
from connectors.policy.permission import ALWAYS_ALLOW, SETTING_TITLES
from connectors.policy.recipients import not_covered
from connectors.tools.families import SAME_AS_FAMILY
from connectors.tools.registry import PRESETS, Preset, by_family
from connectors.tools.settings import ToolSettings, strictest
from organizations.models import Membership
from ravi_console.core.crypto import digest
from ravi_console.core.text import label

DEFAULT_PRESET = "ask"
Tools = dict[str, str]


def _strictest_tools(layers: Iterable[Tools]) -> Tools:
    """For each family and each tool, the strictest setting that any of these layers gives it."""
    all_settings = [ToolSettings(stored) for stored in layers] or [ToolSettings({})]
    merged = {}
    for family, tools in by_family().items():
        merged[family.id] = strictest(settings.of_family(family) for settings in all_settings)
        for tool in tools:
            setting = strictest(settings.of_tool(tool) for settings in all_settings)
            merged[tool.id] = SAME_AS_FAMILY if setting == merged[family.id] else setting
    return merged


def _under_preset(tools: Tools, preset: Preset) -> Tools:
    """These tool settings with a preset applied."""
    return dict(ToolSettings(tools).changed(preset.settings).stored)


def tool_limits_in_words(stored: Tools) -> list[str]:
    """A sentence for each family, or each tool set apart, that these agent settings block or make ask."""
    settings, said = ToolSettings(stored), []
    for family, tools in by_family().items():
        own = {tool.title: settings.of_tool(tool) for tool in tools}
        limits = {family.title: own[tools[0].title]} if len(set(own.values())) == 1 else own
        said += [f"{name}: {SETTING_TITLES[one]}." for name, one in limits.items() if one != ALWAYS_ALLOW]
    return said


def _both_label_rules(one: LabelRule, other: LabelRule) -> LabelRule:
    """A label rule that allows only what both of these allow."""
    allowed = [rule.allowed for rule in (one, other) if rule.allowed is not None]
    return replace(
        one,
        allowed=frozenset.intersection(*allowed) if allowed else None,
        blocked=one.blocked | other.blocked,
        seen_blocked={**other.seen_blocked, **one.seen_blocked},
        seen_outside=one.seen_outside | other.seen_outside,
        lost=tuple(sorted({*one.lost, *other.lost})),
    )


def _common_recipients(rules: Sequence[list[str] | None]) -> list[str] | None:
    """A recipient rule that allows only what all of these allow."""
    if all(rule is None for rule in rules):
        return None
    entries = list(dict.fromkeys(entry for rule in rules for entry in rule or ()))
    left_out = set(not_covered(entries, *rules))
    return [entry for entry in entries if entry not in left_out]


def _same_rules(one: AgentRules, other: AgentRules) -> bool:
    return (
        _strictest_tools([one.tools]) == _strictest_tools([other.tools])
        and one.label_rule == other.label_rule
        and one.recipients == other.recipients
        and one.allows_sign_in_mail == other.allows_sign_in_mail
    )


@dataclass(frozen=True)
class Choice:
    """What the person chose on the consent page."""

    connections: Sequence[Connection]
    # None keeps the assistant's tool settings.
    preset: Preset | None
    # The `Assistant.fingerprint` of what that page showed. Empty if it showed nothing of earlier rules.
    shown: str = ""


class ChangedSinceShown(Exception):
    """The choice gives more than the assistant has now, and was made on a page that showed something else."""


@dataclass(frozen=True)
class Assistant:
    """What a member has given so far to this client and its namesakes. It is empty at the first sign-in."""

    member: Membership
    client: Client
    host: str

    @property
    def name(self) -> str:
        return label(self.client.name) or "Unnamed"

    @cached_property
    def agents(self) -> list[Agent]:
        """The assistant's agents, newest first. There are several if its sign-ins were given different rules."""
        namesakes = self.member.agents.filter(machine=None, local_id=self.name, redirect_host=self.host)
        return list(namesakes.order_by("-created_at"))

    @cached_property
    def grants(self) -> list[Grant]:
        return list(Grant.objects.filter(agent__in=self.agents).prefetch_related("rules"))

    @property
    def own_grant(self) -> Grant | None:
        """This client's grant, if it has signed in before."""
        return next((grant for grant in self.grants if grant.client_id == self.client.pk), None)

    @property
    def other_sign_ins(self) -> list[Grant]:
        """The live grants of the assistant's other clients."""
        return [grant for grant in self.grants if grant.expires_at and grant != self.own_grant]

    @cached_property
    def account_ids(self) -> set[str]:
        """The ids of this client's connections. A new client could be any earlier one, so it gets those that all had."""
        grants = [self.own_grant] if self.own_grant else self.grants
        return set.intersection(*(grant.connection_ids for grant in grants)) if grants else set()

    @cached_property
    def _predecessors(self) -> list[Agent]:
        """The agents whose rules carry over: this client's own, or for a new client all of them."""
        own = self.own_grant
        return [agent for agent in self.agents if not own or agent.pk == own.agent_id]

    def _rules_in_use(self, agent: Agent) -> list[AgentRules]:
        """The rules of this agent that other live sign-ins follow."""
        grants = [grant for grant in self.other_sign_ins if grant.agent_id == agent.pk]
        return [rules for grant in grants for rules in grant.rules.all()]

    def _is_in_use(self, agent_id: str) -> bool:
        return any(grant.agent_id == agent_id for grant in self.other_sign_ins)

    @cached_property
    def _stored_rules(self) -> list[AgentRules]:
        return list(AgentRules.objects.filter(agent__in=self._predecessors).order_by("pk"))

    @cached_property
    def rules(self) -> dict[str, AgentRules]:
        """Unsaved rules by connection id: for each account, the strictest of those that carry over."""
        merged = {}
        for connection_id in sorted({row.connection_id for row in self._stored_rules}):
            rows = [row for row in self._stored_rules if row.connection_id == connection_id]
            sign_in_mail = {row.allows_sign_in_mail for row in rows}
            merged[connection_id] = AgentRules(
                tools=_strictest_tools(row.tools for row in rows),
                labels=reduce(_both_label_rules, (row.label_rule for row in rows)).to_json(),
                recipients=_common_recipients([row.recipients for row in rows]),
                allows_sign_in_mail=False if False in sign_in_mail else all(sign_in_mail) or None,
            )
        return merged

    @property
    def fingerprint(self) -> str:
        """A digest of the accounts and tool settings that carry over, to tell whether a page showed the present ones."""
        tools = [[connection_id, rules.tools] for connection_id, rules in self.rules.items()]
        return digest("assistant", sorted(self.account_ids), tools)

    def keeps_sign_in_mail(self, connection_id: str) -> bool:
        """Whether permission to read sign-in mail carries over. It does only for the client that it was given to."""
        own = self.own_grant
        if not own or connection_id not in own.connection_ids:
            return False
        # While this client was signed out, the permission could have been given to another.
        return bool(own.expires_at) or not self._is_in_use(own.agent_id)

    def rules_in_words(self, connection_id: str) -> str:
        """Describe the rules that carry over for one account. Empty if the assistant has never had it."""
        if not (rules := self.rules.get(connection_id)):
            return ""
        said = tool_limits_in_words(rules.tools)
        if rules.labels:
            said.append("Reads only what its label rules allow.")
        if rules.recipients is not None:
            said.append("Sends only to its listed recipients." if rules.recipients else "Sends to nobody.")
        if rules.allows_sign_in_mail is False:
            said.append("Sign-in mail is withheld.")
        elif rules.allows_sign_in_mail:
            said.append(
                "May read sign-in mail."
                if self.keeps_sign_in_mail(connection_id)
                else "Permission to read sign-in mail does not carry over. You can give it under Connectors."
            )
        return " ".join(said) or "It has no limits beyond the account's."

    def _rules_under(self, choice: Choice, connection_id: str) -> AgentRules:
        """The rules for one chosen account: those that carry over, with the chosen preset on top."""
        if earlier := self.rules.get(connection_id):
            tools, labels, recipients = earlier.tools, earlier.labels, earlier.recipients
            sign_in_mail, preset = earlier.allows_sign_in_mail, choice.preset
        else:
            # An account that is new to the assistant starts no wider than any that it has.
            others = self.rules.values()
            tools, labels, recipients = _strictest_tools(rules.tools for rules in others), {}, None
            sign_in_mail = False if any(rules.allows_sign_in_mail is False for rules in others) else None
            preset = choice.preset or PRESETS[DEFAULT_PRESET]
        if preset:
            chosen = _under_preset(tools, preset)
            # A preset replaces stricter settings only if the page showed them.
            may_widen = choice.preset and choice.shown
            tools = chosen if may_widen else _strictest_tools([tools, chosen])
        if sign_in_mail and not self.keeps_sign_in_mail(connection_id):
            sign_in_mail = None
        return AgentRules(tools=tools, labels=labels, recipients=recipients, allows_sign_in_mail=sign_in_mail)

    def _widens(self, planned: dict[str, AgentRules]) -> bool:
        """Whether these rules add an account, or allow some tool more than the ones that carry over."""
        return not planned.keys() <= self.account_ids or any(
            _strictest_tools([rules.tools, self.rules[connection_id].tools])
            != _strictest_tools([rules.tools])
            for connection_id, rules in planned.items()
        )

    def _agent_for(self, rules: dict[str, AgentRules]) -> Agent:
        """An agent that can hold these rules without any other live sign-in being affected."""
        # One that is in use comes first, so that sign-ins with the same rules are listed as one.
        for agent in sorted(self._predecessors, key=lambda one: not self._is_in_use(one.pk)):
            if all(_same_rules(one, rules[one.connection_id]) for one in self._rules_in_use(agent)):
                return agent
        return Agent.objects.create(membership=self.member, local_id=self.name, redirect_host=self.host)

    def save(self, choice: Choice) -> tuple[Agent, list[AgentRules]]:
        """Store the choice, and return this sign-in's agent and its rules for the chosen accounts.

        Call it on a new `Assistant`, in a transaction that runs alone among the member's grants.
        """
        # A rule that is being saved on another page must not be overwritten with its older self.
        list(AgentRules.objects.select_for_update().filter(agent__in=self.agents))
        planned = {one.pk: self._rules_under(choice, one.pk) for one in choice.connections}
        if choice.shown and choice.shown != self.fingerprint and self._widens(planned):
            raise ChangedSinceShown
        # Rules for an account that was not chosen are kept, for when it is chosen again.
        all_rules = self.rules | planned
        agent = self._agent_for(all_rules)
        saved = {pk: _store(agent, pk, rules) for pk, rules in all_rules.items()}
        for other in self._predecessors:
            if other != agent:
                # The new sign-in may go on with a conversation in which the earlier one read mail.
                reads.mark(agent.pk, reads.read_in(other.pk), reads.SHORT_MEMORY)
                if not self._is_in_use(other.pk):
                    lifecycle.withdraw(Q(agent_id=other.pk))
                    other.delete()
        return agent, [saved[connection_id] for connection_id in planned]


def _store(agent: Agent, connection_id: str, rules: AgentRules) -> AgentRules:
    row, _ = AgentRules.objects.get_or_create(agent=agent, connection_id=connection_id)
    row.tools, row.labels, row.recipients = rules.tools, rules.labels, rules.recipients
    row.allows_sign_in_mail = rules.allows_sign_in_mail
    row.labels_version += 1
    row.save()
    return row
