"""`Turn`: the facts about one request to an agent, on which every decision about a tool call rests."""

from dataclasses import dataclass

from agents_directory.agents.models import Agent
from agents_directory.machines.models import Machine
from agents_directory.turns.kinds import Audience, Speaker
from agents_directory.turns.models import OpenTurn, session_key
from organizations.models import Membership
from ravi_console.core.crypto import digest

_ROUTINES = {"cron": "a cron job", "heartbeat": "the heartbeat", "trigger": "a trigger"}
_PLACES = {
    Audience.OPERATORS_CHAT: "a private chat",
    Audience.PRIVATE_CHAT: "a private chat",
    Audience.GROUP: "a group",
}


@dataclass(frozen=True)
class Turn:
    """Who asks, through which agent and machine, and who will see the answer."""

    # The machine's operator, or whoever gave the MCP grant.
    membership: Membership
    # None for an MCP grant, which is always an agent.
    machine: Machine | None
    agent: Agent | None = None
    speaker: Speaker = Speaker.TERMINAL
    audience: Audience = Audience.NO_CHAT
    # Whether other people's chats share the session, and so its transcript.
    session_shared: bool = False
    # The chat's author: the machine's id and name for them, and the member linked to them, even a removed one.
    contact_id: str = ""
    contact_name: str = ""
    person: Membership | None = None
    # What started an automatic turn ("cron", "heartbeat" or "trigger"), and its id on the machine.
    routine: str = ""
    routine_id: str = ""
    # The same for every call of one turn. Empty when the caller cannot tell turns apart.
    key: str = ""
    # What the machine calls the agent, for the consent page.
    agent_title: str = ""
    # Set when the caller holds a turn token, not the machine's login.
    opened: OpenTurn | None = None
    # The member whose chat this is, even when someone else speaks, such as a cron job that posts there.
    chat_member: Membership | None = None
    # The MCP grant that is calling. An assistant's grants share its agent, but not accounts or approvals.
    grant_id: str = ""

    @property
    def source_id(self) -> str:
        """The id of where the call comes from: the machine, or else the MCP grant's agent."""
        source = self.machine or self.agent
        assert source
        return source.pk

    @property
    def session_key(self) -> str:
        """The primary key of the session that the turn was opened in, or "" if it has none."""
        if not (self.opened and "session" in (facts := self.opened.facts)):
            return ""
        return session_key(self.opened.agent_id, facts["session"], facts.get("sessionId"))

    @property
    def asker(self) -> str:
        """A digest of who is asking, to which an approval is bound.

        It leaves out the turn's key, so that the same asker can use the approval in a later turn.
        """
        who = (self.speaker, self.contact_id, self.person and self.person.pk, self.routine, self.routine_id)
        return digest("asker", self.grant_id or self.source_id, self.agent and self.agent.pk, *who)

    @property
    def is_terminal(self) -> bool:
        """Whether a person typed the command themselves, with no agent in between."""
        return self.speaker == Speaker.TERMINAL and not self.agent

    @property
    def is_operators_own(self) -> bool:
        """Whether the operator or their routine asks, and nobody else can see the answer."""
        return (
            self.speaker in {Speaker.TERMINAL, Speaker.OPERATOR, Speaker.ROUTINE}
            and self.audience in {Audience.NO_CHAT, Audience.OPERATORS_CHAT}
            and not self.session_shared
        )

    def __str__(self) -> str:
        """Describe the asker in words, for the audit log and approvals."""
        if self.agent or not self.machine:
            parts = [f"Agent {self.agent}"]
        else:
            parts = [f"{'The terminal' if self.is_terminal else 'An agent'} on {self.machine.name}"]
        if self.speaker == Speaker.PERSON:
            unlinked = (
                f"“{self.contact_name}” (unverified name)" if self.contact_name else "someone not linked"
            )
            parts.append(f"for {self.person.user.email if self.person else unlinked}")
        if self.routine:
            parts.append(f"in {_ROUTINES[self.routine]}")
        elif self.audience in _PLACES:
            parts.append(f"in {_PLACES[self.audience]}")
        return ", ".join(parts)
