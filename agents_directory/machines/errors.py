"""The errors that a machine gets when it logs in or presents a token."""

from ravi_console.core.errors import ConsoleError


class AuthRequired(ConsoleError):
    code = "AUTH_REQUIRED"
    status = 401
    message = "This machine is not logged in."
    hint = "Run: ravi login"
    link_code = "connector_unauthorized"
    link_status = 401


class AuthExpired(AuthRequired):
    """The token has expired. This is the only error code that makes a client refresh its tokens."""

    code = "AUTH_EXPIRED"
    message = "The login has expired."


class InstallationRevoked(AuthRequired):
    code = "INSTALLATION_REVOKED"
    status = 403
    message = "This machine's access to the organization has ended."


class AuthPending(ConsoleError):
    code = "AUTH_PENDING"
    status = 409
    retryable = True
    message = "The login is waiting for approval in the browser."


class MachineRemoved(InstallationRevoked):
    message = "This machine was removed from the organization."
    hint = "Ask an admin. A new `ravi login` waits for their approval."


class AwaitsAdmin(ConsoleError):
    code = "INSTALLATION_PENDING"
    status = 403
    message = "This machine waits for an admin's approval."
    hint = "Ask an admin to approve it under Machines in the Console. Its login then works."


class InstallCodeInvalid(ConsoleError):
    code = "INSTALL_CODE_INVALID"
    status = 403
    message = "This install code is wrong, used up, revoked or expired."
    hint = "Ask an admin for a new one."
