"""Passes HTTP messages and raw bytes between two sockets for the proxy, one chunk in memory at a time."""

import json
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus

import h11

MAX_HEAD_BYTES = 64 * 1024
MAX_BODY_BYTES = 32 * 1024 * 1024
_CHUNK = 65536
_LINGER_SECONDS = 1
_HOP_BY_HOP = {b"connection", b"expect", b"host", b"keep-alive", b"te", b"trailer", b"upgrade"}

Headers = list[tuple[bytes, bytes]]


class Refused(Exception):
    """The proxy will not pass a request on. The program gets this status, code and message as its reply."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code, self.message = status, code, message


class Peer:
    """The proxy's end of one HTTP connection, which carries one request and its reply."""

    def __init__(self, sock: socket.socket, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.sock = sock
        self.http = h11.Connection(role, max_incomplete_event_size=MAX_HEAD_BYTES)

    def receive(self) -> object:
        """Read from the socket until h11 has parsed its next event, and return that event."""
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(self.sock.recv(_CHUNK // 4))
        return event

    def send(self, event: h11.Event) -> None:
        self.sock.sendall(self.http.send(event) or b"")

    def reply(self) -> h11.Response:
        """Read the status and headers of the server's final response, skipping any 1xx ones."""
        while isinstance(event := self.receive(), h11.InformationalResponse):
            pass
        if not isinstance(event, h11.Response):
            raise ConnectionError("no reply")
        return event

    def accept_tunnel(self) -> bytes:
        """Answer a CONNECT request with 200, and return the bytes that the client has already sent after it."""
        while isinstance(self.receive(), h11.Data):
            pass
        self.send(h11.Response(status_code=200, headers=[], reason="Connection established"))
        return self.http.trailing_data[0]

    def refuse(self, refusal: Refused) -> None:
        """Send an error reply in the Console's JSON format, which `ravi` can show, and discard the rest of the request.

        Nothing is sent if another reply has already begun.
        """
        body = json.dumps({"error": {"code": refusal.code, "message": refusal.message}}).encode() + b"\n"
        headers = [
            ("Content-Type", "application/json"),
            ("Content-Length", str(len(body))),
            ("Connection", "close"),
        ]
        with suppress(OSError, h11.ProtocolError):
            self.send(
                h11.Response(
                    status_code=refusal.status, headers=headers, reason=HTTPStatus(refusal.status).phrase
                )
            )
            self.send(h11.Data(body))
            # Read the rest of the request's body. Closing while it still arrives would reset the connection
            # before the client has read the reply.
            self.sock.shutdown(socket.SHUT_WR)
            self.sock.settimeout(_LINGER_SECONDS)
            left = MAX_BODY_BYTES
            while left > 0 and (chunk := self.sock.recv(_CHUNK)):
                left -= len(chunk)


def passed_on(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    """Return the headers that a proxy may forward, leaving out those that are about one connection only."""
    return [
        (name, value) for name, value in headers if name not in _HOP_BY_HOP and not name.startswith(b"proxy-")
    ]


def check_framing(request: h11.Request) -> None:
    """Refuse a request that is too large, or that has both Content-Length and Transfer-Encoding.

    Two servers can disagree about where such a request ends, which would let a second, unchecked request be
    smuggled in its body.
    """
    headers = dict(request.headers)
    if b"content-length" in headers and b"transfer-encoding" in headers:
        raise Refused(400, "PAYLOAD_INVALID", "A request may state its length in only one way.")
    _check_size(int(headers.get(b"content-length", 0)))


def forward(client: Peer, sock: socket.socket, request: h11.Request, *, cookies: bool) -> None:
    """Send `request` and the client's body to the server on `sock`, and stream the reply back.

    Without `cookies`, Set-Cookie headers are dropped from the reply.
    """
    server = Peer(sock, h11.CLIENT)
    server.send(request)
    if client.http.they_are_waiting_for_100_continue:
        client.send(h11.InformationalResponse(status_code=100, headers=[]))
    size = 0
    with suppress(BrokenPipeError, ConnectionResetError):  # A server may answer without reading it all.
        while isinstance(event := client.receive(), h11.Data):
            _check_size(size := size + len(event.data))
            server.send(event)
        server.send(h11.EndOfMessage())

    try:
        reply = server.reply()
    except h11.RemoteProtocolError as error:
        raise ConnectionError("no valid reply") from error
    headers = [(name, value) for name, value in passed_on(reply.headers) if cookies or name != b"set-cookie"]
    headers.append((b"connection", b"close"))
    client.send(h11.Response(status_code=reply.status_code, headers=headers, reason=reply.reason))
    while isinstance(event := server.receive(), h11.Data):
        client.send(event)
    client.send(h11.EndOfMessage())


def splice(client: socket.socket, server: socket.socket) -> None:
    """Copy bytes both ways between two sockets until both directions have ended."""
    client.settimeout(None)
    server.settimeout(None)
    upward = threading.Thread(
        target=_copy_until_closed, args=(client, server), name="sandbox-tunnel", daemon=True
    )
    upward.start()
    _copy_until_closed(server, client)
    upward.join()


def hang_up(sock: socket.socket) -> None:
    """Shut a socket down. Unlike closing it, this wakes the threads that are blocked on it."""
    with suppress(OSError):
        # Not SSLSocket.shutdown, which would drop the encryption first.
        socket.socket.shutdown(sock, socket.SHUT_RDWR)


def _copy_until_closed(source: socket.socket, sink: socket.socket) -> None:
    try:
        while chunk := source.recv(_CHUNK):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        hang_up(source)
        hang_up(sink)


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise Refused(
            413, "PAYLOAD_INVALID", f"A request from the sandbox may hold {MAX_BODY_BYTES >> 20} MiB."
        )
