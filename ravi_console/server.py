"""The web server: uvicorn in front, and synchronous Django on a pool of threads behind it."""

import gc
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from django.conf import settings
from django.http import HttpRequest
from django.urls import get_resolver
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from connectors.google import services
from connectors.mail import sign_in
from connectors.mcp.endpoint import Endpoint
from ravi_console import sweeps
from ravi_console.core import wakeups
from ravi_console.core.api import error_response
from ravi_console.core.errors import PayloadTooLarge
from ravi_console.core.pages import ROUTE
from ravi_console.core.threads import choose_cores, pick_api_core
from ravi_console.request_log import logged
from ravi_console.wsgi_bridge import Bridge

# Longer than a request may wait for Google, so that stopping never cuts a send short.
SHUTDOWN_SECONDS = 60
# Longer than a proxy keeps an idle connection, or it would reuse one that we are closing.
KEEP_ALIVE_SECONDS = 125


def application() -> ASGIApp:
    """Return the ASGI application, which sends `/mcp` to the MCP server and everything else to Django."""
    threads = ThreadPoolExecutor(settings.WEB_THREADS, thread_name_prefix="web")
    django, mcp = Bridge(threads), Endpoint(threads)

    @logged
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        # Read here, so that a slow upload holds no thread.
        try:
            body = await _read_body(Request(scope, receive))
        except ClientDisconnect:
            return
        if body is None:
            await _too_large(scope)(scope, receive, send)
        elif scope["path"] in {"/mcp", "/mcp/"}:
            scope[ROUTE] = "mcp"
            await mcp(scope, body, receive, send)
        else:
            await django(scope, body, receive, send)

    async def run(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            await answer(scope, receive, send)
            return
        async with mcp.sessions.run():
            await receive()
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})

    return run


async def _read_body(request: Request) -> bytes | None:
    """Return the request's whole body, or None if it is over the size limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return None
    return bytes(body)


def _too_large(scope: Scope) -> Response:
    """Return the reply to an oversized request: plain text for a browser, and the API's error otherwise."""
    error = PayloadTooLarge(f"The request is over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MiB.")
    if "text/html" in Headers(scope=scope).get("accept", ""):
        return PlainTextResponse(error.message, error.status)
    request = HttpRequest()
    request.path = scope["path"]
    reply = error_response(error, request)
    return Response(reply.content, reply.status_code, media_type="application/json")


def warm_up() -> None:
    """Load what is otherwise loaded on first use, so that the first request is as quick as the rest."""
    get_resolver().reverse_dict  # noqa: B018 - imports every view and compiles every route.
    services.warm_up()
    sign_in.mask("Your sign-in code is at https://example.com/login")  # This loads its vocabulary.
    # What is loaded by now stays, so the garbage collector need not walk it again during requests.
    gc.freeze()


class _Server(uvicorn.Server):
    """Reports ready only once it handles signals, so that a prompt Ctrl-C is a clean stop too."""

    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()
        # The event loop takes part in every call. This comes last, or what `on_ready` starts would inherit it.
        choose_cores(for_api=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        wakeups.close()
        await super().shutdown(sockets)


def serve(listener: socket.socket, *, on_ready: Callable[[], None]) -> None:
    """Serves until a signal arrives, then lets running requests finish. `on_ready` runs on the event loop."""
    config = uvicorn.Config(
        application(),
        loop="uvloop",
        http="httptools",
        ws="none",
        lifespan="on",
        log_config=None,
        log_level="warning",
        access_log=False,  # Paths hold one-time links and OAuth codes.
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    config.load()
    # A fleet's processes may share a host, so the system is left to place them.
    if not settings.FLEET:
        pick_api_core()
    warm_up()
    with wakeups.listening() if settings.FLEET else sweeps.running():
        _Server(config, on_ready).run(sockets=[listener])
