"""What would happen for an agent, a speaker and a tool. It takes a real call's steps, and stops before Google."""

from dataclasses import dataclass, replace
from typing import Literal

from django.db import transaction

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from agents_directory.turns.kinds import Audience, Speaker
from agents_directory.turns.turn import Turn
from connectors import errors
from connectors.access import gates, modes, pausing, picking
from connectors.access.errors import ConsentRequired, NotShared, SharedUnavailable
from connectors.access.layers import Layers
from connectors.google.scopes import READ_MAIL
from connectors.models import Connection
from connectors.policy.accounts import MODE_TITLES, Account, Mode
from connectors.policy.permission import Level, Reason, decide
from connectors.tools.base import Tool
from connectors.tools.gmail_reads import READ
from connectors.tools.gmail_writes import Reply
from organizations.models import Membership
from ravi_console.core.errors import ConsoleError

SPEAKERS = {
    "me": "You, in private",
    "me-in-group": "You, in a group",
    "routine": "A cron job of the operator's that posts nowhere",
    "other": "Someone else, in private",
    "group": "Someone else, in a group",
}
_LIMITS, _ACCOUNT, _AGENT = (
    "The organization's limits",
    "The account's tools",
    "The account's tools for this agent",
)
_DECIDERS = {
    Reason.WRITING_OFF: _LIMITS,
    Reason.ORGANIZATION_BLOCKS: _LIMITS,
    Reason.ORGANIZATION_ASKS: _LIMITS,
    Reason.CONNECTION_BLOCKS: _ACCOUNT,
    Reason.CONNECTION_ASKS: _ACCOUNT,
    Reason.AGENT_BLOCKED: _AGENT,
    Reason.AGENT_ASKS: _AGENT,
}
_FIXED = "A rule that no setting changes"
_REFUSERS: dict[type[ConsoleError], str] = {
    errors.DisabledByOrganization: _LIMITS,
    pausing.OrganizationPaused: "The organization's pause",
    pausing.Paused: "Your pause",
    ConsentRequired: "Your consent",
    NotShared: "Shared accounts",
    SharedUnavailable: "Shared accounts",
    errors.GroupBlocked: _FIXED,
    errors.DefaultExpired: "Your default account",
    errors.DefaultDisconnected: "Your default account",
}


@dataclass(frozen=True)
class Explanation:
    outcome: Literal["allowed", "asks", "refused", "elsewhere"]
    # Each reason, and the setting that it comes from. The first decides.
    reasons: list[tuple[str, str]]
    notes: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        return {
            "allowed": "It would run without asking.",
            "asks": "It would ask for approval first.",
            "refused": "It would be refused.",
            "elsewhere": "It would not use this account.",
        }[self.outcome]


def _turn(member: Membership, machine: Machine | None, agent: Agent | None, speaker: str) -> Turn:
    operator = agent.membership if agent and agent.membership_id != member.pk else member
    audience = Audience.GROUP if "group" in speaker else Audience.PRIVATE_CHAT
    if not (agent and machine):  # The terminal and an MCP client speak only for their person.
        return Turn(member, machine, agent, Speaker.OPERATOR)
    if speaker == "routine":
        return Turn(operator, machine, agent, Speaker.ROUTINE)
    if speaker.startswith("me") and operator == member:
        return Turn(
            member, machine, agent, Speaker.OPERATOR, Audience.OPERATORS_CHAT if speaker == "me" else audience
        )
    return Turn(
        operator,
        machine,
        agent,
        Speaker.PERSON,
        audience,
        person=member if speaker.startswith("me") else None,
    )


def _by_settings(layers: Layers, tool: Tool, *, after_read: bool) -> Explanation:
    ruling = decide(replace(layers.facts(tool), has_read=after_read))
    reasons = [(reason.sentence, _DECIDERS.get(reason, _FIXED)) for reason in ruling.reasons]
    if ruling.level == Level.BLOCK:
        return Explanation("refused", reasons)
    gates.require_granted(tool, layers.connection)
    if issubclass(tool.parameters, Reply):
        reading = _by_settings(layers, READ, after_read=after_read)
        if reading.outcome == "refused":
            return replace(reading, notes=("Only a message that it may read can be answered.",))
    if tool.scope == READ_MAIL and any(layer.label_rule.lost for layer in layers.rules):
        return Explanation("refused", [(errors.RulesNeedReview.message, "The label rules")])
    notes = {
        "Label rules limit which mail it sees.": any(layer.labels for layer in layers.rules),
        "Recipient rules limit whom it can send to.": tool.writes
        and any(layer.recipients is not None for layer in layers.rules),
        "It asks anyway after a read, and for a mail that was just sent.": tool.writes and not reasons,
    }
    applying = tuple(note for note, applies in notes.items() if applies)
    if reasons:
        return Explanation("asks", reasons, applying)
    return Explanation(
        "allowed", [("This tool is set to Always allow, and nothing narrows that.", _ACCOUNT)], applying
    )


def _explain(
    member: Membership, turn: Turn, tool: Tool, connection: Connection | None, *, after_read: bool
) -> Explanation:
    mode = f"The agent's mode, {MODE_TITLES[modes.mode_of(turn.agent) if turn.agent else Mode.OWNER]}"
    try:
        account = picking.account_for(turn)
    except errors.SpeakerNotOwner as refusal:
        return Explanation("refused", [(refusal.message, mode)])
    # Another person's settings are not this one's to see.
    holder = {Account.OWN: turn.membership, Account.ASKERS: turn.person}.get(account, member)
    if holder != member or (connection and connection.is_shared != (account == Account.SHARED)):
        whose = {
            Account.OWN: "its operator's own",
            Account.ASKERS: "the asker's own",
            Account.SHARED: "a shared",
        }[account]
        return Explanation("elsewhere", [(f"The agent would use {whose} account.", mode)])
    picked = picking.pick(turn, account, connection.pk if connection and account == Account.OWN else "")
    layers = picked.layers
    if connection and layers.connection != connection:
        return Explanation("elsewhere", [("The agent was given another account.", mode)])
    pausing.require_running(layers.limits, layers.connection)
    picked.require_not_held_back()
    found = _by_settings(layers, tool, after_read=after_read)
    if picked.address and not connection:
        return replace(found, notes=(f"The account is {picked.address}.", *found.notes))
    return found


def explain(
    member: Membership,
    machine: Machine | None,
    agent: Agent | None,
    speaker: str,
    tool: Tool,
    connection: Connection | None,
    *,
    after_read: bool,
) -> Explanation:
    """No agent means the terminal, and no connection whichever would be picked."""
    with transaction.atomic():
        try:
            explanation = _explain(
                member, _turn(member, machine, agent, speaker), tool, connection, after_read=after_read
            )
        except ConsoleError as refusal:
            setting = next(
                (_REFUSERS[kind] for kind in type(refusal).__mro__ if kind in _REFUSERS), "The connection"
            )
            explanation = Explanation("refused", [(refusal.message, setting)])
        transaction.set_rollback(True)  # A real call would have made a request for consent.
    return explanation
