"""Who owns a job, what a turn may do to it, and which edits make the editor its new owner.

Owners and editors are named by a principal: `operator`, `contact:<id>` for a chat's author, or `automation:<…>` for
a routine. A job runs with its owner's access, so whoever changes what it does must become its owner.
"""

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


def edit_changes_owner(owner: str, editor: str, keys: Set[str]) -> bool:
    """Return whether changing these keys makes the principal `editor` the job's owner.

    Anyone else takes a job with any edit that is not harmless. The operator takes it only by replacing its message
    or command, because renaming a stranger's job must not give it the operator's mail.
    """
    return editor != owner and bool(keys & _CONTENT if editor == OPERATOR else keys - HARMLESS)


def contact_id_of(principal: str) -> str:
    """Return the contact's id in a `contact:<id>` principal, or "" for any other principal."""
    return principal.removeprefix("contact:") if principal.startswith("contact:") else ""


def linked_member(job: Job) -> Membership | None:
    """Return the member to whom the owner's chat is linked now, even if their membership has ended."""
    contact_id = contact_id_of(job.owner)
    return links.member_behind(job.machine, contact_id) if contact_id else None


def member_of(job: Job) -> Membership | None:
    """Return the member behind the contact who owns the job, if there is one.

    It falls back on the chat's link, because `job.member` is empty for a job that the operator made in a chat
    before linking it.
    """
    return job.member or linked_member(job)


def keeper_of(job: Job) -> str:
    """Return the principal who is told when others change the job, which is usually its owner.

    It is the operator for a job that a routine made, or that they made in a chat before they linked it.
    """
    return job.owner if contact_id_of(job.owner) and member_of(job) != job.machine.membership else OPERATOR


def _identify_speaker(turn: Turn) -> tuple[str, str, Membership | None]:
    """Return the principal, the display name and the member (if any) of whoever speaks in this turn."""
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
    """Whoever is reading or changing jobs in a turn, and the session that they are in."""

    turn: Turn
    principal: str
    name: str
    # The member behind a contact.
    member: Membership | None
    # The turn's session and chat. Empty unless our daemon opened the turn.
    session: str
    chat: str

    @classmethod
    def of(cls, turn: Turn) -> Self:
        """Return the turn's editor. Raise PermissionDenied if its speaker is unknown or is no longer a member."""
        principal, name, member = _identify_speaker(turn)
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
        """Return whether the job answers in this turn's own session and chat, with this turn's agent."""
        here = (self.session, self.chat, self.turn.agent and self.turn.agent.pk)
        return (
            bool(self.chat) and not job.isolated and (job.reply_session, job.reply_chat, job.agent_id) == here
        )

    def may_read(self, job: Job) -> bool:
        """Return whether this turn may be shown the job's name and text.

        The operator may read any job in private. Where others see the answer, they may read only their own jobs
        that answer in that session. Anyone else may read their own.
        """
        if self.turn.is_operators_own and self.is_operator:
            return True
        return self.principal == job.owner and (not self.is_operator or self.is_in_session_of(job))

    def require_control(self, job: Job) -> None:
        """Raise PermissionDenied unless the editor is the job's owner or the operator."""
        if self.principal not in {OPERATOR, job.owner}:
            raise PermissionDenied
