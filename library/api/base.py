"""Who reads and who writes, when a machine or one of its turns calls the Library."""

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
        """With a login, reads stay the operator's: the upstream client filters them itself."""
        return bool(self.turn.opened) and not self.turn.is_operators_own

    @property
    def in_members_own_chat(self) -> bool:
        """A linked member asks, and nobody else can read the answer."""
        turn = self.turn
        is_private = turn.audience == Audience.PRIVATE_CHAT and not turn.session_shared
        return is_private and turn.person is not None

    def shows_only_external(self, kind: str) -> bool:
        """Themes and widgets instruct no agent and cannot be marked external, so a member's own chat has them."""
        person = self.turn.person if self.in_members_own_chat else None
        return self.serves_someone_else and (kind in INSTRUCTING or not person or bool(person.ended_at))

    def readable(self, kind: str) -> QuerySet[Item]:
        """What is published. For someone else's turn, only what may go outside, in the agent's own project."""
        items = access.items_for(self.turn.membership).filter(kind=kind, number__isnull=False)
        if not self.serves_someone_else:
            return items
        own_project = Listing.objects.filter(agent=self.turn.agent).values("project")
        items = items.filter(Q(scope=ORG) | Q(project__in=own_project))
        if self.shows_only_external(kind):
            return items.filter(external_allowed=True)
        return items & access.items_for(self.author())

    def project_named(self, ref: str | None, member: Membership | None = None) -> Project | None:
        ref = label(ref or "")
        return (
            None if ref.lower() in {"", ORG} else directory.project_named(member or self.turn.membership, ref)
        )

    def author(self) -> Membership:
        if not (self.machine.is_personal or attribution.is_someone_else(self.turn)):
            raise AccessDenied("A machine that its operator did not log in can only read the Library.")
        return attribution.credited_member(self.turn)

    def person(
        self, refusal: type[AccessDenied] = AgentCannotPublish, *, names_agent: bool = False
    ) -> Membership:
        """For what no agent may do."""
        if names_agent or not self.turn.is_terminal:
            raise refusal
        return self.author()
