from ravi_console.core.errors import ConsoleError


class AuthRequired(ConsoleError):
    code = "AUTH_REQUIRED"
    status = 401
    message = "This machine is not logged in."
    hint = "Run: ravi login"
    link_code = "connector_unauthorized"
    link_status = 401


class AuthExpired(AuthRequired):
    """The only code that makes a client refresh its tokens."""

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
