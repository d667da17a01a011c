"""A program's one way out. It listens inside the program's network and connects from the daemon's."""

import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import h11

from ravi_cli.runtime.sandbox import hosts, http_relay, outbound
from ravi_cli.runtime.sandbox.console_gate import ConsoleGate
from ravi_cli.runtime.sandbox.program import ConsoleAccess

MAX_CONNECTIONS = 64
_MAX_NOTED = 20
_FIRST_PORT = 3128
_FIRST_UNPRIVILEGED_PORT = 1024
_SILENCE_SECONDS = 600


class Proxy:
    def __init__(self, listed: Sequence[str], console: ConsoleAccess | None) -> None:
        self._listed = hosts.HostList(listed)
        self._gate = ConsoleGate(console) if console else None
        # Many programs never use a proxy for loopback, so those ports are also opened inside.
        local = self._listed.on_loopback()
        self._local = {port: name for port, name in local.items() if port >= _FIRST_UNPRIVILEGED_PORT}
        self._port = next(port for port in range(_FIRST_PORT, 65536) if port not in local)
        self.ports = [self._port, *self._local]
        self.url = f"http://127.0.0.1:{self._port}"

        self._slots = threading.Semaphore(MAX_CONNECTIONS)
        self._lock = threading.Lock()
        self._open: set[socket.socket] = set()
        self._closed = False
        self._refused: dict[str, None] = {}

    def serve(self, listeners: Sequence[socket.socket]) -> None:
        for port, listener in zip(self.ports, listeners, strict=True):
            _in_thread(self._accept, listener, port)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for sock in self._open:
                http_relay.hang_up(sock)

    def refused_hosts(self) -> tuple[str, ...]:
        """Each in the form that would list it."""
        with self._lock:
            return tuple(self._refused)

    @contextmanager
    def _held(self, sock: socket.socket) -> Iterator[socket.socket]:
        with sock:
            with self._lock:
                if self._closed:
                    raise ConnectionAbortedError("the job has ended")
                self._open.add(sock)
            try:
                yield sock
            finally:
                with self._lock:
                    self._open.remove(sock)

    def _accept(self, listener: socket.socket, port: int) -> None:
        with suppress(OSError), self._held(listener):
            while True:
                sock = listener.accept()[0]
                self._slots.acquire()  # Those beyond the cap wait in the kernel's backlog.
                _in_thread(self._attend, sock, port)

    def _attend(self, sock: socket.socket, port: int) -> None:
        try:
            with suppress(OSError, h11.ProtocolError, http_relay.Refused), self._held(sock):
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                sock.settimeout(_SILENCE_SECONDS)
                if port == self._port:
                    self._answer(http_relay.Peer(sock, h11.SERVER), self._route)
                else:
                    with self._to_listed(self._local[port], port, for_tls=False) as server:
                        http_relay.splice(sock, server)
        finally:
            self._slots.release()

    def _answer(self, client: http_relay.Peer, route: Callable[[http_relay.Peer, h11.Request], None]) -> None:
        try:
            if isinstance(request := client.receive(), h11.Request):
                http_relay.check_framing(request)
                route(client, request)
        except http_relay.Refused as refusal:
            client.refuse(refusal)
        except (h11.ProtocolError, ValueError) as error:
            status = getattr(error, "error_status_hint", 400)
            client.refuse(
                http_relay.Refused(status, "PAYLOAD_INVALID", "The sandbox's proxy cannot read this request.")
            )
        # Any other OSError just closes the connection: the request may have arrived, and `ravi` then says so.

    def _route(self, client: http_relay.Peer, request: h11.Request) -> None:
        target = request.target.decode()
        if request.method == b"CONNECT":
            name, port = hosts.split(target)
            self._tunnel(client, name, port or 443)
        elif target.startswith("/"):
            self._ask_console(client, request)
        elif target.lower().startswith("http://"):
            authority, _, rest = target[len("http://") :].partition("/")
            name, port = hosts.split(authority)
            if self._is_own(name, port):
                self._ask_console(client, request, f"/{rest}")
                return
            headers = [(b"host", hosts.join(name, port).encode()), *http_relay.passed_on(request.headers)]
            headers.append((b"connection", b"close"))
            onward = h11.Request(method=request.method, target=f"/{rest}", headers=headers)
            with self._to_listed(name, port or 80, for_tls=False) as server:
                http_relay.forward(client, server, onward, cookies=True)
        else:
            raise http_relay.Refused(
                403, "SANDBOX_REFUSED", "The sandbox's proxy takes only CONNECT and http:// requests."
            )

    def _tunnel(self, client: http_relay.Peer, name: str, port: int) -> None:
        if self._is_own(name, port):  # Node tunnels even plain HTTP.
            inner = http_relay.Peer(client.sock, h11.SERVER)
            if early := client.accept_tunnel():
                inner.http.receive_data(early)
            self._answer(inner, self._ask_console)
            return
        with self._to_listed(name, port, for_tls=True) as server:
            server.sendall(client.accept_tunnel())
            http_relay.splice(client.sock, server)

    def _ask_console(self, client: http_relay.Peer, request: h11.Request, target: str | None = None) -> None:
        if not (gate := self._gate):
            raise http_relay.Refused(403, "SANDBOX_REFUSED", "This turn has no Console.")
        onward = gate.admit(request, target or request.target.decode())
        with _reaching("the Console"):
            sock = outbound.connect(gate.name, gate.port, [gate.name], for_tls=gate.secure)
            if gate.secure:
                sock = outbound.tls().wrap_socket(sock, server_hostname=gate.name)
        with self._held(sock):
            sock.settimeout(_SILENCE_SECONDS)
            http_relay.forward(client, sock, onward, cookies=False)

    @contextmanager
    def _to_listed(self, name: str, port: int, *, for_tls: bool) -> Iterator[socket.socket]:
        # Before any look-up, because a name can itself carry data out.
        if not self._listed.has(name, port):
            raise self._refusal(name, port, "is not among this agent's hosts")
        addresses = outbound.resolve(name, port)
        if self._is_console(name, port, addresses):
            raise self._refusal(name, port, "is the Console, which a turn reaches only at $RAVI_CONSOLE_URL")
        allowed = [address for address in addresses if self._listed.allows_address(address, port)]
        if addresses and not allowed:
            raise self._refusal(name, port, "has a private address, which is not among this agent's hosts")
        with _reaching(hosts.join(name, port)):
            sock = outbound.connect(name, port, allowed, for_tls=for_tls)
        with self._held(sock):
            sock.settimeout(_SILENCE_SECONDS)
            yield sock

    def _is_own(self, name: str, port: int | None) -> bool:
        return port == self._port and name in ("127.0.0.1", "localhost")

    def _is_console(self, name: str, port: int, addresses: Sequence[str]) -> bool:
        gate = self._gate
        if not gate or not (port == gate.port or {port, gate.port} == set(hosts.WEB_PORTS.values())):
            return False
        if name == gate.name:
            return True
        # A public address proves nothing: a CDN gives one to many sites.
        if not (private := {address for address in addresses if not hosts.is_public(address)}):
            return False
        own = outbound.resolve(gate.name, gate.port)
        both_here = any(map(hosts.is_loopback, own)) and any(map(hosts.is_loopback, private))
        return both_here or not private.isdisjoint(own)

    def _refusal(self, name: str, port: int, reason: str) -> http_relay.Refused:
        host = hosts.join(name, None if port in hosts.WEB_PORTS.values() else port)
        with self._lock:
            if len(self._refused) < _MAX_NOTED:
                self._refused[host] = None
        return http_relay.Refused(
            403, "SANDBOX_REFUSED", f"The sandbox refused the connection: {host} {reason}."
        )


@contextmanager
def _reaching(whom: str) -> Iterator[None]:
    try:
        yield
    except (OSError, h11.ProtocolError) as error:
        message = f"The daemon cannot reach {whom}: {getattr(error, 'strerror', None) or error}."
        raise http_relay.Refused(502, "SERVER_UNAVAILABLE", message) from error


def _in_thread(target: Callable[[socket.socket, int], None], sock: socket.socket, port: int) -> None:
    threading.Thread(target=target, args=(sock, port), name="sandbox-proxy", daemon=True).start()
