"""Finding the agent that a machine names in a request."""

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from ravi_console.core.db import rows_with


def mentioned(machine: Machine, local_id: str) -> Agent:
    """Return the machine's agent with this local id, and create it the first time that the machine names it."""
    if found := rows_with(Agent, machine_id=machine.pk, local_id=local_id):
        [agent] = found
    else:
        agent, _ = Agent.objects.get_or_create(
            machine=machine, local_id=local_id, membership_id=machine.membership_id
        )
    agent.machine = machine
    return agent
