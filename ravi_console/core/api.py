"""API conventions: JSON in through a pydantic schema, JSON out, and errors in the route's wire format."""

from collections.abc import Callable
from typing import Any, TypeVar

import pydantic_core
import structlog
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured, RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.template.response import SimpleTemplateResponse
from django.urls import resolve
from django.utils.module_loading import import_string
from kombu.exceptions import OperationalError as BrokerError
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from redis import RedisError
from rest_framework import exceptions
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from ravi_console.core.errors import (
    ConsoleError,
    InternalError,
    MethodNotAllowed,
    PayloadInvalid,
    PayloadTooLarge,
    ServerUnavailable,
)

log = structlog.get_logger()

_HOOKS = ("process_view", "process_exception", "process_template_response")


class Schema(BaseModel):
    """A JSON object: snake_case in Python, camelCase on the wire."""

    model_config = ConfigDict(alias_generator=to_camel, serialize_by_alias=True, frozen=True)


class ErrorBody(Schema):
    code: str
    message: str
    exit_code: int
    retryable: bool
    details: dict[str, Any]
    suggested_action: str | None = None
    chat_line: str | None = None
    chat_line_pt: str | None = None
    reply_to: str | None = None


class ConsoleErrorReply(Schema):
    error: ErrorBody


class LinkErrorReply(Schema):
    """An error on `/cli/*`, where `error` is a code, and the fields of `ErrorBody` and the details stand beside it."""

    model_config = ConfigDict(extra="allow")
    error: str


def replies(success: type, *, link: bool = False) -> dict[Any, Any]:
    """Return the `responses` for `extend_schema`: the answer, and errors. `link` is for the `/cli/*` error format."""
    return {200: success, "default": LinkErrorReply if link else ConsoleErrorReply}


S = TypeVar("S", bound=BaseModel)


def parse(schema: type[S], data: object) -> S:
    """Validate data against a schema. Raises PayloadInvalid, which names each problem."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        raise PayloadInvalid.from_validation(error) from None


def json_body(request: Request) -> Any:
    """Return the body as JSON, whatever its Content-Type says. An empty body is an empty object."""
    try:
        return pydantic_core.from_json(request.body or b"{}", allow_inf_nan=False, cache_strings=False)
    except ValueError as error:
        raise PayloadInvalid(f"The body is not valid JSON: {error}.") from None


def error_response(error: ConsoleError, request: HttpRequest | Request) -> JsonResponse:
    """Render an error as JSON, in the upstream client's format on `/cli/*` and in ours elsewhere."""
    body = error.describe()
    if request.path.startswith("/cli/"):
        body = {**error.details, **body, "error": error.link_code or error.code.lower()}
        response = JsonResponse(body, status=error.link_status or error.status)
    else:
        response = JsonResponse({"error": body}, status=error.status)
    if response.status_code == 401:
        response["WWW-Authenticate"] = "Bearer"
    if "retryAfter" in error.details:
        response["Retry-After"] = error.details["retryAfter"]
    return response


def as_console_error(error: Exception) -> ConsoleError:
    """Return the error that a caller may be shown for any exception, and log an unexpected one.

    No other exception's text gets out, because it could quote mail or a token.
    """
    match error:
        case ConsoleError():
            return error
        case exceptions.MethodNotAllowed():
            return MethodNotAllowed()
        case RequestDataTooBig():
            return PayloadTooLarge(f"The request is over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MiB.")
        case SuspiciousOperation() | UnreadablePostError() | exceptions.APIException():
            return PayloadInvalid("The request could not be read.")
    log.error("request_failed", exc_info=error)
    if isinstance(error, OperationalError | InterfaceError):
        return ServerUnavailable("The Console cannot reach its database.")
    if isinstance(error, RedisError | BrokerError):
        return ServerUnavailable("The Console cannot reach Redis.")
    return InternalError()


class _AlwaysJson(BaseContentNegotiation):
    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], JSONRenderer.media_type


class Endpoint(APIView):
    """The base of every API view. It never reads a cookie, so it needs no CSRF token."""

    parser_classes = [JSONParser]
    renderer_classes = [JSONRenderer]
    content_negotiation_class: Any = _AlwaysJson
    http_method_names = ["get", "post", "delete"]

    def handle_exception(self, exc: Exception) -> Any:
        return error_response(as_console_error(exc), self.request)


def is_api(request: HttpRequest) -> bool:
    """Whether a request is for the JSON API, and not for a page."""
    return request.path.startswith(("/api/", "/cli/")) and request.path != "/cli/authorize"


class ApiMiddleware:
    """Runs an API view directly, so that a call does not pay for sessions, CSRF and sign-in, which it never uses.

    That skips all later middleware, and every middleware's `process_*` hooks. So the server refuses to start
    unless all that would be skipped is listed in the setting `BROWSER_MIDDLEWARE`.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        position = settings.MIDDLEWARE.index(f"{__name__}.{ApiMiddleware.__name__}")
        earlier, later = settings.MIDDLEWARE[:position], settings.MIDDLEWARE[position + 1 :]
        with_hooks = [path for path in earlier if any(hasattr(import_string(path), hook) for hook in _HOOKS)]
        for path in (*with_hooks, *later):
            if path not in settings.BROWSER_MIDDLEWARE:
                raise ImproperlyConfigured(
                    f"API requests would skip {path}. If it is for pages only, list it in BROWSER_MIDDLEWARE. "
                    "Otherwise put it before ApiMiddleware, and do its work in __call__, not in a process_* hook."
                )

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not is_api(request):
            return self.get_response(request)
        match = request.resolver_match = resolve(request.path_info)
        response: HttpResponse = match.func(request, *match.args, **match.kwargs)
        if isinstance(response, SimpleTemplateResponse):
            response.render()
        response["Content-Length"] = len(response.content)
        return response
