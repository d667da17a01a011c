"""Keeps a Socket Mode connection to Slack open, and reconnects when it ends."""

import json
import random
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackClientError
from slack_sdk.socket_mode import SocketModeClient

from ravi_cli.errors import CliError, Json
from ravi_cli.runtime.channels.slack import api, credentials

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60
HELLO_SECONDS = 10
# A connection that ends sooner than this counts as a failed attempt.
STEADY_SECONDS = 30

# Takes an envelope, and a function that acknowledges it.
OnEnvelope = Callable[[Json, Callable[[], None]], None]


class _SocketThatRaisesAtEnd:
    """Wraps a socket so that reading past the end of its stream raises an error.

    The library mistakes the end for silence, and would spin on it until its pings time out.
    """

    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected
        self.send, self.close, self.shutdown = connected.sendall, connected.close, connected.shutdown

    def recv(self, size: int) -> bytes:
        if data := self._socket.recv(size):
            return data
        raise ConnectionResetError


class _Connection(SocketModeClient):
    """One Socket Mode connection. `greeted` is set once Slack has said hello.

    The library's own reconnecting is off, because it neither backs off nor says why it fails.
    """

    def __init__(self, web: WebClient, app_token: str, on_envelope: OnEnvelope) -> None:
        self._on_envelope = on_envelope
        self.greeted = False
        self.end_reason: str | None = None
        super().__init__(
            app_token,
            logger=api.SILENT,
            web_client=web,
            auto_reconnect_enabled=False,
            receive_buffer_size=65536,
            on_error_listeners=[self._mark_broken],
        )

    def _mark_broken(self, error: Exception) -> None:
        self.end_reason = self.end_reason or "error"

    def open(self, url: str) -> None:
        self.wss_uri = url
        self.connect()
        connection: Any = self.current_session
        if connected := connection.sock:
            connection.sock = _SocketThatRaisesAtEnd(connected)

    def enqueue_message(self, message: str) -> None:
        """Handle one frame from Slack in the reading thread.

        This bypasses the library's thread pool, which reorders messages and holds up the process's exit.
        """
        try:
            frame = json.loads(message)
            kind = frame["type"]
        except (ValueError, KeyError, TypeError):
            return
        if kind == "hello":
            self.greeted = True
        elif kind == "disconnect":
            self.end_reason = str(frame.get("reason"))
        elif "envelope_id" in frame:
            self._on_envelope(frame, lambda: self._acknowledge(frame["envelope_id"]))

    def _acknowledge(self, envelope_id: str) -> None:
        with suppress(SlackClientError):  # Slack delivers it again on the next socket.
            self.send_socket_mode_response({"envelope_id": envelope_id})

    def end(self) -> None:
        """Close the connection without waiting for the library's threads."""
        if self.current_session and (connected := self.current_session.sock):
            with suppress(OSError):  # Wakes the reader, for which `close` waits.
                connected.shutdown(socket.SHUT_RDWR)
        threading.Thread(target=self.close, name="slack-closing", daemon=True).start()


class Listener:
    """Passes Slack's envelopes to `on_envelope`. `trouble` says why it is not connected, or is None."""

    def __init__(
        self, web: WebClient, app_token: str, on_envelope: OnEnvelope, closed: threading.Event
    ) -> None:
        self._web, self._app_token, self._on_envelope, self._closed = web, app_token, on_envelope, closed
        self._connection: _Connection | None = None
        self.trouble: str | None = "Connecting."

    def run(self) -> None:
        """Connect and reconnect until `closed` is set, pausing longer after each failure in a row."""
        pause = FIRST_PAUSE
        while not self._closed.is_set():
            at_least = 0.0
            try:
                if self._listen() >= STEADY_SECONDS:
                    pause = FIRST_PAUSE
                    continue
            except CliError as error:
                self.trouble = error.message if error.retryable else f"{error.message} {error.hint}"
                at_least = error.retry_after
            except Exception as error:
                self.trouble = f"Connecting to Slack failed ({type(error).__name__})."
            self._closed.wait(max(at_least, pause * random.uniform(0.5, 1)))
            pause = min(pause * 2, LONGEST_PAUSE)
        if self._connection:
            self._connection.end()

    def _listen(self) -> float:
        """Open a connection, wait until it ends or Slack says that it will, and return the seconds it lasted."""
        credentials.check_bot(self._web)
        url = credentials.socket_url(self._web, self._app_token)
        # Slack warns before it closes a socket. Keep reading the old one until the new one is open.
        old, current = self._connection, _Connection(self._web, self._app_token, self._on_envelope)
        self._connection = current
        try:
            current.open(url)
        finally:
            if old:
                old.end()
        opened = time.monotonic()
        while current.is_connected() and not current.end_reason:
            if current.greeted:
                self.trouble = None
            elif time.monotonic() - opened > HELLO_SECONDS:
                break
            if self._closed.wait(0.25 if current.greeted else 0.02):
                break
        if current.end_reason == "link_disabled":
            self.trouble = "Socket Mode is turned off in the Slack app's settings."
        elif not current.greeted:
            self.trouble = "Slack's socket could not be opened."
        elif current.end_reason not in ("warning", "refresh_requested"):
            self.trouble = "The connection to Slack was lost. Reconnecting."
        return time.monotonic() - opened
