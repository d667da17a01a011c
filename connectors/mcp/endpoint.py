"""The `/mcp` endpoint: it authenticates a request, and hands it to the MCP SDK as stateless Streamable HTTP."""

from concurrent.futures import Executor
from dataclasses import replace

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from agents_directory.agents.mentions import mentioned
from agents_directory.machines import logins
from agents_directory.machines.errors import AuthRequired
from agents_directory.turns import tokens
from agents_directory.turns.authentication import bearer_in, machine_login, turn_with_token
from agents_directory.turns.context_header import turn_from
from agents_directory.turns.kinds import Speaker
from agents_directory.turns.turn import Turn
from connectors.mcp import addresses, grants, handlers
from connectors.mcp.oauth import SCOPE
from ravi_console.core.api import as_console_error
from ravi_console.core.errors import AccessDenied, ConsoleError
from ravi_console.core.threads import in_django_thread

UNNAMED_AGENT = "mcp"


def _check_origin(headers: Headers) -> None:
    """Refuse a foreign Host or Origin, which would be DNS rebinding or a page on another site."""
    hosts = [
        headers.get("host", ""),
        *([headers["origin"].partition("://")[2]] if "origin" in headers else []),
    ]
    if not all(validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS) for host in hosts):
        raise AccessDenied("This Console does not answer to that Host or Origin.")


def _authenticate(headers: Headers) -> Turn:
    """Return the turn for the request's bearer token: a turn token, a machine's login or an MCP grant's token."""
    token = bearer_in(headers.get("authorization", ""))
    if not token:
        raise AuthRequired("Sign in to use this server.")
    if token.startswith(tokens.PREFIX):
        return turn_with_token(token)
    if not token.startswith(logins.ACCESS_PREFIX):
        return grants.turn_of(token)
    machine = machine_login(token).machine
    turn = turn_from(machine, headers.get("x-ravi-exec-context"))
    # Whatever speaks MCP is an agent, never the person at their terminal.
    speaker = Speaker.OPERATOR if turn.speaker == Speaker.TERMINAL else turn.speaker
    return replace(turn, speaker=speaker, agent=turn.agent or mentioned(machine, UNNAMED_AGENT))


def _refusal(error: ConsoleError, headers: Headers) -> Response:
    """Return the HTTP reply for a request that is refused. A 401 tells the client where to sign in."""
    response = JSONResponse({"error": error.describe()}, error.status)
    if error.status == 401:
        invalid = 'error="invalid_token", ' if "authorization" in headers else ""
        metadata = addresses.metadata_url(headers.get("host", ""))
        response.headers["WWW-Authenticate"] = (
            f'Bearer {invalid}resource_metadata="{metadata}", scope="{SCOPE}"'
        )
    if "retryAfter" in error.details:
        response.headers["Retry-After"] = str(error.details["retryAfter"])
    return response


class Endpoint:
    def __init__(self, threads: Executor) -> None:
        self._threads = threads
        self.sessions = StreamableHTTPSessionManager(
            handlers.Handlers(threads).server,
            json_response=True,
            stateless=True,
            max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        )

    async def __call__(self, scope: Scope, body: bytes, until_disconnect: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return unread.pop() if unread else await until_disconnect()

        async def send_uncached(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"cache-control", b"no-store")]
            await send(message)

        headers = Headers(scope=scope)
        try:
            _check_origin(headers)
            turn = await in_django_thread(self._threads, _authenticate, headers)
        except Exception as error:
            await _refusal(as_console_error(error), headers)(scope, receive, send_uncached)
        else:
            await self.sessions.handle_request({**scope, handlers.TURN: turn}, receive, send_uncached)
