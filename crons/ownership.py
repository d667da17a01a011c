"""Who a turn is to a job, and which edits hand a job to whoever makes them."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Self

from agents_directory.chats import links
from agents_directory.turns.kinds import Speaker
from agents_directory.turns.turn import Turn
from crons.models import OPERATOR, Job, Run
from organizations.models import Membership
from ravi_console.core.errors import ConsoleError

UNKNOWN = "unknown"
# None of these changes what a job does or who sees it.
HARMLESS = frozenset({"description", "cron", "every", "at", "tz", "timeout", "delete_after"})
_CONTENT = frozenset({"message", "shell"})


class PermissionDenied(ConsoleError):
    code = "PERMISSION_DENIED"
    status = 403
    message = "Only a job's owner or the machine's operator can do that."
    hint = "Do not try it again."


def changes_hands(owner: str, editor: str, keys: Set[str]) -> bool:
    """The operator takes a job only by rewriting it. Renaming a stranger's job must not give it their mail."""
    return editor != owner and bool(keys & _CONTENT if editor == OPERATOR else keys - HARMLESS)


def contact_in(principal: str) -> str:
    """The contact's id, or nothing for a principal that is no contact."""
    return principal.removeprefix("contact:") if principal.startswith("contact:") else ""


def linked_member(job: Job) -> Membership | None:
    """The member to whom the owner's chat is linked now, even if their membership has ended."""
    contact_id = contact_in(job.owner)
    return links.member_behind(job.machine, contact_id) if contact_id else None


def member_of(job: Job) -> Membership | None:
    """Whose job it is. `job.member` is empty for one that the operator made in a chat before linking it."""
    return job.member or linked_member(job)


def keeper_of(job: Job) -> str:
    """The person who is told when others change a job.

    That is the operator for a job that a routine made, or that they made in a chat before they linked it.
    """
    return job.owner if contact_in(job.owner) and member_of(job) != job.machine.membership else OPERATOR


def _principal(turn: Turn) -> tuple[str, str, Membership | None]:
    match turn.speaker:
        case Speaker.TERMINAL | Speaker.OPERATOR:
            return OPERATOR, "", None
        case Speaker.PERSON if turn.contact_id:
            return f"contact:{turn.contact_id}", turn.contact_name, turn.person
        case Speaker.ROUTINE:
            return f"automation:{turn.routine}:{turn.routine_id}".rstrip(":"), "", None
    # A run of someone's job speaks as the one who owned it when it started.
    run = Run.objects.filter(job=turn.routine_id, job__machine=turn.machine, finished_at=None).first()
    if not run or run.owner == OPERATOR:
        return UNKNOWN, "", None
    same_owner = run.job.owner == run.owner
    return run.owner, "", member_of(run.job if same_owner else Job(machine=turn.machine, owner=run.owner))


@dataclass(frozen=True)
class Editor:
    turn: Turn
    principal: str
    name: str
    # The member behind a contact.
    member: Membership | None
    # Where the turn is, if a daemon opened it.
    session: str
    chat: str

    @classmethod
    def of(cls, turn: Turn) -> Self:
        principal, name, member = _principal(turn)
        if principal == UNKNOWN:
            raise PermissionDenied("It is not known who is asking, so they can have no cron job.")
        if member and member.ended_at:
            raise PermissionDenied(
                "This chat is linked to someone who is no longer a member of the organization."
            )
        facts = turn.opened.facts if turn.opened else {}
        return cls(turn, principal, name, member, facts.get("session") or "", facts.get("chat") or "")

    @property
    def is_operator(self) -> bool:
        return self.principal == OPERATOR

    def is_in_session_of(self, job: Job) -> bool:
        here = (self.session, self.chat, self.turn.agent and self.turn.agent.pk)
        return (
            bool(self.chat) and not job.isolated and (job.reply_session, job.reply_chat, job.agent_id) == here
        )

    def may_read(self, job: Job) -> bool:
        """What a job says is not for others who would see the answer."""
        if self.turn.is_operators_own and self.is_operator:
            return True
        return self.principal == job.owner and (not self.is_operator or self.is_in_session_of(job))

    def require_control(self, job: Job) -> None:
        if self.principal not in {OPERATOR, job.owner}:
            raise PermissionDenied
