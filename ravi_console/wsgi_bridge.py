"""Synchronous Django behind an ASGI server, with one trip to a thread for a request.

a2wsgi's own middleware crosses between the event loop and the thread for the body, the status and
each chunk, which costs more than a tool call's queries.
"""

import asyncio
import io
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from a2wsgi.wsgi import build_environ
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from ravi_console.core import wakeups
from ravi_console.core.pages import ROUTE
from ravi_console.core.threads import choose_cores, in_thread

# Monitors reach each process by its own name or address. Neither answer depends on the host.
_ANY_HOST = {"/healthz", "/metrics"}


def _without_charset(content_type: str) -> str:
    """Drop a Content-Type's parameters, except a boundary.

    Requests are UTF-8. Django would use any codec that a parameter names, and break on some.
    """
    kind, *parameters = content_type.split(";")
    return ";".join([kind, *(one for one in parameters if one.strip().lower().startswith("boundary="))])


class Bridge:
    """An ASGI callable that runs Django on a thread, for a request whose body has been read already."""

    def __init__(self, threads: Executor) -> None:
        self._threads, self._django = threads, WSGIHandler()

    async def __call__(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        environ: Any = build_environ(scope, io.BytesIO(body))  # type: ignore[arg-type]
        # Without this, Django would read a chunked body as empty.
        environ["CONTENT_LENGTH"] = str(len(body))
        if ";" in environ.get("CONTENT_TYPE", ""):
            environ["CONTENT_TYPE"] = _without_charset(environ["CONTENT_TYPE"])
        if scope["path"] in _ANY_HOST:
            environ["HTTP_HOST"] = "localhost"
        # TLS ends at the proxy, which may not be one whose headers uvicorn trusts.
        if settings.SECURE_SSL_REDIRECT:
            environ["wsgi.url_scheme"] = (
                "http" if environ.get("HTTP_X_FORWARDED_PROTO") == "http" else "https"
            )
        loop = asyncio.get_running_loop()

        async def emit(message: Message) -> bool:
            # uvicorn drops what is sent to a client that has left, and says nothing.
            await send(message)
            return not await Request(scope, receive).is_disconnected()

        def emit_now(message: Message) -> bool:
            return asyncio.run_coroutine_threadsafe(emit(message), loop).result()

        started = time.monotonic()
        messages = await in_thread(self._threads, self._respond, environ, emit_now)
        if hold := environ.get(wakeups.HOLD):
            # Here, so that a long poll holds no thread and no database connection.
            await wakeups.wait(*hold, since=started)
        for message in messages:
            await send(message)
        scope[ROUTE] = environ.get(ROUTE, "")

    def _respond(self, environ: Any, emit_now: Callable[[Message], bool]) -> list[Message]:
        """Run Django, and return the ASGI messages left to send. A streaming response sends its chunks from here."""
        start: dict[str, Any] = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            start["status"] = int(status[:3])
            start["headers"] = [
                (name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers
            ]

        choose_cores(for_api=environ["PATH_INFO"].startswith(("/api/", "/cli/")))
        response: Any = self._django(environ, start_response)  # type: ignore[arg-type]
        try:
            if not response.streaming:
                return [start, {"type": "http.response.body", "body": response.content}]
            emit_now(start)
            for chunk in response:
                if not emit_now({"type": "http.response.body", "body": chunk, "more_body": True}):
                    return []
            return [{"type": "http.response.body"}]
        finally:
            response.close()
