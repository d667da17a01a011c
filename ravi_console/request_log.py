"""Gives each request an id, a log line and a timing metric."""

import re
import secrets
import time

import structlog
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ravi_console.core import metrics
from ravi_console.core.pages import ROUTE

log = structlog.get_logger()

_GIVEN_ID = re.compile(rb"[A-Za-z0-9._-]{8,64}")
# Routes that are polled, or unknown, are logged only when they fail.
_QUIET_ROUTES = {"", "healthz", "metrics", "connectors/waiting", "api/work/poll"}


def logged(app: ASGIApp) -> ASGIApp:
    """Wrap an ASGI application, so that its requests are logged and timed by route, never by path."""

    async def run(scope: Scope, receive: Receive, send: Send) -> None:
        # A proxy's id is kept, so that its log and ours can be joined.
        given = next((value for name, value in scope["headers"] if name == b"x-request-id"), b"")
        request_id = given if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8).encode()
        started, status = time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id.decode()):
            await app(scope, receive, send_with_id)
            route, seconds = scope.get(ROUTE, ""), time.perf_counter() - started
            metrics.REQUESTS.labels(route, status).observe(seconds)
            if route not in _QUIET_ROUTES or status >= 500:
                log.info(
                    "request", method=scope["method"], route=route, status=status, ms=round(seconds * 1000, 1)
                )

    return run
