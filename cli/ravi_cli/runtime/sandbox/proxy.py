"""The HTTP proxy that is a program's only way out of the sandbox.

It listens inside the sandbox's network and connects from the daemon's. It lets through only the hosts that
the operator listed, and the Console by way of `ConsoleGate`, so that a program which was steered by a mail
cannot send what it has read anywhere else.
"""

import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import h11

from ravi_cli.runtime.sandbox import hosts, http_relay, outbound
from ravi_cli.runtime.sandbox.console_gate import ConsoleGate
from ravi_cli.runtime.sandbox.program import ConsoleAccess

MAX_CONNECTIONS = 64
_MAX_REFUSED_HOSTS = 20
_FIRST_PORT = 3128
_FIRST_UNPRIVILEGED_PORT = 1024
_IDLE_SECONDS = 600


class Proxy:
    """The proxy for one run of one program. `url` is both its HTTP_PROXY and its RAVI_CONSOLE_URL."""

    def __init__(self, listed: Sequence[str], console: ConsoleAccess | None) -> None:
        self._listed = hosts.HostList(listed)
        self._gate = ConsoleGate(console) if console else None
        # Many programs skip the proxy for loopback, so listed loopback ports are also opened inside the sandbox
        # and passed straight through.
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
        """Start accepting connections in the background, on one listening socket for each of `ports`."""
        for port, listener in zip(self.ports, listeners, strict=True):
            _in_thread(self._accept, listener, port)

    def close(self) -> None:
        """Stop accepting connections, and cut those that are open."""
        with self._lock:
            self._closed = True
            for sock in self._open:
                http_relay.hang_up(sock)

    def refused_hosts(self) -> tuple[str, ...]:
        """Return the hosts that the program was refused, each written as the operator would list it."""
        with self._lock:
            return tuple(self._refused)

    @contextmanager
    def _tracked(self, sock: socket.socket) -> Iterator[socket.socket]:
        """Keep a socket where `close` can cut it for the length of the block, and close it afterwards."""
        with sock:
            with self._lock:
                if self._closed:
                    raise ConnectionAbortedError("the program has ended")
                self._open.add(sock)
            try:
                yield sock
            finally:
                with self._lock:
                    self._open.remove(sock)

    def _accept(self, listener: socket.socket, port: int) -> None:
        with suppress(OSError), self._tracked(listener):
            while True:
                sock = listener.accept()[0]
                self._slots.acquire()  # Further connections wait in the kernel's backlog.
                _in_thread(self._handle_connection, sock, port)

    def _handle_connection(self, sock: socket.socket, port: int) -> None:
        """Serve one connection: as HTTP on the proxy's port, and as raw bytes on a listed loopback port."""
        try:
            with suppress(OSError, h11.ProtocolError, http_relay.Refused), self._tracked(sock):
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                sock.settimeout(_IDLE_SECONDS)
                if port == self._port:
                    self._handle_request(http_relay.Peer(sock, h11.SERVER), self._route)
                else:
                    with self._connect_to_listed(self._local[port], port, for_tls=False) as server:
                        http_relay.splice(sock, server)
        finally:
            self._slots.release()

    def _handle_request(
        self, client: http_relay.Peer, route: Callable[[http_relay.Peer, h11.Request], None]
    ) -> None:
        """Read one request and pass it to `route`. A refused or malformed request gets an error reply."""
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
        # An OSError closes the connection with no reply. The request may have reached the server, and `ravi`
        # reports a lost reply as just that.

    def _route(self, client: http_relay.Peer, request: h11.Request) -> None:
        """Send a request where its target says: into a tunnel, to the Console, or to a listed http:// host."""
        target = request.target.decode()
        if request.method == b"CONNECT":
            name, port = hosts.split(target)
            self._tunnel(client, name, port or 443)
        elif target.startswith("/"):
            self._forward_to_console(client, request)
        elif target.lower().startswith("http://"):
            authority, _, rest = target[len("http://") :].partition("/")
            name, port = hosts.split(authority)
            if self._is_proxy_itself(name, port):
                self._forward_to_console(client, request, f"/{rest}")
                return
            headers = [(b"host", hosts.join(name, port).encode()), *http_relay.passed_on(request.headers)]
            headers.append((b"connection", b"close"))
            onward = h11.Request(method=request.method, target=f"/{rest}", headers=headers)
            with self._connect_to_listed(name, port or 80, for_tls=False) as server:
                http_relay.forward(client, server, onward, cookies=True)
        else:
            raise http_relay.Refused(
                403, "SANDBOX_REFUSED", "The sandbox's proxy takes only CONNECT and http:// requests."
            )

    def _tunnel(self, client: http_relay.Peer, name: str, port: int) -> None:
        """Answer a CONNECT request by joining the client to a listed host. The bytes are not inspected."""
        # Node uses CONNECT even for plain HTTP, so its requests for the Console arrive inside a tunnel.
        if self._is_proxy_itself(name, port):
            inner = http_relay.Peer(client.sock, h11.SERVER)
            if early := client.accept_tunnel():
                inner.http.receive_data(early)
            self._handle_request(inner, self._forward_to_console)
            return
        with self._connect_to_listed(name, port, for_tls=True) as server:
            server.sendall(client.accept_tunnel())
            http_relay.splice(client.sock, server)

    def _forward_to_console(
        self, client: http_relay.Peer, request: h11.Request, target: str | None = None
    ) -> None:
        """Pass a request on to the Console if `ConsoleGate` admits it, and relay the reply without cookies."""
        if not (gate := self._gate):
            raise http_relay.Refused(403, "SANDBOX_REFUSED", "This turn has no Console.")
        onward = gate.admit(request, target or request.target.decode())
        with _failures_as_502("the Console"):
            sock = outbound.connect(gate.name, gate.port, [gate.name], for_tls=gate.secure)
            if gate.secure:
                sock = outbound.tls().wrap_socket(sock, server_hostname=gate.name)
        with self._tracked(sock):
            sock.settimeout(_IDLE_SECONDS)
            http_relay.forward(client, sock, onward, cookies=False)

    @contextmanager
    def _connect_to_listed(self, name: str, port: int, *, for_tls: bool) -> Iterator[socket.socket]:
        """Connect to a host for the length of the block, or raise Refused.

        The host must be listed. It must not be the Console, since a direct connection would bypass
        `ConsoleGate`. Its private addresses are used only if they are listed too.
        """
        # Check the list before asking DNS, because a look-up of `<secret>.attacker.example` would itself leak
        # data.
        if not self._listed.has(name, port):
            raise self._record_refusal(name, port, "is not among this agent's hosts")
        addresses = outbound.resolve(name, port)
        if self._is_console(name, port, addresses):
            raise self._record_refusal(
                name, port, "is the Console, which a turn reaches only at $RAVI_CONSOLE_URL"
            )
        allowed = [address for address in addresses if self._listed.allows_address(address, port)]
        if addresses and not allowed:
            raise self._record_refusal(
                name, port, "has a private address, which is not among this agent's hosts"
            )
        with _failures_as_502(hosts.join(name, port)):
            sock = outbound.connect(name, port, allowed, for_tls=for_tls)
        with self._tracked(sock):
            sock.settimeout(_IDLE_SECONDS)
            yield sock

    def _is_proxy_itself(self, name: str, port: int | None) -> bool:
        return port == self._port and name in ("127.0.0.1", "localhost")

    def _is_console(self, name: str, port: int, addresses: Sequence[str]) -> bool:
        """Return whether this host is the Console, by its name or by a private address that they share."""
        gate = self._gate
        if not gate or not (port == gate.port or {port, gate.port} == set(hosts.WEB_PORTS.values())):
            return False
        if name == gate.name:
            return True
        # Sharing a public address proves nothing, because a CDN serves many sites from one.
        if not (private := {address for address in addresses if not hosts.is_public(address)}):
            return False
        console_addresses = outbound.resolve(gate.name, gate.port)
        both_on_loopback = any(map(hosts.is_loopback, console_addresses)) and any(
            map(hosts.is_loopback, private)
        )
        return both_on_loopback or not private.isdisjoint(console_addresses)

    def _record_refusal(self, name: str, port: int, reason: str) -> http_relay.Refused:
        """Remember a refused host so that the operator can be told, and return the error to raise."""
        host = hosts.join(name, None if port in hosts.WEB_PORTS.values() else port)
        with self._lock:
            if len(self._refused) < _MAX_REFUSED_HOSTS:
                self._refused[host] = None
        return http_relay.Refused(
            403, "SANDBOX_REFUSED", f"The sandbox refused the connection: {host} {reason}."
        )


@contextmanager
def _failures_as_502(whom: str) -> Iterator[None]:
    """Turn a failure to connect to `whom` into a 502 reply for the program."""
    try:
        yield
    except (OSError, h11.ProtocolError) as error:
        message = f"The daemon cannot reach {whom}: {getattr(error, 'strerror', None) or error}."
        raise http_relay.Refused(502, "SERVER_UNAVAILABLE", message) from error


def _in_thread(target: Callable[[socket.socket, int], None], sock: socket.socket, port: int) -> None:
    threading.Thread(target=target, args=(sock, port), name="sandbox-proxy", daemon=True).start()
