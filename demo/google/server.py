"""The HTTP server: a bare ASGI app on uvicorn, in a thread of its own."""

import asyncio
import os
import select
import selectors
import socket
import threading
import time
from typing import Any

import uvicorn

from demo.google.exchange import Exchange
from demo.google.protocol import Request
from demo.google.state import State

HOST = "127.0.0.1"
SELECT_LIMIT = 1024
WAKE_EARLY = 0.0003  # Waking takes about this many seconds; the loop polls through whatever is left.


class _PreciseSelector(selectors.DefaultSelector):
    """epoll rounds waits up to a millisecond, which would blur benchmarks. select() does not."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout and hasattr(self, "fileno") and self.fileno() < SELECT_LIMIT:
            select.select([self.fileno()], [], [], max(0, timeout - WAKE_EARLY))
            timeout = 0
        return super().select(timeout)


class Server(uvicorn.Server):
    def __init__(self, google: State, port: int) -> None:
        config = uvicorn.Config(
            self._app,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=3600,  # An idle connection closed under a client would look like a fault.
        )
        super().__init__(config)
        self._google = google
        self._socket = _listen(port)
        self.url = f"http://{HOST}:{self._socket.getsockname()[1]}"
        self._loop = asyncio.SelectorEventLoop(_PreciseSelector())
        self._ready = threading.Event()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="practice-google", daemon=True)

    def start(self) -> None:
        self._thread.start()
        self._ready.wait()
        if not self.started:
            raise RuntimeError("The practice Google did not start.")

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self.serve([self._socket]))
        finally:
            self._socket.close()
            self._ready.set()

    # uvicorn's own versions of the next two poll every 0.1 s, which each test would wait for.
    async def main_loop(self) -> None:
        self._ready.set()
        await self._stopping.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for listener in self.servers:
            listener.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)

    async def _app(self, scope: Any, receive: Any, send: Any) -> None:
        arrived = time.monotonic()
        chunks, more = [], True
        while more:
            event = await receive()
            if event["type"] == "http.disconnect":
                return
            chunks.append(event.get("body", b""))
            more = event.get("more_body", False)
        request = Request(
            scope["method"],
            scope["raw_path"].decode("latin-1"),
            scope["query_string"].decode("latin-1"),
            {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]},
            b"".join(chunks),
        )
        exchange = Exchange(self._google, request)
        reply = exchange.answer()
        if (remaining := arrived + exchange.delay - time.monotonic()) > 0:
            try:
                await asyncio.sleep(remaining)
            except asyncio.CancelledError:  # The server is stopping; uvicorn would log a traceback.
                return
        if exchange.dropped:
            self._hang_up(scope["client"])
            await receive()  # Returns once uvicorn has seen the close, so it adds no 500 of its own.
            return
        headers = dict(reply.headers)
        if reply.status != 204:
            headers |= {"content-type": reply.content_type, "content-length": str(len(reply.body))}
        encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
        await send({"type": "http.response.start", "status": reply.status, "headers": encoded})
        await send({"type": "http.response.body", "body": reply.body})

    def _hang_up(self, client: tuple[str, int]) -> None:
        for connection in list(self.server_state.connections):
            if connection.transport.get_extra_info("peername") == client:
                connection.transport.close()


def _listen(port: int) -> socket.socket:
    # asyncio sets TCP_NODELAY on accepted sockets only when the protocol is named. Without it, each
    # reply's body waits 40 ms for the client to acknowledge its headers.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # On Windows this option would let two servers share a port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((HOST, port))
        listener.listen()
    except OSError:
        listener.close()
        raise
    return listener
