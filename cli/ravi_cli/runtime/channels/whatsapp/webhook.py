"""The address that Meta posts to, on loopback. Through the operator's proxy, anyone can reach it."""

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


class _Hurried(io.RawIOBase):
    """One deadline for the whole request. A timeout on each read would let a client drip bytes for ever."""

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
        self.rfile = io.BufferedReader(_Hurried(self.connection))

    def do_GET(self) -> None:
        query = dict(parse_qsl(self.path.partition("?")[2]))
        known = hmac.compare_digest(
            query.get("hub.verify_token", "").encode(), self.server.verify_token.encode()
        )
        if known and query.get("hub.mode") == "subscribe":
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
        """A request line can hold the verify token."""


class Webhook(ThreadingTCPServer):
    """Listens from the moment it is made, or raises OSError."""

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
        well_formed = re.fullmatch("sha256=[0-9a-f]{64}", signature)
        if not (well_formed and webhook_updates_validator(self._app_secret, body, signature)):
            if time.monotonic() >= self._quiet_until:  # Or a stranger could fill the log.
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
        return self._slots.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._slots.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(error := sys.exception(), OSError):
            log.error("A request to the WhatsApp webhook failed (%s).", type(error).__name__)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
