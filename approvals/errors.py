"""The errors that tell a caller that its action waits for approval, was denied, or has no usable approval."""

from typing import Self

from approvals.models import Approval
from ravi_console.core.errors import ConsoleError
from ravi_console.core.text import iso


class ApprovalRequired(ConsoleError):
    code = "CONNECTOR_APPROVAL_REQUIRED"
    status = 409
    exit_code = 3
    message = "This needs the account holder's approval."
    hint = "The holder decides at {approvalLink} (share it only with them). Then run the same command with {retryWith}"
    chat_line = "Please approve this Gmail action: {approvalLink}"
    chat_line_pt = "Por favor, aprove esta ação do Gmail: {approvalLink}"
    reply_to = "owner_privately"

    @classmethod
    def about(cls, approval: Approval) -> Self:
        """Return this error with the approval's id, link, expiry and reasons."""
        return cls(
            " ".join([cls.message, *approval.explanations]),
            approvalId=approval.pk,
            approvalUrl=approval.url,
            approvalLink=approval.url,
            expiresAt=iso(approval.expires_at),
            reason=approval.reason,
            retryWith=f"--approval {approval.pk}",
        )


class ApprovalPending(ApprovalRequired):
    code = "CONNECTOR_APPROVAL_PENDING"
    message = "The account holder has not decided yet."


class CalendarApprovalRequired(ApprovalRequired):
    chat_line = "Please approve this Calendar action: {approvalLink}"
    chat_line_pt = "Por favor, aprove esta ação da Agenda: {approvalLink}"


class CalendarApprovalPending(CalendarApprovalRequired, ApprovalPending):
    pass


class ChangeApprovalRequired(ApprovalRequired):
    """Approval is needed for a change that uses no account, such as a cron job."""

    message = "This needs approval in the Console."
    hint = "It is decided at {approvalLink} (share it only with whoever decides). Then run the same command with {retryWith}"
    chat_line = "Please approve this action: {approvalLink}"
    chat_line_pt = "Por favor, aprove esta ação: {approvalLink}"


class ChangeApprovalPending(ChangeApprovalRequired, ApprovalPending):
    message = "This has not been decided yet."


# By the first word of the tool's id.
_ERRORS_BY_SERVICE: dict[str, tuple[type[ApprovalRequired], type[ApprovalPending]]] = {
    "gmail": (ApprovalRequired, ApprovalPending),
    "gcal": (CalendarApprovalRequired, CalendarApprovalPending),
}


def waiting_for(approval: Approval, *, named: bool = False) -> ApprovalRequired:
    """Return the error which says that this approval is waiting, worded for its tool's service.

    It is a "pending" error if the caller `named` the approval's id, and otherwise a "required" one.
    """
    service = approval.tool.partition(".")[0]
    required, pending = _ERRORS_BY_SERVICE.get(service, (ChangeApprovalRequired, ChangeApprovalPending))
    return (pending if named else required).about(approval)


class ApprovalDenied(ConsoleError):
    code = "CONNECTOR_APPROVAL_DENIED"
    status = 403
    exit_code = 3
    message = "The person who was asked denied this action."
    hint = "Do not try it again."
    chat_line = "You declined that action, so I did not do it."
    chat_line_pt = "Você recusou essa ação, então eu não a executei."


class DeniedWithNote(ApprovalDenied):
    hint = "Do not repeat it unchanged. If the note asks for changes, make them and try again."

    @classmethod
    def saying(cls, note: str, approval_id: str) -> Self:
        """Return this error with the holder's note quoted in its message."""
        return cls(f"{cls.message} Their note: “{note}”", approvalId=approval_id, note=note)


class TooManyWaiting(ConsoleError):
    code = "CONNECTOR_APPROVAL_LIMIT"
    status = 429
    exit_code = 3
    message = "Too many requests are already waiting for approval, so this one was not put to anyone."
    hint = "At most {limit} can wait at once. Ask again when some have been decided or have expired."
    chat_line = "Too many of my requests are waiting for approval. I can ask again once some are decided."
    chat_line_pt = (
        "Há pedidos demais aguardando aprovação. Posso pedir de novo quando alguns forem decididos."
    )


class ApprovalInvalid(ConsoleError):
    code = "CONNECTOR_APPROVAL_INVALID"
    status = 400
    message = "There is no such approval for this exact action."
    hint = "Ask again, without the approval id."


class ApprovalSpent(ApprovalInvalid):
    message = "This approval has already been used."
    hint = "Ask for a new approval only if the person wants it done a second time."
