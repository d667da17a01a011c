"""`CliError`, the one error type: a stable code, a plain sentence, a next step and an exit code."""

from typing import Any

Json = dict[str, Any]

EXIT_FAILED = 1
EXIT_MISUSE = 2
EXIT_HELD = 3
EXIT_INTERRUPTED = 130

_MISUSE_CODES = {"PAYLOAD_INVALID", "USAGE_ERROR"}
_RETRYABLE_CODES = {"AUTH_PENDING", "RATE_LIMITED", "SERVER_UNAVAILABLE"}


class CliError(Exception):
    """A failure that `ravi` reports. `details` become extra fields of the error in --json."""

    def __init__(
        self,
        code: str,
        message: str,
        hint: str | None = None,
        *,
        exit_code: int | None = None,
        retryable: bool | None = None,
        status: int | None = None,
        details: Json | None = None,
        retry_after: float = 0,
        described: bool = False,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.exit_code = exit_code or (EXIT_MISUSE if code in _MISUSE_CODES else EXIT_FAILED)
        self.retryable = code in _RETRYABLE_CODES if retryable is None else retryable
        self.status = status
        self.details = details or {}
        self.retry_after = retry_after
        self.described = described  # Whether the Console sent this error, or we guessed it from a status.

    def as_json(self) -> Json:
        own = without_none(
            code=self.code,
            message=self.message,
            retryable=self.retryable,
            status=self.status,
            suggestedAction=self.hint,
        )
        return own | {key: value for key, value in self.details.items() if key not in own}


class ReplyLost(CliError):
    """The Console may have acted on the request, but its answer did not arrive."""


def usage_error(message: str, hint: str | None = None) -> CliError:
    return CliError("USAGE_ERROR", message, hint)


def login_required(message: str = "You are not logged in.") -> CliError:
    return CliError("AUTH_REQUIRED", message, "Run `ravi login`.")


def as_cli_error(failure: BaseException) -> CliError:
    """Return a `CliError` as it is, and wrap any other exception as INTERNAL_ERROR, since that is a bug."""
    if isinstance(failure, CliError):
        return failure
    return CliError(
        "INTERNAL_ERROR",
        f"ravi failed unexpectedly ({type(failure).__name__}: {failure}).",
        "Check that ravi and the Console are of the same version.",
    )


def without_none(**fields: Any) -> Json:
    """Return the keyword arguments whose value is not None, as a dict."""
    return {name: value for name, value in fields.items() if value is not None}
