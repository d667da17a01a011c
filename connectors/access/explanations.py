"""Explanations of what a call would do, for the Why? page and `ravi connectors explain`.

An imagined turn goes through the same gates as a real one, and nothing reaches Google.
"""

from dataclasses import dataclass, replace
from typing import Literal

from django.db import transaction

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from agents_directory.turns.kinds import Audience, Speaker
from agents_directory.turns.turn import Turn
from connectors import errors
from connectors.access import gates, modes
from connectors.access.errors import ConsentRequired, NotShared, SharedUnavailable
from connectors.access.gates import AccountRequest
from connectors.access.layers import Layers
from connectors.google.scopes import READ_MAIL
from connectors.models import Connection
from connectors.policy.accounts import MODE_TITLES, Account
from connectors.policy.permission import Level, Reason, decide
from connectors.tools import registry
from connectors.tools.base import Tool, WriteTool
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
_SETTING_BEHIND_REASON = {
    Reason.WRITING_OFF: _LIMITS,
    Reason.ORGANIZATION_BLOCKS: _LIMITS,
    Reason.ORGANIZATION_ASKS: _LIMITS,
    Reason.CONNECTION_BLOCKS: _ACCOUNT,
    Reason.CONNECTION_ASKS: _ACCOUNT,
    Reason.AGENT_BLOCKED: _AGENT,
    Reason.AGENT_ASKS: _AGENT,
}
_FIXED = "A rule that no setting changes"
_WHOSE = {Account.OWN: "its operator's own", Account.ASKERS: "the asker's own", Account.SHARED: "a shared"}
_SETTING_BEHIND_ERROR: dict[type[ConsoleError], str] = {
    errors.DisabledByOrganization: _LIMITS,
    errors.OrganizationPaused: "The organization's pause",
    errors.Paused: "Your pause",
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


def _imagined_turn(member: Membership, machine: Machine | None, agent: Agent | None, speaker: str) -> Turn:
    """Build, without storing it, the turn that one of `SPEAKERS` would have with this agent. "me" is the member.

    Without both an agent and a machine, `speaker` is ignored and the turn is the member's own.
    """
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


def _with_grant(turn: Turn, connection: Connection | None) -> Turn:
    """Give an MCP assistant's turn one of its grants: one that has this connection, if any does."""
    if turn.machine or not turn.agent:
        return turn
    grant = turn.agent.grants.filter(rules__connection=connection).first() or turn.agent.grants.first()
    return replace(turn, grant_id=grant.pk if grant else "")


def _by_settings(layers: Layers, tool: Tool, *, after_read: bool) -> Explanation:
    """Explain what the tool's settings and rules decide, on an account that the turn has been admitted to.

    Raises a refusal if a gate other than the settings, such as a pause, would stop the call.
    """
    ruling = decide(replace(layers.facts(tool), has_read=after_read))
    reasons = [(reason.sentence, _SETTING_BEHIND_REASON.get(reason, _FIXED)) for reason in ruling.reasons]
    if ruling.level == Level.BLOCK:
        # The gates would raise only the first of these reasons.
        return Explanation("refused", reasons)
    gates.admit(layers, tool)
    if isinstance(tool, WriteTool) and tool.always_looks_up:
        reading = _by_settings(layers, registry.find(tool.looks_up_as), after_read=after_read)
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
    """Explain a call for `explain`, which catches the refusals that this raises and rolls back what it stores."""
    mode = f"The agent's mode, {MODE_TITLES[modes.mode_of(turn.agent)]}"
    request = AccountRequest(turn)
    try:
        whose = request.whose
    except errors.SpeakerNotOwner as refusal:
        return Explanation("refused", [(refusal.message, mode)])
    # Stop before the gates read settings that belong to someone other than this member.
    holder = {Account.OWN: turn.membership, Account.ASKERS: turn.person}.get(whose, member)
    if holder != member or (connection and connection.is_shared != (whose == Account.SHARED)):
        return Explanation("elsewhere", [(f"The agent would use {_WHOSE[whose]} account.", mode)])
    if connection and whose == Account.OWN:
        request = AccountRequest(turn, connection.pk)
    another_account = Explanation("elsewhere", [("The agent was given another account.", mode)])
    try:
        access = gates.admit(request)
    except errors.Refusal as refusal:
        if connection and refusal.connection not in {None, connection}:
            return another_account
        raise
    if connection and access.layers.connection != connection:
        return another_account
    found = _by_settings(access.layers, tool, after_read=after_read)
    if access.address and not connection:
        return replace(found, notes=(f"The account is {access.address}.", *found.notes))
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
    """Say whether a call would run, ask or be refused, and which setting decides that.

    Without an agent, the call comes from the terminal. Without a connection, it uses the default one.
    """
    turn = _with_grant(_imagined_turn(member, machine, agent, speaker), connection)
    with transaction.atomic():
        try:
            explanation = _explain(member, turn, tool, connection, after_read=after_read)
        except ConsoleError as refusal:
            setting = next(
                (
                    _SETTING_BEHIND_ERROR[kind]
                    for kind in type(refusal).__mro__
                    if kind in _SETTING_BEHIND_ERROR
                ),
                "The connection",
            )
            explanation = Explanation("refused", [(refusal.message, setting)])
        transaction.set_rollback(True)  # A real call would have made a request for consent.
    return explanation
