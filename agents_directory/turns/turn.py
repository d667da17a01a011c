from dataclasses import dataclass

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from organizations.models import Membership


@dataclass(frozen=True)
class Turn:
    """Who asks, through which agent and machine, and who will see the answer."""

    membership: Membership
    # None for an MCP grant, which is always an agent.
    machine: Machine | None
    agent: Agent | None = None
    speaker: str = "terminal"
    conversation: str = "terminal"
    contact_id: str = ""
    # The Console user that the machine says the speaker is.
    speaker_user_id: str = ""
    routine: str = ""
    routine_id: str = ""
    # The same for every call of one turn. Empty when the caller cannot tell turns apart.
    key: str = ""

    @property
    def source_id(self) -> str:
        """The machine, or else the MCP grant's agent."""
        source = self.machine or self.agent
        assert source
        return source.pk

    @property
    def asker(self) -> tuple[str, ...]:
        """What an approval is bound to. It leaves out the key, so that a later turn can finish the job."""
        agent_id = self.agent.pk if self.agent else ""
        return self.source_id, agent_id, self.speaker, self.contact_id, self.routine, self.routine_id

    @property
    def is_terminal(self) -> bool:
        return self.speaker == "terminal" and not self.agent

    def __str__(self) -> str:
        if self.agent or not self.machine:
            who = f"Agent {self.agent}"
        else:
            who = f"{'The terminal' if self.is_terminal else 'An agent'} on {self.machine.name}"
        if self.routine:
            return f"{who}, in a {'cron job' if self.routine == 'cron' else self.routine}"
        return who + {"dm": ", in a private chat", "group": ", in a group"}.get(self.conversation, "")
