from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from ravi_console.core.prepared import Select, Slot

_BY_LOCAL_ID = Select(Agent.objects.filter(machine=Slot("machine"), local_id=Slot("local_id")))


def mentioned(machine: Machine, local_id: str) -> Agent:
    """An agent exists from the first time that its machine names it."""
    agent = _BY_LOCAL_ID.first(machine=machine.pk, local_id=local_id)
    if not agent:
        agent, _ = Agent.objects.get_or_create(
            machine=machine, local_id=local_id, membership_id=machine.membership_id
        )
    agent.machine = machine
    return agent
