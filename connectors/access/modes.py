"""An agent's mode: whose account it uses for other people's requests."""

from django.db import transaction
from django.db.models import Q

from agents_directory.agents.mentions import mentioned
from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from agents_directory.turns.kinds import Audience, Speaker
from agents_directory.turns.turn import Turn
from approvals import console_changes, lifecycle
from connectors.access.errors import OnlyInPrivate, OnlyTheOperator, OnlyTheUnnamedOperator
from connectors.models import AgentMode, AgentRules
from connectors.policy.accounts import MODE_TITLES, Mode
from organizations import audit
from organizations.models import Event
from ravi_console.core.db import one_at_a_time
from ravi_console.core.errors import ConsoleError

AFFECTS = {
    Mode.OWNER: "Only your own requests use an account.",
    Mode.PERSON_ASKING: "People who link their private chat and allow this agent use their own Gmail through it.",
    Mode.SHARED: "People who write to this agent use the organization's account, where an admin has shared one.",
}


class PlanOnly(ConsoleError):
    code = "WRITE_REQUIRES_EXECUTE"
    status = 409
    exit_code = 3
    message = "This lets other people's requests reach an account, so nothing was changed yet."
    hint = "To do it, add --execute."


def mode_of(agent: Agent | None) -> Mode:
    """Return the agent's mode, which is `Mode.OWNER` if none is stored or there is no such agent."""
    stored = AgentMode.objects.filter(pk=agent.pk).values_list("google", flat=True).first() if agent else None
    return Mode(stored) if stored else Mode.OWNER


def require_operator_in_private(turn: Turn) -> None:
    """Raise unless the operator is asking in private. A shared session will do, since no mail is read."""
    if turn.speaker not in {Speaker.TERMINAL, Speaker.OPERATOR}:
        name = turn.membership.user.name
        raise OnlyTheOperator(operator=name) if name else OnlyTheUnnamedOperator()
    if turn.audience not in {Audience.NO_CHAT, Audience.OPERATORS_CHAT}:
        raise OnlyInPrivate


def _describe_change(agent: Agent, mode: Mode) -> console_changes.Change:
    facts = {"Agent": str(agent), "New mode": MODE_TITLES[mode], "Effect": AFFECTS[mode]}
    return console_changes.Change(
        "agent.mode", f"Switch an agent to {MODE_TITLES[mode]}", agent.pk, str(agent), facts
    )


def change(
    api_call: console_changes.ApiCall, machine: Machine, local_id: str, mode: Mode, *, execute: bool
) -> Mode:
    """Set an agent's mode, audit the change, and return the previous mode. Only the operator may, in private.

    A change to `Mode.OWNER` applies at once. Any other raises `PlanOnly` unless `execute` is true, and may then
    raise for an approval, as `console_changes.check_approval` decides.
    """
    require_operator_in_private(turn := api_call.turn)
    before = mode_of(machine.agents.filter(local_id=local_id).first())
    if mode == before:
        return before
    if mode != Mode.OWNER and not execute:
        plan = {
            "agentId": local_id,
            "provider": "google",
            "from": before,
            "to": mode,
            "affects": AFFECTS[mode],
        }
        raise PlanOnly(dryRun=True, plan=plan)
    agent = mentioned(machine, local_id)
    with one_at_a_time(f"mode:{agent.pk}"):
        refusal = (
            console_changes.check_approval(api_call, _describe_change(agent, mode))
            if mode != Mode.OWNER
            else None
        )
        if not refusal:
            AgentMode.objects.update_or_create(agent=agent, defaults={"google": mode})
            reason = f"From {MODE_TITLES[before]} to {MODE_TITLES[mode]}"
            audit.record(
                Event.MODE_CHANGED,
                turn.membership,
                actor=str(turn),
                subject=str(agent),
                target_id=agent.pk,
                reason=reason,
            )
    if refusal:
        raise refusal
    return before


@transaction.atomic
def delete_agent(agent: Agent, *, actor: str) -> None:
    """Delete an agent with its mode, consents, shares, turns and approvals.

    The rules that narrow it pass to the next agent of that id, or deleting would be a way to widen them.
    """
    machine, local_id = agent.machine, agent.local_id
    assert machine
    rules = list(agent.rules.all())
    lifecycle.withdraw(Q(agent_id=agent.pk) | Q(target_id=agent.pk))
    audit.record(Event.AGENT_DELETED, agent.membership, actor=actor, subject=str(agent), target_id=agent.pk)
    agent.delete()
    for rule in rules:
        rule.pk, rule.agent = None, mentioned(machine, local_id)
    AgentRules.objects.bulk_create(rules)
