"""The HTTP server that Meta posts WhatsApp's events to.

It listens on loopback, but anyone can reach it through the operator's reverse proxy. So it checks each post's
signature, and limits the size, duration and number of requests.
"""

import hmac
import io
import logging
import re
import socket
import sys
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from pywa.utils import webhook_updates_validator

log = logging.getLogger(__name__)

MAX_BODY = 3 * 1024 * 1024
MAX_CLIENTS = 64
REQUEST_SECONDS = 10.0
POLL_SECONDS = 0.2


class _DeadlineReader(io.RawIOBase):
    """Reads a socket with one deadline for the whole request.

    A timeout on each read would let a client hold the connection for ever by sending a byte at a time.
    """

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._deadline = time.monotonic() + REQUEST_SECONDS

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._connection.settimeout(left)
        return self._connection.recv_into(buffer)


class _Handler(BaseHTTPRequestHandler):
    server: "Webhook"

    def setup(self) -> None:
        super().setup()
        self.rfile.close()
        self.rfile = io.BufferedReader(_DeadlineReader(self.connection))

    def do_GET(self) -> None:
        """Answer Meta's subscription check by echoing its challenge, if the verify token is right."""
        query = dict(parse_qsl(self.path.partition("?")[2]))
        token_matches = hmac.compare_digest(
            query.get("hub.verify_token", "").encode(), self.server.verify_token.encode()
        )
        if token_matches and query.get("hub.mode") == "subscribe":
            self._answer(HTTPStatus.OK, query.get("hub.challenge", ""))
        else:
            self._answer(HTTPStatus.FORBIDDEN)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,18}", length):
            self._answer(HTTPStatus.LENGTH_REQUIRED)
        elif int(length) > MAX_BODY:
            self._answer(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            signature = self.headers.get("X-Hub-Signature-256", "")
            self._answer(self.server.take(self.rfile.read(int(length)), signature))

    def _answer(self, status: HTTPStatus, text: str = "") -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Content-Length", str(len(body := text.encode())))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, because a request line can hold the verify token."""


class Webhook(ThreadingTCPServer):
    """The server. It listens in the background as soon as it is made, or raises OSError."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = MAX_CLIENTS

    def __init__(
        self, port: int, *, verify_token: str, app_secret: str, deliver: Callable[[bytes], None]
    ) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.verify_token = verify_token
        self._port, self._app_secret, self._deliver = port, app_secret, deliver
        self._slots = threading.Semaphore(MAX_CLIENTS)
        self._quiet_until = 0.0
        threading.Thread(
            target=self.serve_forever, args=[POLL_SECONDS], name="whatsapp-webhook", daemon=True
        ).start()

    def take(self, body: bytes, signature: str) -> HTTPStatus:
        """Pass a post's body to `deliver` if Meta signed it, and return the status to answer with."""
        well_formed = re.fullmatch("sha256=[0-9a-f]{64}", signature)
        if not (well_formed and webhook_updates_validator(self._app_secret, body, signature)):
            # Log this only once in ten minutes, or a stranger could fill the log.
            if time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + 600
                log.warning("Refused a WhatsApp webhook with a bad signature on port %d.", self._port)
            return HTTPStatus.FORBIDDEN
        try:
            self._deliver(body)
        except Exception as error:
            log.error("A WhatsApp webhook was not taken (%s). Meta will repeat it.", type(error).__name__)
            return HTTPStatus.INTERNAL_SERVER_ERROR
        return HTTPStatus.OK

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Accept a connection only if fewer than MAX_CLIENTS are open."""
        return self._slots.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._slots.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Log only the error's type, since its text could quote the request."""
        if not isinstance(error := sys.exception(), OSError):
            log.error("A request to the WhatsApp webhook failed (%s).", type(error).__name__)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
