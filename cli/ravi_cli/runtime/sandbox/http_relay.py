"""HTTP and raw bytes between two sockets, never more than a chunk in memory."""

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
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code, self.message = status, code, message


class Peer:
    """One request and its reply, on one connection."""

    def __init__(self, sock: socket.socket, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.sock = sock
        self.http = h11.Connection(role, max_incomplete_event_size=MAX_HEAD_BYTES)

    def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(self.sock.recv(_CHUNK // 4))
        return event

    def send(self, event: h11.Event) -> None:
        self.sock.sendall(self.http.send(event) or b"")

    def reply(self) -> h11.Response:
        while isinstance(event := self.receive(), h11.InformationalResponse):
            pass
        if not isinstance(event, h11.Response):
            raise ConnectionError("no reply")
        return event

    def accept_tunnel(self) -> bytes:
        """Returns what the client has already sent into it."""
        while isinstance(self.receive(), h11.Data):
            pass
        self.send(h11.Response(status_code=200, headers=[], reason="Connection established"))
        return self.http.trailing_data[0]

    def refuse(self, refusal: Refused) -> None:
        """In the shape of the Console's errors, which `ravi` can show. Too late once a reply has begun."""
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
            # Closing on a body that is still arriving would reset the connection before the reply is read.
            self.sock.shutdown(socket.SHUT_WR)
            self.sock.settimeout(_LINGER_SECONDS)
            left = MAX_BODY_BYTES
            while left > 0 and (chunk := self.sock.recv(_CHUNK)):
                left -= len(chunk)


def passed_on(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return [
        (name, value) for name, value in headers if name not in _HOP_BY_HOP and not name.startswith(b"proxy-")
    ]


def check_framing(request: h11.Request) -> None:
    headers = dict(request.headers)
    if b"content-length" in headers and b"transfer-encoding" in headers:
        raise Refused(400, "PAYLOAD_INVALID", "A request may state its length in only one way.")
    _check_size(int(headers.get(b"content-length", 0)))


def forward(client: Peer, sock: socket.socket, request: h11.Request, *, cookies: bool) -> None:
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
    client.settimeout(None)
    server.settimeout(None)
    upward = threading.Thread(target=_pour, args=(client, server), name="sandbox-tunnel", daemon=True)
    upward.start()
    _pour(server, client)
    upward.join()


def hang_up(sock: socket.socket) -> None:
    """Unlike closing it, this wakes the threads that wait on it."""
    with suppress(OSError):
        socket.socket.shutdown(sock, socket.SHUT_RDWR)  # SSLSocket's own would drop the encryption first.


def _pour(source: socket.socket, sink: socket.socket) -> None:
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
