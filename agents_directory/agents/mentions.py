"""Finding the agent that a machine names in a request."""

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from ravi_console.core.db import get_or_none


def mentioned(machine: Machine, local_id: str) -> Agent:
    """Return the machine's agent with this local id, and create it the first time that the machine names it."""
    agent = get_or_none(Agent.objects.all(), machine_id=machine.pk, local_id=local_id)
    if not agent:
        agent, _ = Agent.objects.get_or_create(
            machine=machine, local_id=local_id, membership_id=machine.membership_id
        )
    agent.machine = machine
    return agent
