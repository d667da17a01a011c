"""The base class of the Library's endpoints, which decides who reads and who writes for a machine or a turn."""

from django.db.models import Q, QuerySet

from agents_directory.agents import directory
from agents_directory.agents.models import Listing
from agents_directory.chats import attribution
from agents_directory.turns.kinds import Audience
from approvals.api import ApprovableEndpoint
from library import access
from library.kinds import INSTRUCTING
from library.models import ORG, Item
from organizations.models import Membership, Project
from ravi_console.core.errors import AccessDenied
from ravi_console.core.text import label


class AgentCannotPublish(AccessDenied):
    code = "LIBRARY_AGENT_CANNOT_PUBLISH"
    exit_code = 3
    message = "Agents only propose. A person publishes."
    hint = "Use `propose` in place of `publish`."


class LibraryEndpoint(ApprovableEndpoint):
    @property
    def serves_someone_else(self) -> bool:
        """Return whether this call has a turn token, for a turn that is not the operator's own.

        A call with a machine's login always reads as the operator: the upstream client does its own
        filtering.
        """
        return bool(self.turn.opened) and not self.turn.is_operators_own

    @property
    def in_members_own_chat(self) -> bool:
        """Return whether a linked member is asking, in a chat where nobody else can read the answer."""
        turn = self.turn
        is_private = turn.audience == Audience.PRIVATE_CHAT and not turn.session_shared
        return is_private and turn.person is not None

    def shows_only_external(self, kind: str) -> bool:
        """Return whether this call may see only the items of this kind that are marked `external_allowed`.

        That holds for someone else's turn, except for themes and widgets in a member's own chat: those
        instruct no agent, and cannot be marked.
        """
        person = self.turn.person if self.in_members_own_chat else None
        return self.serves_someone_else and (kind in INSTRUCTING or not person or bool(person.ended_at))

    def readable(self, kind: str) -> QuerySet[Item]:
        """Return the published items of this kind that this call may read.

        Someone else's turn gets only the organization's items and those of the agent's project, and of those
        only the external ones or the ones that the speaker may see.
        """
        items = access.items_for(self.turn.membership).filter(kind=kind, number__isnull=False)
        if not self.serves_someone_else:
            return items
        own_project = Listing.objects.filter(agent=self.turn.agent).values("project")
        items = items.filter(Q(scope=ORG) | Q(project__in=own_project))
        if self.shows_only_external(kind):
            return items.filter(external_allowed=True)
        return items & access.items_for(self.author())

    def project_named(self, ref: str | None, member: Membership | None = None) -> Project | None:
        """Return the project that `ref` names, or None if it is empty or names the organization."""
        ref = label(ref or "")
        return (
            None if ref.lower() in {"", ORG} else directory.project_named(member or self.turn.membership, ref)
        )

    def author(self) -> Membership:
        """Return the member who is credited with this call's changes, or raise if the machine may only read."""
        if not (self.machine.is_personal or attribution.is_someone_else(self.turn)):
            raise AccessDenied("A machine that its operator did not log in can only read the Library.")
        return attribution.credited_member(self.turn)

    def require_human(
        self, refusal: type[AccessDenied] = AgentCannotPublish, *, names_agent: bool = False
    ) -> Membership:
        """Return the author if a person is at the terminal. Raise `refusal` if an agent is calling."""
        if names_agent or not self.turn.is_terminal:
            raise refusal
        return self.author()
