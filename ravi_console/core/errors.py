"""The one error type. A subclass declares an error once; renderers give it each wire format."""

from typing import Any, ClassVar, Self

from pydantic import ValidationError


class ConsoleError(Exception):
    """An error that is safe to show. `hint` and the chat lines may name details as `{detail}`."""

    code: ClassVar[str]
    status: ClassVar[int]
    message: str
    hint: ClassVar[str] = ""
    exit_code: ClassVar[int] = 1
    retryable: ClassVar[bool] = False
    # Whether an instance's message may quote a mail, a search or a label. The audit log then gets the class's.
    private: ClassVar[bool] = True
    # What an agent should tell the person, in English and Portuguese, and where.
    chat_line: ClassVar[str] = ""
    chat_line_pt: ClassVar[str] = ""
    reply_to: str = "same_chat"
    # Where the upstream client's `/cli/*` routes name or number this error differently.
    link_code: ClassVar[str] = ""
    link_status: ClassVar[int] = 0

    _declared: ClassVar[dict[str, type["ConsoleError"]]] = {}

    def __init_subclass__(cls) -> None:
        ConsoleError._declared[cls._qualified_name()] = cls

    @classmethod
    def _qualified_name(cls) -> str:
        """Return the class's name with its module, because two modules may each have an error of one name."""
        return f"{cls.__module__}.{cls.__qualname__}"

    def __init__(self, message: str = "", /, **details: Any) -> None:
        self.message = message or self.message
        self.details = details
        super().__init__(self.code)

    @property
    def suggested_action(self) -> str:
        return self.hint.format_map(self.details)

    @property
    def has_link(self) -> bool:
        """Whether the chat line sends the person to a page."""
        return any(ending in self.chat_line for ending in ("Link}", "Url}"))

    @property
    def public_message(self) -> str:
        """What admins may read in the audit log."""
        return type(self).message if self.private else self.message

    def describe(self) -> dict[str, Any]:
        """Return the error's fields as the API gives them."""
        body = {
            "code": self.code,
            "message": self.message,
            "exitCode": self.exit_code,
            "retryable": self.retryable,
            "details": self.details,
        }
        if self.hint:
            body["suggestedAction"] = self.suggested_action
        if self.chat_line:
            body["chatLine"] = self.chat_line.format_map(self.details)
            body["chatLinePt"] = self.chat_line_pt.format_map(self.details)
            body["replyTo"] = self.reply_to
        return body

    def pack(self) -> dict[str, Any]:
        """Return the error as JSON, so that a worker can send it to the web process."""
        return {"type": self._qualified_name(), "message": self.message, "details": self.details}

    @staticmethod
    def unpack(packed: dict[str, Any]) -> "ConsoleError":
        """Rebuild an error from what `pack` returned."""
        return ConsoleError._declared[packed["type"]](packed["message"], **packed["details"])


class PayloadInvalid(ConsoleError):
    code = "PAYLOAD_INVALID"
    status = 400
    exit_code = 2
    message = "The request is not valid."

    @classmethod
    def from_validation(cls, error: ValidationError) -> Self:
        issues = [
            {
                "path": ".".join(map(str, issue["loc"]))[:100],
                "code": issue["type"],
                "message": issue["msg"].removeprefix("Value error, ")[:400],
            }
            for issue in error.errors(include_input=False, include_url=False)[:10]
        ]
        sentences = (f"{i['path']}: {i['message']}" if i["path"] else i["message"] for i in issues)
        return cls("; ".join(sentences), issues=issues)


class PayloadTooLarge(PayloadInvalid):
    status = 413


class MethodNotAllowed(PayloadInvalid):
    status = 405
    message = "This address does not take that HTTP method."


class NotFound(ConsoleError):
    code = "NOT_FOUND"
    status = 404
    message = "There is nothing here, or it is not yours."


class AccessDenied(ConsoleError):
    code = "ORG_ACCESS_DENIED"
    status = 403
    message = "Your role in this organization does not allow that."


class Conflict(ConsoleError):
    code = "CONFLICT"
    status = 409
    message = "That changed while you were working on it."


class RateLimited(ConsoleError):
    """Too many requests. Make one with `rates.rate_limited`, which adds the details that its hint needs."""

    code = "RATE_LIMITED"
    status = 429
    retryable = True
    private = False
    message = "Too many requests."
    hint = "Try again in {retryAfter} s, at {retryAt}."


class ServerUnavailable(ConsoleError):
    code = "SERVER_UNAVAILABLE"
    status = 503
    retryable = True
    private = False
    message = "The Console cannot do that right now."
    hint = "Try again in a moment."


class InternalError(ConsoleError):
    code = "SERVER_UNAVAILABLE"
    status = 500
    message = "The Console failed. Its log has the details."
