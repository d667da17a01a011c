"""What an agent is told when the account is not its operator's. No link to a holder's page reaches anyone else."""

from approvals.errors import ApprovalDenied, ApprovalPending, ApprovalRequired, DeniedWithNote
from connectors.errors import (
    ConnectionRequired,
    GroupBlocked,
    ReadOnly,
    ReauthRequired,
    Refusal,
    SpeakerNotOwner,
    ToolBlocked,
)
from ravi_console.core.errors import ConsoleError


class SessionShared(GroupBlocked):
    message = "Other people's chats share this session, so they could ask what was read."
    hint = "Give each person their own session (dmScope per-peer)."
    chat_line = "I can't use your Gmail in this conversation."
    chat_line_pt = "Não posso usar o seu Gmail nesta conversa."


class OwnersSessionShared(SessionShared):
    chat_line = (
        "I can't use your Gmail in this conversation: other people's chats share its session. "
        "Give each person their own session (dmScope per-peer), then ask me again."
    )
    chat_line_pt = (
        "Não posso usar o seu Gmail nesta conversa: conversas de outras pessoas compartilham a sessão. "
        "Dê a cada pessoa a própria sessão (dmScope per-peer) e peça de novo."
    )


class NotLinked(Refusal):
    code = "CONNECTOR_NOT_LINKED"
    message = "This chat is not linked to a member."
    hint = "If they agree, run: ravi link"
    chat_line = (
        "To use your Gmail here, first link this chat to your Ravi account. "
        "Want me to send you a private link to do it?"
    )
    chat_line_pt = (
        "Para usar seu Gmail aqui, primeiro vincule esta conversa à sua conta Ravi. "
        "Quer que eu envie um link privado para isso?"
    )


class NotAMember(NotLinked):
    message = "The person who linked this chat is not in the organization."
    hint = "An admin can invite them. Then run: ravi link"
    chat_line = "I can't use your Gmail here: your Ravi account is not in this organization."
    chat_line_pt = "Não posso usar seu Gmail aqui: sua conta Ravi não está nesta organização."


class AskerHasNoConnection(ConnectionRequired, Refusal):
    status = 409
    exit_code = 3
    hint = "They can connect one at {connectorsUrl}"


class ConsentRequired(Refusal):
    code = "CONNECTOR_CONSENT_REQUIRED"
    status = 409
    message = "The person has not allowed this agent to use their account."
    hint = "Give them this link, and run the command again once they have approved: {consentLink}"
    chat_line = "To use your Gmail here, approve it once: {consentLink}"
    chat_line_pt = "Para usar seu Gmail aqui, aprove uma vez: {consentLink}"


class NotShared(Refusal):
    code = "CONNECTOR_FORBIDDEN"
    message = "No account is shared with this agent for this kind of conversation."
    hint = "An owner or admin can share one under Shared accounts in the Console."
    chat_line = "I can't use a shared Gmail account in this conversation."
    chat_line_pt = "Não posso usar uma conta compartilhada do Gmail nesta conversa."


class NotYourAccount(Refusal):
    code = "CONNECTOR_FORBIDDEN"
    exit_code = 1
    message = "That is the organization's account. It is used only through an agent's Shared account mode."


class SharedUnavailable(Refusal):
    code = "CONNECTOR_CONNECTION_REQUIRED"
    link_code = "connector_unavailable"
    status = 503
    message = "The shared account is paused, disconnected or needs reconnecting."
    hint = "An owner or admin can restore it under Shared accounts in the Console."
    chat_line = "I can't use the shared Gmail account right now."
    chat_line_pt = "Não posso usar a conta compartilhada do Gmail agora."


class SharedBlocked(ToolBlocked):
    hint = "Do not try it again. An owner or admin can review the shared account's settings."
    chat_line = "That action is not allowed on the shared Gmail account."
    chat_line_pt = "Essa ação não é permitida na conta compartilhada do Gmail."


class ManagerMustApprove(ApprovalRequired):
    message = "This needs the approval of the shared account's manager."
    hint = "It is waiting for them in the Console. Once they approve, run the same command with {retryWith}"
    chat_line = "I've asked the shared account's manager to approve this."
    chat_line_pt = "Pedi a quem gerencia a conta compartilhada que aprove isto."


class ManagerHasNotDecided(ManagerMustApprove):
    code = ApprovalPending.code
    message = "The shared account's manager has not decided yet."


class ManagerDenied(ApprovalDenied):
    chat_line = "The shared account's manager declined that action, so I did not do it."
    chat_line_pt = "Quem gerencia a conta compartilhada recusou essa ação, então eu não a executei."


class ManagerDeniedWithNote(ManagerDenied, DeniedWithNote):
    pass


class OnlyTheOperator(SpeakerNotOwner):
    message = "Only the machine's operator can see or change an agent's mode."
    chat_line = "Only {operator} can change that."
    chat_line_pt = "Somente {operator} pode mudar isso."


class OnlyTheUnnamedOperator(OnlyTheOperator):
    """Their address is not for a stranger's chat."""

    chat_line = "Only my operator can change that."
    chat_line_pt = "Somente quem me opera pode mudar isso."


class OnlyInPrivate(GroupBlocked):
    message = "A mode is changed only from the operator's terminal or their own private chat."
    chat_line = "Ask me to change that in your private chat with me."
    chat_line_pt = "Peça essa mudança na sua conversa privada comigo."


def shared_unavailable() -> SharedUnavailable:
    return SharedUnavailable(reason="shared_connection_unavailable")


def about_shared_account(error: ConsoleError) -> ConsoleError:
    """Reword an error about a shared account for an asker who is not its holder, and drop the holder's links."""
    details = {key: value for key, value in error.details.items() if not key.endswith(("Link", "Url"))}
    match error:
        case ReauthRequired():
            return shared_unavailable()
        case ToolBlocked() | ReadOnly():
            return SharedBlocked(error.message, **details)
        case ApprovalRequired():
            return (ManagerHasNotDecided if isinstance(error, ApprovalPending) else ManagerMustApprove)(
                **details
            )
        case DeniedWithNote():
            return ManagerDeniedWithNote(error.message, **details)
        case ApprovalDenied():
            return ManagerDenied(**details)
    return error
