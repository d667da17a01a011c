"""The errors of connections and tools.

A class's `message` also goes into the audit log, so it never names anything from a mail.
"""

from typing import TYPE_CHECKING

from ravi_console.core.errors import ConsoleError, NotFound, PayloadInvalid

if TYPE_CHECKING:
    from connectors.models import Connection


class Refusal(ConsoleError):
    """Our own decision, made before Google was asked to do anything."""

    status = 403
    exit_code = 3
    # The gates set this once they have chosen an account, so that the refusal is logged for its holder.
    connection: "Connection | None" = None


class GroupBlocked(Refusal):
    code = "CONNECTOR_GROUP_BLOCKED"
    message = "Personal accounts never answer in a group."
    hint = "Ask again in a private chat."
    chat_line = "I can only use your Gmail in a direct chat with me. Ask me there."
    chat_line_pt = "Só posso usar o seu Gmail em uma conversa direta comigo. Peça por lá."


class SpeakerNotOwner(Refusal):
    code = "CONNECTOR_SPEAKER_NOT_OWNER"
    message = "This agent uses its owner's accounts only for its owner's own requests."
    hint = "Do not try it again for this person."
    chat_line = "I can't use my owner's Gmail for your request."
    chat_line_pt = "Não posso usar o Gmail de quem me opera para o seu pedido."


class NotTheOwnerInAGroup(GroupBlocked):
    """A private chat would not help this person, so they are not sent to one."""

    hint = SpeakerNotOwner.hint
    chat_line = SpeakerNotOwner.chat_line
    chat_line_pt = SpeakerNotOwner.chat_line_pt


class NotTheOperatorsOwnMachine(SpeakerNotOwner):
    message = "An admin named this machine's operator, so it cannot use the operator's own accounts."
    hint = "Use a shared account (--shared, in a chat), or have the operator run `ravi login` here."
    chat_line = "I can't use your own Gmail from this machine."
    chat_line_pt = "Não posso usar o seu próprio Gmail a partir desta máquina."


class DisabledByOrganization(Refusal):
    code = "CONNECTOR_DISABLED_BY_ORG"
    message = "The organization has turned Google off."
    hint = "An owner or admin can turn it on again under Limits in the Console."
    chat_line = "Your organization has turned Google off. An admin can turn it back on."
    chat_line_pt = "Sua organização desativou o Google. Um administrador pode reativá-lo."


class ToolBlocked(Refusal):
    code = "CONNECTOR_TOOL_BLOCKED"
    private = False
    message = "This tool is blocked."
    hint = "Do not try it again. The account holder can review this at {settingsLink}"
    chat_line = "That action is blocked in your Ravi Console settings. You can review them at {settingsLink}"
    chat_line_pt = "Essa ação está bloqueada nas suas configurações do Ravi Console. Revise em {settingsLink}"
    reply_to = "owner_privately"


class Paused(ToolBlocked):
    private = False
    message = "The account's holder has paused all use of their accounts."
    hint = "Do not try it again until they resume it at {settingsLink}"
    chat_line = "You have paused your accounts. You can resume them at {settingsLink}"
    chat_line_pt = "Você pausou as suas contas. Retome em {settingsLink}"


class OrganizationPaused(Paused):
    message = "The organization has paused all use of its members' accounts."
    hint = "Do not try it again until an owner or admin resumes it."
    chat_line = "Your organization has paused Gmail and Calendar for agents. An admin can resume them."
    chat_line_pt = "A sua organização pausou o Gmail e a Agenda para agentes. Um admin pode retomar."


class RecipientBlocked(ToolBlocked):
    private = True
    message = "The recipient rules do not allow one of the addresses."


class RulesNeedReview(ToolBlocked):
    message = "Reading is paused: the account's labels changed in a way that its holder has to review."


class WideningRefused(Refusal):
    code = "CONNECTOR_WIDENING_REFUSED"
    message = "That would widen access, which only the account holder can do, in the Console."
    hint = "Nothing was changed. Open {settingsLink}"


class ReplyRefused(Refusal):
    code = "CONNECTOR_REPLY_REFUSED"
    link_code = "connector_tool_blocked"
    message = "Agents cannot reply to drafts or to the account's own mail, or reply to all."
    hint = "Reply to a message that someone else sent, or write a new mail."


class ReadOnly(Refusal):
    code = "CONNECTOR_PERMISSION_REQUIRED"
    exit_code = 1
    message = "This account is connected for reading only."
    hint = "Choose Allow writing in the Console: {reconnectLink}"
    chat_line = "Your Gmail is connected as read only. Choose Allow writing in the Console: {reconnectLink}"
    chat_line_pt = (
        "Seu Gmail está conectado só para leitura. Escolha Allow writing no Console: {reconnectLink}"
    )
    reply_to = "owner_privately"


class ScopeMissing(ReadOnly):
    message = "A permission that this needs was not ticked on Google's page."
    hint = "Reconnect and leave it ticked: {reconnectLink}"
    chat_line = "I don't have Google's permission for that. Reconnect and allow it: {reconnectLink}"
    chat_line_pt = "Não tenho a permissão do Google para isso. Reconecte e autorize: {reconnectLink}"


class ReauthRequired(Refusal):
    code = "CONNECTOR_REAUTH_REQUIRED"
    status = 503
    exit_code = 1
    message = "Google no longer accepts this connection: its access was revoked or has expired."
    hint = "Reconnect it at {reconnectLink} or run: ravi connectors connect google --reconnect {connectorId}"
    chat_line = "Your Google connection has expired. Reconnect it here: {reconnectLink}"
    chat_line_pt = "Sua conexão com o Google expirou. Reconecte aqui: {reconnectLink}"
    reply_to = "owner_privately"


class DefaultExpired(ReauthRequired):
    message = (
        "The default account needs reconnecting. The next one was not used, because its rules are wider."
    )
    hint = (
        "Do not switch accounts unless the person asks. They can reconnect at {reconnectLink} "
        "or choose another default at {connectorsUrl}"
    )


class DefaultDisconnected(ReauthRequired):
    message = "The default account was disconnected. The next one was not used, because its rules are wider."
    hint = (
        "Do not switch accounts unless the person asks. "
        "They can reconnect it, or choose another default, at {reconnectLink}"
    )
    chat_line = (
        "Your default Google account was disconnected. Reconnect it or choose another: {reconnectLink}"
    )
    chat_line_pt = "Sua conta Google padrão foi desconectada. Reconecte ou escolha outra: {reconnectLink}"


class ConnectionRequired(ConsoleError):
    code = "CONNECTOR_CONNECTION_REQUIRED"
    status = 409
    message = "No Google account is connected."
    hint = "Connect one at {connectorsUrl} or run: ravi connectors connect google"
    chat_line = "To use your Gmail here, connect it in Ravi Console first: {connectorsUrl}"
    chat_line_pt = "Para usar seu Gmail aqui, conecte-o primeiro no Ravi Console: {connectorsUrl}"
    reply_to = "owner_privately"


class ConnectionNotFound(NotFound):
    message = "You have no such connection."
    hint = "See yours with: ravi connectors list"


class ConnectionUnavailable(ConnectionNotFound):
    """The same, where a tool was to run on it."""

    link_code = "connector_unavailable"
    link_status = 503


class MailNotFound(NotFound):
    """Also the answer for anything hidden, word for word."""

    message = "There is no such message, conversation or label."


class SearchTooWide(PayloadInvalid):
    message = "The search could not be finished within the limit on scanning."
    hint = "Narrow it, for example with a sender or dates. Repeating it may also get further."


class ClientMissing(ConsoleError):
    code = "CONNECTOR_NOT_CONFIGURED"
    status = 503
    message = "This Console has no Google client yet."
    hint = "Whoever runs the Console adds one under Google set-up."


class ClientRejected(ClientMissing):
    message = "Google does not accept this Console's client id or secret."
    hint = "Whoever runs the Console can replace them under Google set-up."


class ConnectFailed(ConsoleError):
    code = "CONNECTOR_AUTH_REJECTED"
    status = 400
    message = "The account was not connected."
    hint = "Start again from Connectors, or with: ravi connectors connect google"


class ConnectLinkNotYours(ConnectFailed):
    status = 403
    message = "This link is not yours. It works only for the person who started it."
    hint = ""


class GoogleUnavailable(ConsoleError):
    code = "SERVER_UNAVAILABLE"
    status = 502
    retryable = True
    message = "Google could not be reached, or failed. Nothing was sent or changed."
    hint = "Try again in a moment."


class GoogleRefused(ConsoleError):
    code = "CONNECTOR_PROVIDER_REFUSED"
    status = 502
    private = False
    message = "Google refused the request."


class GoogleRejectedInput(PayloadInvalid):
    message = "Google rejected the request as invalid."


class SendUnknown(ConsoleError):
    """Not a 5xx, which clients take as an invitation to retry."""

    code = "CONNECTOR_SEND_UNKNOWN"
    status = 409
    message = "Google did not confirm it, so it may or may not have gone through."
    hint = "Check {folder} in Gmail. Do not resend: the Console keeps looking, and Activity will show the outcome."
    chat_line = "I could not confirm that it went through. Please check {folder} before I try again."
    chat_line_pt = "Não consegui confirmar a operação. Verifique a pasta {folder} antes de eu tentar de novo."


class SettingAboveLimit(ConsoleError):
    code = "CONNECTOR_POLICY_ABOVE_CEILING"
    status = 409
    message = "That setting is above the limit."
